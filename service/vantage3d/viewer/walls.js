// Which way the outer walls face, so that those between the camera and the room can be left out, as in a doll's house.

const CELL = 0.1;
const MOST_CELLS = 400;
const REACH = 6;
/** How one-sided a cell's neighbours must be, where 1 is a cell on a straight edge of the floor plan. */
const ON_EDGE = 0.72;
const EDGE_PULL = (2 / 3) * REACH ** 3;

/** For each point, x and y of the direction into the room if it lies on the floor plan's edge, and zeros if not. */
export function inwardDirections(positions, { min, max }) {
  const cell = Math.max(CELL, (max.x - min.x) / MOST_CELLS, (max.y - min.y) / MOST_CELLS);
  const index = (value, low, high) => REACH + Math.floor((Math.min(Math.max(value, low), high) - low) / cell);
  const width = index(max.x, min.x, max.x) + REACH + 1;
  const cells = new Int32Array(positions.length / 3).map(
    (_, row) => index(positions[3 * row], min.x, max.x) + width * index(positions[3 * row + 1], min.y, max.y),
  );
  const occupied = new Set(cells);
  const inward = new Map([...occupied].map((at) => [at, pull(at, width, occupied)]));
  const directions = new Float32Array(2 * cells.length);
  cells.forEach((at, row) => directions.set(inward.get(at), 2 * row));
  return directions;
}

function pull(at, width, occupied) {
  let [x, y] = [0, 0];
  for (let north = -REACH; north <= REACH; north++) {
    for (let east = -REACH; east <= REACH; east++) {
      if (east ** 2 + north ** 2 <= REACH ** 2 && occupied.has(at + east + width * north))
        [x, y] = [x + east, y + north];
    }
  }
  const length = Math.hypot(x, y);
  return length > ON_EDGE * EDGE_PULL ? [x / length, y / length] : [0, 0];
}
