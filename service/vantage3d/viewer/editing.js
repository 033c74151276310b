// Correcting the open scene: renaming, removing and adding objects, and saving the result.

import * as api from "./api.js";
import { byId, element, onSubmit, setText } from "./dom.js";
import { showProblem } from "./panel.js";
import { newBox } from "./placing.js";
import { describeProblem } from "./wording.js";

const SIDES = ["width", "depth", "height"];

export class Editing {
  #stage;
  #onEdited;
  #scene = null;
  /** The scene before the last edit. Older ones are deleted. */
  #before = null;
  #underWay = new AbortController();
  #selected = null;
  #isAdding = false;
  /** Where the user clicked to add an object. */
  #hit = null;

  constructor(stage, onEdited) {
    this.#stage = stage;
    this.#onEdited = onEdited;
    onSubmit("editor", () => this.#submit());
    byId("editor").oninput = () => this.#hit && this.#preview();
    byId("remove").onclick = () => this.#edit({ remove: [this.#selected.id] }, `Removed the ${this.#selected.label}.`);
    byId("add").onclick = () => this.#open({ isAdding: true });
    byId("close-editor").onclick = () => this.#open({});
    byId("undo").onclick = () => this.#undo();
    byId("download").onclick = () => this.#download();
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#scene && this.#open({}));
  }

  enter(scene, { keepsView }) {
    this.#scene = scene;
    this.#open({});
    if (keepsView) return;
    this.#underWay.abort();
    this.#before = null;
    byId("edited").hidden = true;
  }

  /** With no id, nothing is selected. */
  select(id) {
    this.#open({ selected: this.#stage.objectWith(id) });
  }

  /** Whether an object is being added, which then goes where the click was. */
  place(hit) {
    if (!this.#isAdding) return false;
    if (hit.point) {
      this.#hit = hit;
      this.#preview();
      byId("editor-fields").hidden = false;
      byId("name").focus();
    }
    return true;
  }

  #open({ selected = null, isAdding = false }) {
    this.#selected = selected;
    this.#isAdding = isAdding;
    this.#hit = null;
    byId("editor").hidden = !selected && !isAdding;
    byId("editor-fields").hidden = byId("remove").hidden = isAdding;
    byId("sizes").hidden = !isAdding;
    byId("canvas").classList.toggle("placing", isAdding);
    byId("name").value = selected?.label ?? "";
    setText("editor-title", isAdding ? "Click the room where the object is" : "This object");
    setText("apply", isAdding ? "Add" : "Rename");
    this.#stage.update({ selected });
    if (selected || isAdding) byId("editor").scrollIntoView({ block: "nearest" });
  }

  get #box() {
    const [width, depth, height] = SIDES.map((side) => (byId("editor").elements[side].valueAsNumber || 0) / 100);
    return newBox(this.#scene.room, this.#hit, { width, depth, height });
  }

  #preview() {
    this.#stage.update({ selected: { corners: this.#box.corners, label: byId("name").value || "new" } });
  }

  #submit() {
    const label = byId("name").value.trim();
    if (this.#isAdding) this.#edit({ add: [{ label, ...this.#box.fields }] }, `Added the ${label}.`);
    else this.#edit({ update: [{ id: this.#selected.id, label }] }, `The ${this.#selected.label} is now “${label}”.`);
  }

  async #edit(edits, done) {
    await this.#attempt(async (signal) => {
      const [first, edited] = [this.#scene, await this.#scene.edited(edits, signal)];
      this.#forget(this.#before);
      this.#before = first;
      this.#onEdited(edited);
      setText("last-edit", done);
      byId("edited").hidden = false;
    });
  }

  #undo() {
    const [undone, before] = [this.#scene, this.#before];
    this.#before = null;
    byId("edited").hidden = true;
    this.#onEdited(before);
    this.#forget(undone);
  }

  /** One that cannot be deleted expires. */
  #forget(scene) {
    if (scene) api.deleteScene(scene.info.scene_id).catch(() => {});
  }

  async #download() {
    await this.#attempt(async (signal) => {
      const table = await this.#scene.call((id) => api.sceneTable(id, signal), signal);
      const href = URL.createObjectURL(new Blob([table]));
      element("a", { href, download: "train.jsonl" }).click();
      URL.revokeObjectURL(href);
    });
  }

  async #attempt(act) {
    const { signal } = (this.#underWay = new AbortController());
    showProblem(null);
    byId("editor").inert = byId("edited").inert = true;
    try {
      await act(signal);
    } catch (error) {
      if (!signal.aborted) showProblem(describeProblem(error));
    }
    byId("editor").inert = byId("edited").inert = false;
  }
}
