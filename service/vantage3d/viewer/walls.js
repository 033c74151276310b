// Which way the outer walls face, so that those between the camera and the room can be left out, as in a doll's house.

const CELL = 0.1;
const MOST_CELLS = 400;
const REACH = 6;
/** How one-sided a cell's neighbours must be, where 1 is a cell on a straight edge of the floor plan. */
const ON_EDGE = 0.72;
const EDGE_PULL = (2 / 3) * REACH ** 3;
/** A door, window or picture goes with its wall; furniture that is deeper than this stays. */
const PART_OF_WALL = 0.22;

/** For each point, x and y of the direction into the room if it is of an outer wall, and zeros if not. */
export function inwardDirections({ points: { count, positions, objectIndex }, bounds: { min, max }, objects }) {
  const cell = Math.max(CELL, (max.x - min.x) / MOST_CELLS, (max.y - min.y) / MOST_CELLS);
  const index = (value, low, high) => REACH + Math.floor((Math.min(Math.max(value, low), high) - low) / cell);
  const [width, depth] = [index(max.x, min.x, max.x) + REACH + 1, index(max.y, min.y, max.y) + REACH + 1];
  const cells = new Int32Array(count).map(
    (_, row) => index(positions[3 * row], min.x, max.x) + width * index(positions[3 * row + 1], min.y, max.y),
  );
  const occupied = new Set(cells);
  const outside = outsideOf(occupied, width, depth);
  const inward = new Map([...occupied].map((at) => [at, pull(at, width, outside)]));
  const isFurniture = objects.map(({ axes }) => axes.every(({ length }) => length > PART_OF_WALL));
  const directions = new Float32Array(2 * count);
  cells.forEach((at, row) => isFurniture[objectIndex[row]] || directions.set(inward.get(at), 2 * row));
  return directions;
}

/** The cells that can be reached from the grid's border. A patch of floor that the scan missed is not among them. */
function outsideOf(occupied, width, depth) {
  const outside = new Set([0]);
  for (const at of outside) {
    for (const next of [at - 1, at + 1, at - width, at + width]) {
      if (next >= 0 && next < width * depth && !occupied.has(next)) outside.add(next);
    }
  }
  return outside;
}

function pull(at, width, outside) {
  let [x, y] = [0, 0];
  for (let north = -REACH; north <= REACH; north++) {
    for (let east = -REACH; east <= REACH; east++) {
      if (east ** 2 + north ** 2 > REACH ** 2 || outside.has(at + east + width * north)) continue;
      x += east;
      y += north;
    }
  }
  const length = Math.hypot(x, y);
  return length > ON_EDGE * EDGE_PULL ? [x / length, y / length] : [0, 0];
}
