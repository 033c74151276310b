// The binary PLY of `GET /scenes/{id}/points`.

const END = "end_header\n";
const TYPES = {
  float: [4, DataView.prototype.getFloat32],
  double: [8, DataView.prototype.getFloat64],
  uchar: [1, DataView.prototype.getUint8],
  int: [4, DataView.prototype.getInt32],
};

/** Each property's values by its name, as doubles: survey coordinates do not fit a float. */
export function readPly(buffer) {
  const start = new TextDecoder("latin1").decode(buffer.slice(0, 1024));
  const header = start.slice(0, start.indexOf(END) + END.length);
  const count = Number(header.match(/element vertex (\d+)/)[1]);
  const properties = [...header.matchAll(/property (\w+) (\w+)/g)].map(([, type, name]) => [name, ...TYPES[type]]);
  const stride = properties.reduce((sum, [, size]) => sum + size, 0);
  const records = new DataView(buffer, header.length);
  const columns = {};
  let offset = 0;
  for (const [name, size, read] of properties) {
    columns[name] = new Float64Array(count).map((_, row) => read.call(records, row * stride + offset, true));
    offset += size;
  }
  return columns;
}
