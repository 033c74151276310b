// What is drawn over the points: boxes, and the speaker with a view cone.

import {
  BufferGeometry,
  CapsuleGeometry,
  DoubleSide,
  GridHelper,
  Group,
  LineMaterial,
  LineSegments2,
  LineSegmentsGeometry,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  RingGeometry,
  SphereGeometry,
  Vector3,
} from "./vendor/three.min.js";

const EYE_HEIGHT = 1.6;

/** Bits 0, 1 and 2 of a corner's index choose the box's +x, +y and +z. */
const EDGES = [0, 1, 2, 3, 4, 5, 6, 7, 0, 2, 1, 3, 4, 6, 5, 7, 0, 4, 1, 5, 2, 6, 3, 7];
const FACES = [
  [0, 1, 3, 2],
  [4, 5, 7, 6],
  [0, 1, 5, 4],
  [2, 3, 7, 6],
  [0, 2, 6, 4],
  [1, 3, 7, 5],
];

/** The edges of boxes, each given by its corners. With `through`, they show even behind the points. */
export function outlines(boxes, style) {
  return lines(
    boxes.flatMap((corners) => EDGES.map((corner) => corners[corner])),
    style,
  );
}

/** The faces of boxes, for a scene that has no points. */
export function solids(boxes, { color, opacity }) {
  const triangles = boxes.flatMap((corners) =>
    FACES.flatMap(([a, b, c, d]) => [a, b, c, a, c, d].map((at) => corners[at])),
  );
  return veil(triangles, color, opacity);
}

/** Squares of a metre under a scene that has no points. */
export function floorGrid(bounds, heading, color) {
  const { x, y } = bounds.getSize(new Vector3());
  const side = Math.ceil(Math.max(x, y)) + 2;
  const grid = new GridHelper(side, Math.min(side, 200), color, color).rotateZ(heading).rotateX(Math.PI / 2);
  bounds.getCenter(grid.position).setZ(bounds.min.z);
  return grid;
}

/** A person who stands at `feet` and faces `direction`, with a view cone `reach` metres long. */
export function speaker(feet, direction, reach, color) {
  const skin = new MeshLambertMaterial({ color });
  const limb = (radius, length, y, z) =>
    new Mesh(new CapsuleGeometry(radius, length, 6, 14).rotateX(Math.PI / 2).translate(0, y, z), skin);
  const torso = limb(0.16, 0.36, 0, 1.13);
  torso.scale.x = 0.7;
  const figure = new Group().add(
    new Mesh(new SphereGeometry(0.115, 20, 14).translate(0, 0, EYE_HEIGHT), skin),
    torso,
    ...[-1, 1].flatMap((side) => [limb(0.068, 0.8, side * 0.082, 0.47), limb(0.046, 0.52, side * 0.205, 1.1)]),
    new Mesh(new RingGeometry(0.27, 0.31, 40).translate(0, 0, 0.04), new MeshBasicMaterial({ color })),
    viewCone(reach, color),
  );
  figure.position.copy(feet);
  figure.rotation.z = Math.atan2(direction.y, direction.x);
  return figure;
}

/** Free the GPU's copies of everything in a group, and empty it. */
export function empty(group) {
  group.traverse((part) => {
    part.geometry?.dispose();
    part.material?.dispose();
  });
  group.clear();
}

function viewCone(reach, color) {
  const eye = new Vector3(0.1, 0, EYE_HEIGHT);
  const rim = [
    [-1, 0.1],
    [1, 0.1],
    [1, -0.55],
    [-1, -0.55],
  ].map(([side, rise]) => new Vector3(reach, 0.5 * side * reach, EYE_HEIGHT + rise * reach));
  const sides = rim.map((corner, at) => [eye, corner, rim[(at + 1) % rim.length]]);
  const edges = sides.flatMap(([apex, corner, next]) => [apex, corner, corner, next]);
  return new Group().add(
    veil(sides.flat(), color, 0.13),
    lines(edges, { color, width: 1.3, opacity: 0.85, through: true }),
  );
}

function lines(ends, { color, width, opacity = 1, through = false }) {
  const geometry = new LineSegmentsGeometry().setPositions(ends.flatMap((end) => end.toArray()));
  const style = { color, opacity, linewidth: width, transparent: true, depthTest: !through, depthWrite: false };
  return new LineSegments2(geometry, new LineMaterial(style));
}

function veil(triangles, color, opacity) {
  const style = { color, opacity, transparent: true, side: DoubleSide, depthWrite: false };
  return new Mesh(new BufferGeometry().setFromPoints(triangles), new MeshBasicMaterial(style));
}
