// The 3D view of a room and of an answer. It draws only when something has changed.

import {
  Box3,
  ColorManagement,
  DirectionalLight,
  Group,
  HemisphereLight,
  LinearSRGBColorSpace,
  Scene,
  Vector3,
  WebGLRenderer,
} from "./vendor/three.min.js";
import { Camera } from "./camera.js";
import { Cloud } from "./cloud.js";
import { storeyAt } from "./room.js";
import { themeColor } from "./dom.js";
import { Relief } from "./relief.js";
import { empty, floorGrid, outlines, solids, speaker } from "./shapes.js";
import { Tags } from "./tags.js";
import { percent } from "./wording.js";

const WORTH_DRAWING = 0.05;
/** Nearer to the speaker than this, in metres along the floor, the figure would only block the view. */
const ELBOW_ROOM = 0.7;

// A scan's colours and the style sheet's go to the screen as they are.
ColorManagement.enabled = false;

export class Stage {
  /** Called after each drawing with the camera's heading, in radians from the room's +x. */
  onTurn = () => {};
  #renderer;
  #camera;
  #tags;
  #relief = new Relief();
  #points = new Group();
  #marks = new Group();
  #overlay = new Scene().add(
    this.#marks,
    new HemisphereLight("white", "white", 2.3),
    new DirectionalLight("white", 1.2),
  );
  #shown = { room: null, answer: null, pointedId: null, showsObjects: true };
  #figure = null;
  #isDue = false;

  /** Throws where the browser has no WebGL 2. */
  constructor(canvas, tagLayer) {
    this.#renderer = new WebGLRenderer({ canvas, antialias: true, alpha: true });
    Object.assign(this.#renderer, { autoClear: false, outputColorSpace: LinearSRGBColorSpace });
    this.#camera = new Camera(canvas, () => this.#redraw());
    this.#tags = new Tags(tagLayer);
    this.#overlay.children.at(-1).position.set(1, -2, 3);
    canvas.addEventListener("webglcontextrestored", () => this.#redraw());
    new ResizeObserver(() => this.#resize(canvas)).observe(canvas);
  }

  /** The camera as the API's `viewpoint`, to a millimetre or better. */
  get viewpoint() {
    const { frame } = this.#shown.room;
    const decimals = Math.max(0, Math.ceil(3 + Math.log10(frame.scale)));
    return {
      position: frame.pointToCaller(this.#camera.position).map((part) => Number(part.toFixed(decimals))),
      direction: frame.directionToCaller(this.#camera.direction).map((part) => Number(part.toFixed(4))),
    };
  }

  showRoom(room) {
    empty(this.#points);
    if (room.points) this.#points.add(new Cloud(room));
    this.#camera.enter(room);
    this.update({ room, answer: null, pointedId: null });
  }

  /** Change any of `answer`, `pointedId` (an object to point out) and `showsObjects`. */
  update(changes) {
    const { room, answer, pointedId, showsObjects } = Object.assign(this.#shown, changes);
    empty(this.#marks);
    this.#cloud?.light();
    this.#figure = null;
    const pointed = room.objects.find(({ id }) => id === pointedId);
    this.#tags.show([
      ...(pointed ? this.#markPointed(pointed) : []),
      ...(answer ? this.#markAnswer(answer) : []),
      ...(showsObjects || !room.points ? this.#markObjects(room, answer) : []),
    ]);
    this.#redraw();
  }

  cutAt(height) {
    this.#cloud?.cutAt(height);
    this.#redraw();
  }

  showOverview() {
    this.#camera.showOverview();
  }

  showAsSpeaker() {
    const {
      room: { frame },
      answer: { viewpoint, box },
    } = this.#shown;
    this.#camera.showFrom(
      frame.pointToRoom(viewpoint.position),
      frame.directionToRoom(viewpoint.direction),
      frame.pointToRoom(box.center),
    );
  }

  get #cloud() {
    return this.#points.children[0];
  }

  // Each `mark` method adds shapes, and returns their tags.

  #markPointed({ corners, label }) {
    this.#marks.add(outlines([corners], { color: themeColor("text"), width: 2.5, through: true }));
    return [tagOver(corners, label, "pointed")];
  }

  #markObjects({ objects, points, bounds }, answer) {
    const others = objects.filter(({ id }) => id !== answer?.object_id);
    const [boxes, color] = [others.map(({ corners }) => corners), themeColor("text")];
    if (!points) this.#marks.add(floorGrid(bounds, themeColor("line")), solids(boxes, { color, opacity: 0.07 }));
    if (boxes.length) this.#marks.add(outlines(boxes, { color, width: 1, opacity: answer && points ? 0.22 : 0.55 }));
    return answer && points ? [] : others.map(({ corners, label }) => tagOver(corners, label, "object"));
  }

  #markAnswer(answer) {
    const { frame, objects, points } = this.#shown.room;
    const { floor } = storeyAt(this.#shown.room, frame.pointToRoom(answer.box.center));
    const [corners, color] = [frame.cornersToRoom(answer.box), themeColor(answer.found ? "answer" : "doubt")];
    this.#marks.add(
      outlines([corners], { color, width: 3 }),
      outlines([corners], { color, width: 3, opacity: 0.6, through: true }),
    );
    if (!answer.found) return [tagOver(corners, `best guess: ${answer.label}`, "guess")];
    // An answer from the reserve is not in the list, and the points here are not marked as its own.
    const index = objects.findIndex(({ id }) => id === answer.object_id);
    if (points && index >= 0) this.#cloud.light(index, color);
    else this.#marks.add(solids([corners], { color, opacity: 0.25 }));

    const feet = frame.pointToRoom(answer.viewpoint.position).setZ(floor);
    const reach = Math.min(1.2, 0.6 * feet.distanceTo(frame.pointToRoom(answer.box.center)));
    this.#figure = speaker(feet, frame.directionToRoom(answer.viewpoint.direction), reach, themeColor("speaker"));
    this.#marks.add(this.#figure);

    const rivals = answer.candidates.slice(1).filter(({ confidence }) => confidence >= WORTH_DRAWING);
    const rivalBoxes = rivals.map(({ box }) => frame.cornersToRoom(box));
    if (rivals.length) this.#marks.add(outlines(rivalBoxes, { color: themeColor("text"), width: 1.5 }));
    return [
      tagOver(corners, `${answer.label} ${percent(answer.confidence)}`, "chosen"),
      { text: "speaker", kind: "speaker", anchor: feet, isBelow: true },
      ...rivals.map(({ label, confidence }, at) => tagOver(rivalBoxes[at], `${label} ${percent(confidence)}`, "rival")),
    ];
  }

  #resize({ clientWidth: width, clientHeight: height }) {
    if (!width || !height) return;
    this.#renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, 2));
    this.#camera.reshape(width / height);
    this.#redraw();
  }

  #redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#draw();
    });
  }

  #draw() {
    const [renderer, camera, figure] = [this.#renderer, this.#camera, this.#figure];
    if (figure)
      figure.visible =
        Math.hypot(camera.position.x - figure.position.x, camera.position.y - figure.position.y) > ELBOW_ROOM;
    renderer.clear();
    if (this.#cloud) this.#relief.render(renderer, this.#points, camera);
    renderer.render(this.#overlay, camera);
    this.#tags.place(camera);
    this.onTurn(Math.atan2(camera.direction.y, camera.direction.x));
  }
}

function tagOver(corners, text, kind) {
  const hull = new Box3().setFromPoints(corners);
  return { text, kind, anchor: hull.getCenter(new Vector3()).setZ(hull.max.z + 0.08) };
}
