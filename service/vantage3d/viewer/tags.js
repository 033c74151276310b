// Names that float over the room. They are elements of the page, so they stay sharp and stay text.

import { element } from "./dom.js";

const GAP = 5;
/** The caption and its controls lie over this much of the top. */
const HEADROOM = 44;
const MOST = 150;
/** These give way. The others step aside. */
const MINOR = ["object", "rival", "speaker"];

export class Tags {
  #layer;
  #tags = [];
  #placed = [];

  constructor(layer) {
    this.#layer = layer;
  }

  /** Takes `{ id, text, kind, anchor, isBelow }`s, the most important first. */
  show(tags) {
    this.#tags = tags
      .slice(0, MOST)
      .map((tag) => ({ ...tag, node: element("span", { className: `tag ${tag.kind}` }, tag.text) }));
    this.#layer.replaceChildren(...this.#tags.map(({ node }) => node));
  }

  /** The id of the object whose tag is at a pixel. */
  idAt(x, y) {
    return this.#placed.find(({ left, top, width, height }) => x > left && x < left + width && y > top && y < top + height)?.id;
  }

  /** Put each tag at its anchor, unless that is out of sight or a more important tag is there. */
  place(camera) {
    const { clientWidth, clientHeight } = this.#layer;
    const taken = (this.#placed = []);
    const sized = this.#tags.map((tag) => ({ ...tag, width: tag.node.offsetWidth, height: tag.node.offsetHeight }));
    for (const { id, kind, node, anchor, isBelow, width, height } of sized) {
      const { x, y, z } = anchor.clone().project(camera);
      const left = Math.min(Math.max(((1 + x) * clientWidth - width) / 2, 0), clientWidth - width);
      const usual = ((1 - y) * clientHeight) / 2 + (isBelow ? 3 * GAP : -height - GAP);
      const covers = (top) => (other) =>
        left < other.left + other.width &&
        other.left < left + width &&
        top < other.top + other.height &&
        other.top < top + height;
      const tops = (MINOR.includes(kind) ? [0] : [0, -1, 1, -2, 2, 3, 4]).map((step) => Math.max(usual, HEADROOM) + step * (height + 1));
      const top = tops.find((each) => each >= HEADROOM && !taken.some(covers(each)));
      const isShown = Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) < 1 && top !== undefined;
      node.style.visibility = isShown ? "visible" : "hidden";
      node.style.transform = `translate(${Math.round(left)}px, ${Math.round(top ?? usual)}px)`;
      if (isShown) taken.push({ id, left, top, width, height });
    }
  }
}
