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
import { marksOf } from "./marks.js";
import { middleOf, objectAlong, supportAlong } from "./placing.js";
import { Relief } from "./relief.js";
import { empty, floorGrid, outlines, solids, speaker } from "./shapes.js";
import { Tags } from "./tags.js";

/** Pixels that a pointer may move in a click. */
const STEADY = 5;
const COLORS = { target: "answer", guess: "doubt", excluded: "doubt", rival: "text" };
/** Nearer to the speaker than this, in metres along the floor, the figure would only block the view. */
const ELBOW_ROOM = 0.7;

// A scan's colours and the style sheet's go to the screen as they are.
ColorManagement.enabled = false;

export class Stage {
  /** Called after each drawing with the camera's heading, in radians from the room's +x. */
  onTurn = () => {};
  /** Called with a click's `direction`, the `id` of any object there, and the `point` of any surface. */
  onClick = () => {};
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
  #shown = { room: null, answer: null, marks: [], pointedIds: [], selected: null, showsObjects: true };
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
    let pressed;
    canvas.addEventListener("pointerdown", (event) => (pressed = event));
    canvas.addEventListener("click", (event) => {
      if (this.#shown.room && pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) < STEADY) this.#click(event);
    });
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

  /** With `keepsView` it is the same room, edited. */
  showRoom(room, { keepsView }) {
    const cut = keepsView && this.#cloud?.material.uniforms.cut.value;
    empty(this.#points);
    if (room.points) this.#points.add(new Cloud(room));
    if (cut) this.cutAt(cut);
    this.#camera.enter(room, { keepsView });
    this.update({ room, answer: null, pointedIds: [], selected: null });
  }

  /** Change any of `answer`, `pointedIds` (objects to point out), `selected` (a box in hand) and `showsObjects`. */
  update(changes) {
    const shown = Object.assign(this.#shown, changes);
    if ("answer" in changes) {
      shown.marks = shown.answer ? marksOf(shown.answer, shown.room) : [];
      this.#cloud?.light(shown.marks.filter(isLit).map((mark) => [mark, colorOf(mark)]));
    }
    const { room, answer, marks, pointedIds, selected, showsObjects } = shown;
    empty(this.#marks);
    this.#figure = null;
    this.#tags.show([
      ...[selected, ...pointedIds.map((id) => this.objectWith(id))].filter(Boolean).map((each) => this.#markPointed(each)),
      ...marks.map((mark) => this.#markMeant(mark)),
      ...(answer?.found && (answer.matches.length === 1 || answer.viewpoint.view_dependent) ? [this.#markSpeaker(answer)] : []),
      ...(showsObjects || !room.points ? this.#markObjects(room, marks) : []),
    ]);
    this.#redraw();
  }

  /** Of the scene's list, or of the answer. */
  objectWith(wanted) {
    return [...this.#shown.room.objects, ...this.#shown.marks].find(({ id }) => id === wanted);
  }

  /** At the speaker's eyes, go to the new speaker's. Elsewhere, move only if some of the answer is out of sight. */
  bringIntoView() {
    const [camera, { answer, marks }] = [this.#camera, this.#shown];
    const meant = marks.filter(({ role }) => role === "target" || role === "guess").map(({ corners }) => middleOf(corners));
    const isOne = camera.isAtSpeaker && answer.found && meant.length === 1;
    if (isOne && answer.viewpoint.source === "predicted") this.showAsSpeaker();
    else if (meant.every((middle) => camera.sees(middle))) return;
    else if (isOne) camera.showFrom(camera.position.clone(), meant[0].clone().sub(camera.position), meant[0]);
    else camera.showOverview();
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

  #click({ offsetX: x, offsetY: y, target: { clientWidth, clientHeight } }) {
    const { room, marks } = this.#shown;
    const ray = this.#camera.rayThrough((2 * x) / clientWidth - 1, 1 - (2 * y) / clientHeight);
    const id = this.#tags.idAt(x, y) ?? objectAlong(ray, [...marks, ...room.objects])?.id;
    const point = this.#cloud ? this.#cloud.pointAlong(ray) : supportAlong(ray, room);
    this.onClick({ id, point, direction: ray.direction });
  }

  // Each `mark` method adds shapes, and returns their tags.

  #markPointed(object) {
    this.#marks.add(outlines([object.corners], { color: themeColor("text"), width: 2.5, through: true }));
    return tagOver(object, object.label, "pointed");
  }

  #markObjects({ objects, walls, points, bounds, heading }, marks) {
    const others = objects.filter(({ id }) => !marks.some((mark) => mark.id === id));
    const [boxes, color] = [others.map(({ corners }) => corners), themeColor("text")];
    if (!points) this.#marks.add(floorGrid(bounds, heading, themeColor("line")), solids(boxes, { color, opacity: 0.07 }));
    if (!points && walls.length) {
      this.#marks.add(solids(walls, { color, opacity: 0.015 }), outlines(walls, { color, width: 1, opacity: 0.2 }));
    }
    const isQuiet = marks.length > 0 && points;
    if (boxes.length) this.#marks.add(outlines(boxes, { color, width: 1, opacity: isQuiet ? 0.22 : 0.55 }));
    return isQuiet ? [] : others.map((object) => tagOver(object, object.label, "object"));
  }

  #markMeant(mark) {
    const [boxes, color] = [[mark.corners], colorOf(mark)];
    const width = { target: 3, guess: 3, rival: 1.5 }[mark.role] ?? 2;
    this.#marks.add(outlines(boxes, { color, width }));
    if (mark.role !== "rival") this.#marks.add(outlines(boxes, { color, width, opacity: 0.6, through: true }));
    if (!this.#cloud && isLit(mark)) this.#marks.add(solids(boxes, { color, opacity: 0.25 }));
    return tagOver(mark, mark.text, mark.role === "target" ? "chosen" : mark.role);
  }

  #markSpeaker({ box, viewpoint }) {
    const { room } = this.#shown;
    const middle = room.frame.pointToRoom(box.center);
    const feet = room.frame.pointToRoom(viewpoint.position).setZ(storeyAt(room, middle).floor);
    const reach = Math.min(1.2, 0.6 * feet.distanceTo(middle));
    this.#figure = speaker(feet, room.frame.directionToRoom(viewpoint.direction), reach, themeColor("speaker"));
    this.#marks.add(this.#figure);
    return { text: "speaker", kind: "speaker", anchor: feet, isBelow: true };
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

const isLit = ({ role }) => role !== "rival" && role !== "guess";
const colorOf = ({ role }) => themeColor(COLORS[role] ?? role);

function tagOver({ id, corners }, text, kind) {
  const hull = new Box3().setFromPoints(corners);
  return { id, text, kind, anchor: hull.getCenter(new Vector3()).setZ(hull.max.z + 0.08) };
}
