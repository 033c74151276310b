// The one mapping between the caller's frame and the frame that is drawn: metres, z up, right-handed, near zero.

import { Vector3 } from "./vendor/three.min.js";

export class Frame {
  /** Takes the API's `frame`, and the caller's point that becomes the origin. */
  constructor({ up, metres_per_unit: scale, handedness }, origin) {
    const z = new Vector3(...up);
    const x = (Math.abs(z.x) < 0.7 ? new Vector3(1, 0, 0) : new Vector3(0, 1, 0)).projectOnPlane(z).normalize();
    const y = z
      .clone()
      .cross(x)
      .multiplyScalar(handedness === "left" ? -1 : 1);
    Object.assign(this, { x, y, z, scale, origin: new Vector3(...origin) });
  }

  directionToRoom(direction) {
    const given = new Vector3(...direction);
    return new Vector3(given.dot(this.x), given.dot(this.y), given.dot(this.z));
  }

  pointToRoom([x, y, z]) {
    return this.directionToRoom([x - this.origin.x, y - this.origin.y, z - this.origin.z]).multiplyScalar(this.scale);
  }

  cornersToRoom(box) {
    return box.corners.map((corner) => this.pointToRoom(corner));
  }

  directionToCaller({ x, y, z }) {
    return new Vector3().addScaledVector(this.x, x).addScaledVector(this.y, y).addScaledVector(this.z, z).toArray();
  }

  pointToCaller(point) {
    return new Vector3(...this.directionToCaller(point)).divideScalar(this.scale).add(this.origin).toArray();
  }
}
