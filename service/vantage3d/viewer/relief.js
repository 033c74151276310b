// Points have no normals to light. Darkening each pixel that lies behind its neighbours shows their shapes all the same.
// The same pass closes the pinholes between them.

import {
  DepthTexture,
  LinearMipmapNearestFilter,
  Mesh,
  PlaneGeometry,
  ShaderMaterial,
  Vector2,
  WebGLRenderTarget,
} from "./vendor/three.min.js";

const vertexShader = `
  varying vec2 at;

  void main() {
    at = uv;
    gl_Position = vec4(position.xy, 0.0, 1.0);
  }`;

const fragmentShader = `
  uniform sampler2D colors, depths;
  uniform vec2 clipping, focal;
  varying vec2 at;

  float distanceAt(vec2 place) {
    return clipping.x * clipping.y / (clipping.y - texture2D(depths, place).r * (clipping.y - clipping.x));
  }

  // An empty pixel takes the colour of the smallest neighbourhood that is mostly points, which none is at an outline.
  vec4 filling() {
    for (float level = 2.0; level <= 6.0; level++) {
      vec4 around = textureLod(colors, at, level);
      if (around.a > 0.7) return vec4(0.96 * around.rgb / around.a, 1.0);
    }
    return vec4(0.0);
  }

  void main() {
    gl_FragDepth = texture2D(depths, at).r;
    if (gl_FragDepth == 1.0) {
      gl_FragColor = filling();
      return;
    }
    float own = distanceAt(at), hollow = 0.0;
    for (int pair = 0; pair < 6; pair++) {
      // On a flat surface, however steep, two opposite neighbours cancel.
      float radius = 0.03 + 0.022 * float(pair), angle = 2.1 * float(pair) + 0.26 * float(pair / 2);
      vec2 reach = radius * focal / own * vec2(cos(angle), sin(angle));
      float behind = min(own - distanceAt(at + reach), 0.5) + min(own - distanceAt(at - reach), 0.5);
      hollow += smoothstep(0.02, 0.03 + 3.0 * radius, behind);
    }
    gl_FragColor = vec4(textureLod(colors, at, 0.0).rgb * (1.0 - 0.1 * hollow), 1.0);
  }`;

export class Relief {
  #target = new WebGLRenderTarget(1, 1, {
    depthTexture: new DepthTexture(1, 1),
    generateMipmaps: true,
    minFilter: LinearMipmapNearestFilter,
  });
  #uniforms = {
    colors: { value: this.#target.texture },
    depths: { value: this.#target.depthTexture },
    clipping: { value: new Vector2() },
    focal: { value: new Vector2() },
  };
  #screen = new Mesh(
    new PlaneGeometry(2, 2),
    new ShaderMaterial({ uniforms: this.#uniforms, vertexShader, fragmentShader }),
  );

  constructor() {
    this.#screen.frustumCulled = false;
  }

  /** Draw the points, with their depth, onto the canvas. */
  render(renderer, points, camera) {
    this.#target.setSize(...renderer.getDrawingBufferSize(new Vector2()));
    this.#uniforms.clipping.value.set(camera.near, camera.far);
    this.#uniforms.focal.value.set(camera.projectionMatrix.elements[0] / 2, camera.projectionMatrix.elements[5] / 2);
    renderer.setRenderTarget(this.#target);
    renderer.clear();
    renderer.render(points, camera);
    renderer.setRenderTarget(null);
    renderer.render(this.#screen, camera);
  }
}
