// Names that float over the room. They are elements of the page, so they stay sharp and stay text.

import { element } from "./dom.js";

const GAP = 5;
const MOST = 150;

export class Tags {
  #layer;
  #tags = [];

  constructor(layer) {
    this.#layer = layer;
  }

  /** Takes `{ text, kind, anchor, isBelow }`s, the most important first. */
  show(tags) {
    this.#tags = tags
      .slice(0, MOST)
      .map((tag) => ({ ...tag, node: element("span", { className: `tag ${tag.kind}` }, tag.text) }));
    this.#layer.replaceChildren(...this.#tags.map(({ node }) => node));
  }

  /** Put each tag at its anchor, unless that is out of sight or a more important tag is there. */
  place(camera) {
    const { clientWidth, clientHeight } = this.#layer;
    const taken = [];
    const sized = this.#tags.map((tag) => ({ ...tag, width: tag.node.offsetWidth, height: tag.node.offsetHeight }));
    for (const { node, anchor, isBelow, width, height } of sized) {
      const { x, y, z } = anchor.clone().project(camera);
      const left = Math.min(Math.max(((1 + x) * clientWidth - width) / 2, 0), clientWidth - width);
      const top = ((1 - y) * clientHeight) / 2 + (isBelow ? 3 * GAP : -height - GAP);
      const covers = (other) =>
        left < other.left + other.width &&
        other.left < left + width &&
        top < other.top + other.height &&
        other.top < top + height;
      const isShown = Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) < 1 && !taken.some(covers);
      node.style.visibility = isShown ? "visible" : "hidden";
      node.style.transform = `translate(${Math.round(left)}px, ${Math.round(top)}px)`;
      if (isShown) taken.push({ left, top, width, height });
    }
  }
}
