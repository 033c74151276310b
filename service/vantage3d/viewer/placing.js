// From a click to an object, or to the place of a new one.

import { Vector3 } from "./vendor/three.min.js";
import { storeyAt } from "./room.js";

/** Metres round a box that still count as it, so that a flat or tiny one can be hit. */
const MARGIN = 0.06;

/** How far along a ray it enters a box; `null` if it misses. */
function entry({ origin, direction }, { corners, axes }) {
  const offset = middleOf(corners).sub(origin);
  let [near, far] = [0, Infinity];
  for (const { axis, length } of axes) {
    const ends = [-1, 1].map((side) => (offset.dot(axis) + side * (length / 2 + MARGIN)) / direction.dot(axis));
    [near, far] = [Math.max(near, Math.min(...ends)), Math.min(far, Math.max(...ends))];
  }
  return near <= far ? near : null;
}

export const middleOf = (corners) => corners[0].clone().lerp(corners[7], 0.5);

/** Of the boxes under a ray, the one whose middle it points at best: a cup, and not the table round it. */
export function objectAlong(ray, objects) {
  const aim = ({ corners }) => ray.direction.angleTo(middleOf(corners).sub(ray.origin));
  return objects.filter((object) => entry(ray, object) > 0).sort((a, b) => aim(a) - aim(b))[0];
}

/** In a room of boxes alone: on the nearest top that a ray meets, or else on the floor. */
export function supportAlong({ origin, direction }, { objects, floor }) {
  const at = (z) => origin.clone().addScaledVector(direction, (z - origin.z) / direction.z);
  if (direction.z >= 0) return null;
  const down = new Vector3(1e-9, 1e-9, -1);
  const tops = objects
    .map((object) => [object, at(Math.max(...object.corners.map(({ z }) => z)))])
    .filter(([object, point]) => point.z < origin.z && entry({ origin: point, direction: down }, object) === 0);
  return tops.map(([, point]) => point).sort((a, b) => b.z - a.z)[0] ?? at(floor);
}

/** A box that is turned as the room's largest object is: its `corners` to draw, and its `fields` to send. */
export function newBox(room, { point, direction }, { width, depth, height }) {
  const { frame, largest, points } = room;
  // A click on a scan is on the thing's own surface. Among boxes alone, it is on what the thing stands on.
  const center = points ? point.clone().addScaledVector(direction, Math.min(width, depth, height) / 2) : point.clone();
  center.z = Math.max(center.z, (points ? storeyAt(room, point).floor : point.z) + height / 2);
  const rises = largest.axes.map(({ axis }) => Math.abs(axis.z));
  const level = [width, depth];
  const lengths = rises.map((_, at) => (at === rises.indexOf(Math.max(...rises)) ? height : level.shift()));
  const corner = (_, index) =>
    largest.axes.reduce((sum, { axis }, at) => sum.addScaledVector(axis, (((index >> at) & 1) - 0.5) * lengths[at]), center.clone());
  const size = lengths.map((length) => length / frame.scale);
  return { corners: Array.from({ length: 8 }, corner), fields: { center: frame.pointToCaller(center), size, wxyz: largest.wxyz } };
}
