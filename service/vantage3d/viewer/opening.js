// What the user opens: files that are chosen or dropped, and the form that says how they are written.

import { Problem } from "./api.js";
import { byId } from "./dom.js";

const DEFAULTS = { up: "auto", units: "auto", handedness: "right" };

export function onFiles(open) {
  const [input, hint] = [byId("files"), byId("drop-hint")];
  byId("open").onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) open([...input.files]);
    input.value = "";
  };
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  document.ondragover = (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    hint.hidden = false;
  };
  document.ondragleave = () => (hint.hidden = true);
  document.ondrop = (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    hint.hidden = true;
    open([...event.dataTransfer.files]);
  };
}

/** New files start from the default options: those of the last scan would silently misread them. */
export function sourceOf(files) {
  const lists = files.filter(({ name }) => name.toLowerCase().endsWith(".json"));
  const scans = files.filter((file) => !lists.includes(file));
  if (scans.length > 1 || lists.length > 1) {
    throw new Problem("too_many_files", "Open one scan at a time, with at most one JSON file of its objects.");
  }
  const blank = files.find(({ size }) => size === 0);
  if (blank) throw new Problem("empty_file", `${blank.name} is empty.`);
  return { name: (scans[0] ?? lists[0]).name, scan: scans[0], objects: lists[0], options: {} };
}

/** A scale that is typed takes the place of the unit that is chosen. */
export function chosenOptions() {
  const { scale, ...chosen } = Object.fromEntries(new FormData(byId("frame-options")));
  if (scale) chosen.units = Number(scale);
  return Object.fromEntries(Object.entries(chosen).filter(([name, value]) => value !== DEFAULTS[name]));
}

/** Those of a source that was refused for its frame, or else of the open scene. Each has its own button. */
export function showOptions({ current, refused }) {
  const options = { ...DEFAULTS, scale: "", ...(refused ?? current?.source)?.options };
  if (typeof options.units === "number") Object.assign(options, { scale: options.units, units: "auto" });
  for (const [name, value] of Object.entries(options)) byId("frame-options").elements[name].value = value;
  Object.assign(byId("retry"), { hidden: !refused, textContent: refused ? `Open ${refused.name} like this` : "" });
  byId("retry").type = refused ? "submit" : "button"; // Enter presses the first that submits
  byId("read-again").hidden = !(current?.source.scan ?? current?.source.objects);
  byId("choose-again").hidden = !current || !byId("read-again").hidden;
  byId("edits-go").hidden = !current?.isOwn || byId("read-again").hidden;
}

/** Bring the form to hand, at the field that a problem asks for. */
export function offerOptions(field) {
  byId("frame").open = true;
  byId("frame-options").elements[field].focus();
  byId("frame").scrollIntoView({ block: "nearest" });
}
