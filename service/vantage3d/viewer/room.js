// A scene as it is drawn: its objects and points in the room's frame, and the measures that the view needs.

import { Box3, Vector3 } from "./vendor/three.min.js";
import { Frame } from "./frame.js";

const STRAYS = 0.003;
const VOXEL = 0.12;
const CEILING_DEPTH = 0.2;
const HIGHEST_CUT = 2.2;

/** Takes the body of `POST /scenes`, and the columns of its points if it has any. An edit keeps its scene's `frame`. */
export function buildRoom(scene, columns, frame = new Frame(scene.frame, scene.objects[0].box.center)) {
  const objects = scene.objects.map((object) => objectOf(object, frame));
  const walls = scene.structure.filter(({ label }) => label === "wall").map(({ box }) => frame.cornersToRoom(box));
  const points = columns && pointsOf(columns, frame);
  const corners = [...objects.flatMap((object) => object.corners), ...walls.flat()];
  const bounds = points ? boundsOf(points.positions) : new Box3().setFromPoints(corners);
  const floor = bounds.min.z;
  const height = bounds.max.z - floor;
  const cut = height > 2 ? Math.min(height - CEILING_DEPTH, HIGHEST_CUT) : height + CEILING_DEPTH;
  const isShown = (point) => bounds.containsPoint(point) && (scene.floors.length > 1 || point.z < floor + cut);
  // A few boxes leave no room for the speaker who stands among them.
  const outline = points ? sample(points.positions).filter(isShown) : cornersOf(bounds.clone().expandByScalar(0.5));
  const volumeOf = ({ axes }) => axes.reduce((volume, { length }) => volume * length, 1);
  const largest = objects.reduce((best, object) => (volumeOf(object) > volumeOf(best) ? object : best));
  const heading = headingOf(largest, bounds.getCenter(new Vector3()));
  const upstairs = scene.floors.slice(1).map((level) => frame.pointToRoom(scene.frame.up.map((part) => part * level)).z);
  return {
    frame,
    objects,
    largest,
    walls,
    points,
    bounds,
    floor,
    upstairs,
    height,
    cut,
    heading,
    outline,
  };
}

/** The floor of the storey that a point is on, and the cut that takes that storey's ceiling off. */
export function storeyAt({ floor, upstairs, height, cut }, { z }) {
  const level = upstairs.findLast((each) => each <= z + CEILING_DEPTH / 2);
  if (level === undefined) return { floor, cut };
  return { floor: level, cut: Math.min(height - CEILING_DEPTH, level - floor + HIGHEST_CUT) };
}

/** Its `axes` come from its quaternion, since a flat box's corners do not tell them. */
export function objectOf({ id, label, box }, frame) {
  const norm = Math.hypot(...box.wxyz);
  const [w, x, y, z] = box.wxyz.map((part) => part / norm);
  const axes = box.size.map((length, at) => ({
    axis: frame.directionToRoom(new Vector3().setComponent(at, 1).applyQuaternion({ w, x, y, z }).toArray()),
    length: length * frame.scale,
  }));
  return { id, label, corners: frame.cornersToRoom(box), axes, wxyz: box.wxyz };
}

function pointsOf({ x, y, z, red, green, blue, object_index: objectIndex }, frame) {
  const positions = new Float32Array(3 * x.length);
  const colors = red && new Uint8Array(3 * x.length);
  for (let row = 0; row < x.length; row++) {
    frame.pointToRoom([x[row], y[row], z[row]]).toArray(positions, 3 * row);
    colors?.set([red[row], green[row], blue[row]], 3 * row);
  }
  return {
    count: x.length,
    positions,
    colors,
    objectIndex: Int32Array.from(objectIndex),
    spacing: spacingOf(positions),
  };
}

function boundsOf(positions) {
  const sorted = [0, 1, 2].map((axis) => positions.filter((_, at) => at % 3 === axis).sort());
  const corner = (share) => new Vector3(...sorted.map((values) => values[Math.floor(share * (values.length - 1))]));
  return new Box3(corner(STRAYS), corner(1 - STRAYS));
}

/** The usual distance between neighbours, from the area of the voxels that the surfaces pass through. */
function spacingOf(positions) {
  const voxels = new Set();
  for (let at = 0; at < positions.length; at += 3) {
    const [x, y, z] = [0, 1, 2].map((axis) => Math.floor(positions[at + axis] / VOXEL));
    voxels.add((x * 2 ** 15 + y) * 2 ** 15 + z);
  }
  return VOXEL * Math.sqrt(voxels.size / (positions.length / 3));
}

/** Of the four directions along the largest object's sides, the one in which it lies from the room's middle. */
function headingOf(largest, middle) {
  const reach = ({ axis, length }) => (length + 0.01) * Math.hypot(axis.x, axis.y);
  const [{ axis: side }] = largest.axes.toSorted((a, b) => reach(b) - reach(a));
  const lean = largest.corners[0].clone().lerp(largest.corners[7], 0.5).sub(middle);
  const [along, quarter] = [Math.atan2(side.y, side.x), Math.PI / 2];
  return along + Math.round((Math.atan2(lean.y, lean.x) - along) / quarter) * quarter;
}

function sample(positions, most = 2000) {
  const count = positions.length / 3;
  const length = Math.min(count, most);
  return Array.from({ length }, (_, at) => new Vector3().fromArray(positions, 3 * Math.floor((at * count) / length)));
}

function cornersOf({ min, max }) {
  return [min.x, max.x].flatMap((x) => [min.y, max.y].flatMap((y) => [min.z, max.z].map((z) => new Vector3(x, y, z))));
}
