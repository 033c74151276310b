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
    throw new Problem("too_many_files", "Open one scan at a time, with at most one JSON list of its objects.");
  }
  const blank = files.find(({ size }) => size === 0);
  if (blank) throw new Problem("empty_file", `${blank.name} is empty.`);
  return { scan: scans[0], objects: lists[0], options: {} };
}

export function chosenOptions() {
  return Object.fromEntries(
    [...new FormData(byId("frame-options"))].filter(([name, value]) => value !== DEFAULTS[name]),
  );
}

export function showOptions(options) {
  for (const [name, value] of Object.entries({ ...DEFAULTS, ...options }))
    byId("frame-options").elements[name].value = value;
}

/** Bring the form to hand, at the field that a problem asks for. */
export function offerOptions(field) {
  byId("frame").open = true;
  byId("frame-options").elements[field].focus();
  byId("frame").scrollIntoView({ block: "nearest" });
}
