// The camera: orbiting by pointer and by keyboard, and flights to the overview and to the speaker's eyes.

import { MathUtils, OrbitControls, PerspectiveCamera, Vector3 } from "./vendor/three.min.js";

const OVERVIEW = { fov: 32, turn: MathUtils.degToRad(24), pitch: MathUtils.degToRad(43), fill: 0.8 };
const SPEAKER_FOV = 68;
/** From the speaker's eyes the camera orbits a point this near, which feels like turning one's head. */
const NECK = 0.2;
const FLIGHT_MS = 900;
const KEY_TURN = MathUtils.degToRad(15);
const KEY_PAN_PIXELS = 40;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Camera extends PerspectiveCamera {
  /** Whether it was last sent to a speaker's eyes. */
  isAtSpeaker = false;
  #controls;
  #onChange;
  #room;
  #flight;
  #isAtOverview = false;

  constructor(canvas, onChange) {
    super();
    this.up.set(0, 0, 1);
    this.#onChange = onChange;
    this.#controls = new OrbitControls(this, canvas);
    // A vertical gaze has no left or right, so "Ask from here" could not send it.
    Object.assign(this.#controls, {
      minPolarAngle: 0.05,
      maxPolarAngle: Math.PI - 0.05,
      minDistance: NECK,
      zoomToCursor: true,
    });
    this.#controls.addEventListener("change", onChange);
    this.#controls.addEventListener("start", () => this.#release());
    canvas.addEventListener("keydown", (event) => this.#press(event));
  }

  get direction() {
    return this.getWorldDirection(new Vector3());
  }

  /** Whether a point is on the screen, and clear of its edges. */
  sees(point) {
    this.updateMatrixWorld();
    const { x, y, z } = point.clone().project(this);
    return Math.max(Math.abs(x), Math.abs(y)) < 0.92 && Math.abs(z) < 1;
  }

  /** Through a place on the screen, from -1 to 1. */
  rayThrough(x, y) {
    return { origin: this.position.clone(), direction: new Vector3(x, y, 0.5).unproject(this).sub(this.position).normalize() };
  }

  enter(room, { keepsView }) {
    const size = Math.max(room.bounds.getSize(new Vector3()).length(), 3);
    Object.assign(this, { near: 0.1, far: 20 * size });
    this.#controls.maxDistance = 10 * size;
    this.#room = room;
    if (!keepsView) this.showOverview({ atOnce: true });
  }

  reshape(aspect) {
    this.aspect = aspect;
    this.updateProjectionMatrix();
    if (this.#isAtOverview) this.showOverview({ atOnce: true });
  }

  /** From above one corner, just far enough away for the whole room to fit. */
  showOverview({ atOnce = false } = {}) {
    const { bounds, heading, outline } = this.#room;
    const gaze = gazeAlong(heading + OVERVIEW.turn, -OVERVIEW.pitch);
    const right = gaze.clone().cross(this.up).normalize();
    const slope = OVERVIEW.fill * Math.tan(MathUtils.degToRad(OVERVIEW.fov) / 2);
    const target = bounds.getCenter(new Vector3());
    let distance = 0;
    for (const [axis, spread] of [
      [right, slope * this.aspect],
      [right.clone().cross(gaze), slope],
    ]) {
      // The two opposite planes of the view that just touch the room meet where the camera may stand.
      const offsets = outline.map((point) => point.clone().sub(target));
      const [low, high] = [-1, 1].map((side) =>
        Math.max(...offsets.map((offset) => side * offset.dot(axis) - spread * offset.dot(gaze))),
      );
      target.addScaledVector(axis, (high - low) / 2);
      distance = Math.max(distance, (high + low) / 2 / spread);
    }
    this.#fly({ position: target.clone().addScaledVector(gaze, -distance), target, fov: OVERVIEW.fov }, atOnce);
    this.#isAtOverview = true;
    this.isAtSpeaker = false;
  }

  /** From `eye`, facing along `direction`, with the head lowered toward `subject`. */
  showFrom(eye, direction, subject) {
    const offset = subject.clone().sub(eye);
    const pitch = 0.8 * Math.atan2(offset.z, Math.hypot(offset.x, offset.y));
    const gaze = gazeAlong(Math.atan2(direction.y, direction.x), pitch);
    // Wide enough to take in a subject that is off to one side.
    const aside = Math.tan(Math.min(gaze.angleTo(offset) + 0.2, 0.9)) / Math.min(this.aspect, 1);
    const fov = MathUtils.clamp(2 * MathUtils.radToDeg(Math.atan(aside)), SPEAKER_FOV, 105);
    this.#fly({ position: eye, target: eye.clone().addScaledVector(gaze, NECK), fov });
    this.isAtSpeaker = true;
  }

  #fly(to, atOnce = false) {
    this.#release();
    const from = { position: this.position.clone(), gaze: this.direction, fov: this.fov };
    const [gaze, distance] = [to.target.clone().sub(to.position).normalize(), to.target.distanceTo(to.position)];
    const turn = MathUtils.euclideanModulo(headingOf(gaze) - headingOf(from.gaze) + Math.PI, 2 * Math.PI) - Math.PI;
    const isInstant = atOnce || matchMedia("(prefers-reduced-motion: reduce)").matches;
    const started = performance.now();
    const step = () => {
      const done = isInstant ? 1 : MathUtils.smootherstep(performance.now() - started, 0, FLIGHT_MS);
      const pitch = MathUtils.lerp(Math.asin(from.gaze.z), Math.asin(gaze.z), done);
      this.position.lerpVectors(from.position, to.position, done);
      this.#controls.target
        .copy(this.position)
        .addScaledVector(gazeAlong(headingOf(from.gaze) + done * turn, pitch), distance);
      this.fov = MathUtils.lerp(from.fov, to.fov, done);
      this.updateProjectionMatrix();
      this.#controls.update();
      this.#onChange();
      if (done < 1) this.#flight = requestAnimationFrame(step);
    };
    step();
  }

  #release() {
    cancelAnimationFrame(this.#flight);
    this.#isAtOverview = false;
  }

  #press(event) {
    if (!this.#room || event.ctrlKey || event.metaKey || event.altKey) return;
    const controls = this.#controls;
    const arrow = ARROWS[event.key];
    if (!arrow && !["+", "=", "-", "Home"].includes(event.key)) return;
    event.preventDefault();
    this.#release();
    if (arrow && event.shiftKey) controls.pan(arrow[0] * KEY_PAN_PIXELS, arrow[1] * KEY_PAN_PIXELS);
    else if (arrow?.[0]) controls.rotateLeft(arrow[0] * KEY_TURN);
    else if (arrow) controls.rotateUp(arrow[1] * KEY_TURN);
    else if (event.key === "Home") this.showOverview();
    else controls.dollyIn(event.key === "-" ? 1.25 : 0.8);
  }
}

const headingOf = ({ x, y }) => Math.atan2(y, x);

function gazeAlong(heading, pitch) {
  return new Vector3(Math.cos(heading) * Math.cos(pitch), Math.sin(heading) * Math.cos(pitch), Math.sin(pitch));
}
