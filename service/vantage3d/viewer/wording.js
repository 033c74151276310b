// Answers and failures as plain sentences.

const SURE = 0.8;
const UNITS = { 1: "metres", 0.01: "centimetres", 0.001: "millimetres", 0.3048: "feet", 0.0254: "inches" };
const PROBLEMS = {
  unreachable: "The server cannot be reached, or the file can no longer be read. Check both, and try again.",
  unauthorized: "This server needs its API key. Try again to enter it.",
  overloaded: "The server is busy. Try again in a moment.",
};

/** A calibrated chance is never certain, so it is not rounded up to 100%. */
export const percent = (share) => `${share === 1 ? 100 : Math.min(99, Math.round(100 * share))}%`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function headline({ status, label, matches }) {
  if (status === "not_found") return "Not found";
  if (status === "needs_viewpoint") return "Where are you?";
  if (status === "ambiguous") return matches.length > 1 ? "Which one?" : "This one?";
  return matches.length > 1 ? `${matches.length} fit` : label;
}

export function describeVerdict({ status, message, confidence, label, matches, isChosen }) {
  if (isChosen) return "The one that you chose.";
  if (status === "not_found") {
    return `${message} The best guess, the ${label}, is outlined. If it is there but misnamed, click it to rename it.`;
  }
  if (status === "needs_viewpoint") return `${message} Move to your place and press Ask from here, or choose one.`;
  if (status === "ambiguous" || matches.length > 1) return message;
  return `${confidence < SURE ? "Probably" : "Very likely"} the object that is meant.`;
}

export function describeSpeaker({ viewpoint, box, frame }) {
  const offset = box.center.map((part, axis) => part - viewpoint.position[axis]);
  const rise = offset.reduce((sum, part, axis) => sum + part * frame.up[axis], 0);
  const metres = Math.hypot(...offset.map((part, axis) => part - rise * frame.up[axis])) * frame.metres_per_unit;
  const place = `${viewpoint.source === "given" ? "Your camera," : "Predicted to stand"} ${metres.toFixed(1)} m from the object.`;
  return `${place} The answer ${viewpoint.view_dependent ? "depends" : "does not depend"} on the view.`;
}

export function describeFrame({ up, metres_per_unit: scale, scale: source, handedness }) {
  const axis = up.findIndex((part) => Math.abs(part) > 0.9999);
  const upward =
    axis < 0 ? `(${up.map((part) => part.toFixed(2)).join(", ")})` : `${up[axis] < 0 ? "-" : ""}${"xyz"[axis]}`;
  const unit = source === "estimated" ? `about ${scale.toPrecision(2)} m a unit, by its furniture` : UNITS[scale];
  return `${upward} up, ${unit ?? `${scale.toPrecision(3)} m a unit`}${handedness === "left" ? ", left-handed" : ""}`;
}

export function describeProblem({ code, message }) {
  // The API's advice to give a field becomes advice to use the form.
  const cause = message.replace(/Give `(up|units)`.*/, "Choose $1 below, and read it again.").replaceAll("`", "");
  return PROBLEMS[code] ?? cause;
}
