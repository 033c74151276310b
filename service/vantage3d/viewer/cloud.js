// The scan's points: discs that just close its surfaces, with the ceiling and the near walls cut away.

import { BufferAttribute, BufferGeometry, Color, Points, ShaderMaterial, Vector2, Vector3 } from "./vendor/three.min.js";
import { inwardDirections } from "./walls.js";

const DISC_PER_SPACING = 1.8;
const AIM = 0.006;

const vertexShader = `
  attribute vec3 rgb;
  attribute vec2 inward;
  attribute vec4 light;
  uniform float floorLevel, cut, disc, pixelsPerRadian;
  uniform bool hasColor, isDimmed;
  varying vec3 shade;

  void main() {
    float height = position.z - floorLevel;
    bool isLit = light.a > 0.0;
    bool isOverhead = cameraPosition.z - floorLevel > cut;
    bool isCeiling = isOverhead && height > cut;
    vec2 toCamera = cameraPosition.xy - position.xy;
    float edgeOn = isOverhead ? 0.2 * length(toCamera) : -0.3;
    bool isNearWall = height > 0.12 && inward != vec2(0.0) && dot(inward, toCamera) < edgeOn;
    vec4 seen = modelViewMatrix * vec4(position, 1.0);
    gl_Position = (isCeiling || isNearWall) && !isLit ? vec4(2.0, 2.0, 2.0, 1.0) : projectionMatrix * seen;
    gl_PointSize = clamp(disc * pixelsPerRadian / -seen.z, 1.5, 0.06 * pixelsPerRadian);

    vec3 byHeight = mix(vec3(0.36, 0.42, 0.52), vec3(0.88, 0.9, 0.93), smoothstep(-0.3, 1.5, height));
    shade = hasColor ? rgb : byHeight;
    if (isLit) shade = mix(shade, light.rgb * (0.4 + 0.6 * dot(shade, vec3(0.33))), 0.55);
    else if (isDimmed) shade *= 0.8;
  }`;

const fragmentShader = `
  varying vec3 shade;

  void main() {
    if (length(gl_PointCoord - 0.5) > 0.5) discard;
    gl_FragColor = vec4(shade, 1.0);
  }`;

export class Cloud extends Points {
  #room;

  constructor(room) {
    const { points, floor, cut } = room;
    const geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(points.positions, 3))
      .setAttribute("rgb", new BufferAttribute(points.colors ?? new Uint8Array(3 * points.count), 3, true))
      .setAttribute("inward", new BufferAttribute(inwardDirections(room), 2))
      .setAttribute("light", new BufferAttribute(new Uint8Array(4 * points.count), 4, true));
    const values = {
      floorLevel: floor,
      cut,
      disc: DISC_PER_SPACING * points.spacing,
      pixelsPerRadian: 1,
      isDimmed: false,
      hasColor: Boolean(points.colors),
    };
    const uniforms = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));
    super(geometry, new ShaderMaterial({ uniforms, vertexShader, fragmentShader }));
    this.#room = room;
  }

  onBeforeRender(renderer, _scene, camera) {
    const { y: height } = renderer.getDrawingBufferSize(new Vector2());
    this.material.uniforms.pixelsPerRadian.value = (camera.projectionMatrix.elements[5] * height) / 2;
  }

  cutAt(height) {
    this.material.uniforms.cut.value = height;
  }

  /** Light up each `[object, color]`. One from the reserve is not in the list, so it gets the points in its box. */
  light(lit) {
    const { objects, points } = this.#room;
    const { light } = this.geometry.attributes;
    light.array.fill(0);
    const byIndex = new Map();
    for (const [object, name] of lit) {
      const color = [...new Color(name).toArray().map((part) => 255 * part), 255];
      const index = objects.findIndex(({ id }) => id === object.id);
      if (index >= 0) byIndex.set(index, color);
      else for (const row of this.#inside(object)) light.array.set(color, 4 * row);
    }
    if (byIndex.size) points.objectIndex.forEach((index, row) => byIndex.has(index) && light.array.set(byIndex.get(index), 4 * row));
    light.needsUpdate = true;
    this.material.uniforms.isDimmed.value = lit.length > 0;
  }

  /** The nearest point along a ray from the camera, of those that the shader does not cut away. */
  pointAlong({ origin, direction }) {
    const { points, floor } = this.#room;
    const [cut, inward] = [floor + this.material.uniforms.cut.value, this.geometry.attributes.inward];
    const offset = new Vector3();
    let nearest = Infinity;
    for (let row = 0; row < points.count; row++) {
      const { x, y, z } = offset.fromArray(points.positions, 3 * row).sub(origin);
      const along = offset.dot(direction);
      if (along < 0 || along > nearest || offset.lengthSq() - along ** 2 > (points.spacing + AIM * along) ** 2) continue;
      const isNearWall = origin.z + z > floor + 0.12 && inward.getX(row) * x + inward.getY(row) * y > 0;
      if (!isNearWall && !(origin.z > cut && origin.z + z > cut)) nearest = along;
    }
    return nearest < Infinity ? origin.clone().addScaledVector(direction, nearest) : null;
  }

  *#inside({ corners, axes }) {
    const { count, positions } = this.#room.points;
    const [middle, offset] = [corners[0].clone().lerp(corners[7], 0.5), new Vector3()];
    for (let row = 0; row < count; row++) {
      offset.fromArray(positions, 3 * row).sub(middle);
      if (axes.every(({ axis, length }) => Math.abs(offset.dot(axis)) <= length / 2)) yield row;
    }
  }
}
