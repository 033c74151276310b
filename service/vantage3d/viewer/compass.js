// The per-view scores as a compass rose that turns with the camera: straight up is the way that the camera looks.

import { svgElement } from "./dom.js";
import { percent } from "./wording.js";

const RADIUS = 32;
const LABEL_RADIUS = 46;
const HALF_PETAL = 0.62;
const SIDES = ["ahead", "to the left", "back", "to the right"];

/** Takes `{ heading, score }`s. Headings are in radians from the room's +x. A petal's area is its score. */
export function drawCompass(svg, views, cameraHeading) {
  const best = Math.max(...views.map(({ score }) => score));
  const turned = views.map(({ heading, score }) => ({ angle: heading - cameraHeading, score }));
  const petals = turned.flatMap(({ angle, score }) => {
    const length = RADIUS * Math.sqrt(score);
    const outline = `M0,0 L${spot(angle + HALF_PETAL, length)} A${length},${length} 0 0 1 ${spot(angle - HALF_PETAL, length)} Z`;
    const [x, y] = spot(angle, LABEL_RADIUS);
    return [
      svgElement("path", { d: outline, class: score === best ? "best" : "" }),
      svgElement("text", { x, y }, percent(score)),
    ];
  });
  svg.replaceChildren(svgElement("circle", { r: RADIUS }), svgElement("circle", { r: RADIUS / 2 }), ...petals);
  const spoken = turned.map(({ angle, score }) => `${SIDES[Math.round(angle / (Math.PI / 2)) & 3]} ${percent(score)}`);
  svg.setAttribute("aria-label", `Which way the speaker faces: ${spoken.join(", ")}`);
}

const spot = (angle, radius) => [-radius * Math.sin(angle), -radius * Math.cos(angle)];
