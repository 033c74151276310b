// The answer beside the room: what was understood, what fits, and the request that would repeat it.

import { byId, element, pointer, setText } from "./dom.js";
import { describeSpeaker, describeVerdict, headline, percent } from "./wording.js";

const MOST_RIVALS = 12;
const WORTH_LISTING = 0.005;

/** `point` takes the ids to point out in the room, and `choose` that of a rival. */
export function show(answer, utterance, { point, choose }) {
  const { status, found, matches } = answer;
  const asksBack = found && status !== "found";
  byId("answer").dataset.status = status;
  byId("reading").replaceChildren(...marked(utterance, answer.mentions, point));
  setText("headline", headline(answer));
  setText("confidence", status === "found" && !answer.isChosen ? percent(answer.confidence) : "");
  setText("verdict", describeVerdict(answer));
  setText("speaker", describeSpeaker(answer));
  setText("timing", `${answer.model.name}, ${Math.round(answer.timing_ms.total)} ms`);
  const rivals = asksBack ? matches.slice(0, MOST_RIVALS) : [];
  byId("rivals").replaceChildren(...rivals.map((match, at) => rival(match, at, point, choose)));
  const others = answer.candidates.filter(({ object_id: id, confidence }) => confidence >= WORTH_LISTING && !matches.some((match) => match.object_id === id));
  byId("runners-up").replaceChildren(...others.map((candidate) => runnerUp(candidate, point)));
  byId("texts").replaceChildren(...[...new Set(answer.expanded_texts)].map((text) => element("li", {}, text)));
  showNumbers(answer);
  byId("viewpoint").hidden = byId("as-speaker").disabled = !found;
  byId("not-this").hidden = !found || (asksBack && matches.length > 1);
  byId("others").hidden = !found || !others.length;
  byId("waiting").hidden = true;
  byId("answer").hidden = byId("request").hidden = false;
  byId("understood").scrollIntoView({ block: "nearest" });
}

export function hide() {
  byId("answer").hidden = byId("request").hidden = byId("waiting").hidden = byId("as-speaker").disabled = true;
}

export const showWaiting = () => (byId("waiting").hidden = false);

/** Takes the text of each thing that holds for the next question, and what lets it go; or nothing, for one that does not. */
export function showHeld(held) {
  const chip = ([text, onclick]) => element("button", { type: "button", title: "Turn off", onclick }, text);
  byId("held").replaceChildren(...held.filter(Boolean).map((each) => element("li", {}, chip(each))));
}

export function showSnippet(text) {
  setText("snippet", text);
  setText("copied", "");
}

/** By way of the selection, because `navigator.clipboard` is missing on a server that is reached by plain HTTP. */
export function copySnippet(text) {
  showSnippet(text);
  getSelection().selectAllChildren(byId("snippet"));
  setText("copied", document.execCommand("copy") ? "Copied." : "Selected.");
}

/** The sentence, with each mention marked by its role. The API counts code points, and JavaScript does not. */
function marked(utterance, mentions, point) {
  const letters = [...utterance];
  const parts = [];
  let done = 0;
  for (const { start, end, role, object_ids: ids } of mentions.toSorted((a, b) => a.start - b.start)) {
    if (start < done) continue;
    const events = { onmouseenter: () => point(ids), onmouseleave: () => point([]) };
    const mark = element("mark", { className: role, ...events }, letters.slice(start, end).join(""));
    mark.dataset.role = ids.length ? role : `${role}: none`;
    parts.push(letters.slice(done, start).join(""), mark);
    done = end;
  }
  return [...parts, letters.slice(done).join("")];
}

function rival({ object_id: id, label, description }, at, point, choose) {
  const number = element("span", { className: "number" }, at + 1);
  return pointer(id, { point, choose }, number, description ?? `this ${label}`);
}

function runnerUp({ object_id: id, label, confidence }, point) {
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--share", percent(confidence));
  const name = element("span", {}, label, element("small", {}, ` #${String(id).slice(0, 8)}`));
  return pointer(id, { point }, name, bar, element("span", {}, percent(confidence)));
}

function showNumbers({ object_id: id, box, viewpoint }) {
  const { center: centre, size, wxyz } = box;
  const vectors = { centre, size, wxyz, "speaker at": viewpoint.position, facing: viewpoint.direction };
  const written = (vector) => vector.map((part) => Number(part.toFixed(3))).join(", ");
  const rows = [["object id", id], ...Object.entries(vectors).map(([name, vector]) => [name, written(vector)])];
  byId("numbers").replaceChildren(...rows.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]));
}
