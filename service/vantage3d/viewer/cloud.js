// The scan's points: discs that just close its surfaces, with the ceiling and the near walls cut away.

import { BufferAttribute, BufferGeometry, Color, Points, ShaderMaterial, Vector2 } from "./vendor/three.min.js";
import { inwardDirections } from "./walls.js";

const NO_OBJECT = -2;
const DISC_PER_SPACING = 1.8;

const vertexShader = `
  attribute vec3 rgb;
  attribute vec2 inward;
  attribute float objectIndex;
  uniform float floorLevel, cut, disc, pixelsPerRadian, lit;
  uniform vec3 light;
  uniform bool hasColor;
  varying vec3 shade;

  void main() {
    float height = position.z - floorLevel;
    bool isLit = objectIndex == lit;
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
    if (isLit) shade = mix(shade, light * (0.4 + 0.6 * dot(shade, vec3(0.33))), 0.55);
    else if (lit >= 0.0) shade *= 0.8;
  }`;

const fragmentShader = `
  varying vec3 shade;

  void main() {
    if (length(gl_PointCoord - 0.5) > 0.5) discard;
    gl_FragColor = vec4(shade, 1.0);
  }`;

export class Cloud extends Points {
  constructor(room) {
    const { points, floor, cut } = room;
    const geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(points.positions, 3))
      .setAttribute("rgb", new BufferAttribute(points.colors ?? new Uint8Array(3 * points.count), 3, true))
      .setAttribute("inward", new BufferAttribute(inwardDirections(room), 2))
      .setAttribute("objectIndex", new BufferAttribute(points.objectIndex, 1));
    const values = {
      floorLevel: floor,
      cut,
      disc: DISC_PER_SPACING * points.spacing,
      pixelsPerRadian: 1,
      lit: NO_OBJECT,
      light: new Color(),
      hasColor: Boolean(points.colors),
    };
    const uniforms = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));
    super(geometry, new ShaderMaterial({ uniforms, vertexShader, fragmentShader }));
  }

  onBeforeRender(renderer, _scene, camera) {
    const { y: height } = renderer.getDrawingBufferSize(new Vector2());
    this.material.uniforms.pixelsPerRadian.value = (camera.projectionMatrix.elements[5] * height) / 2;
  }

  cutAt(height) {
    this.material.uniforms.cut.value = height;
  }

  /** Light up the object at this place in the scene's list; with no arguments, none. */
  light(index = NO_OBJECT, color = "white") {
    this.material.uniforms.lit.value = index;
    this.material.uniforms.light.value.set(color);
  }
}
