// The text beside the room: the scene's objects, the answer, progress and problems.

import { byId, element } from "./dom.js";
import { counted, describeFrame, describeSpeaker, describeVerdict, percent } from "./wording.js";

const setText = (id, text) => (byId(id).textContent = text);

export const nameOf = ({ isDemo, scan, objects }) => (isDemo ? "Demo room" : (scan ?? objects).name);

/** `point` is called with the id of the object whose button has the pointer or the focus, and with null after. */
export function showScene(source, scene, room, point) {
  const counts = [counted(scene.objects.length, "object"), room.points && counted(room.points.count, "point")];
  setText("caption", [nameOf(source), ...counts].filter(Boolean).join(" · "));
  setText("object-count", scene.objects.length);
  setText("frame-used", describeFrame(scene.frame));
  byId("objects").replaceChildren(...scene.objects.map(({ id, label }) => pointer(id, point, label)));
  Object.assign(byId("cut"), { max: room.height + 0.3, value: room.cut });
  byId("cut-control").hidden = !room.points;
  for (const id of ["inventory", "layers", "moves"]) byId(id).hidden = false;
  byId("ask").disabled = false;
  hideAnswer();
}

export function showSuggestions(sentences, choose) {
  const chip = (sentence) => element("button", { type: "button", onclick: () => choose(sentence) }, sentence);
  byId("suggestions").replaceChildren(...sentences.map((sentence) => element("li", {}, chip(sentence))));
}

export function showAnswer(answer, point) {
  const { box, viewpoint, found } = answer;
  byId("answer").classList.toggle("not-found", !found);
  setText("headline", found ? answer.label : "Not found");
  setText("confidence", found ? percent(answer.confidence) : "");
  setText("verdict", describeVerdict(answer));
  setText("speaker", describeSpeaker(answer));
  setText("timing", `${answer.model.name}, ${Math.round(answer.timing_ms.total)} ms`);
  byId("runners-up").replaceChildren(...answer.candidates.slice(1).map((candidate) => runnerUp(candidate, point)));
  byId("texts").replaceChildren(...[...new Set(answer.expanded_texts)].map((text) => element("li", {}, text)));
  const vectors = {
    centre: box.center,
    size: box.size,
    wxyz: box.wxyz,
    "speaker at": viewpoint.position,
    facing: viewpoint.direction,
  };
  const rows = Object.entries(vectors).map(([name, vector]) => [
    name,
    vector.map((part) => Number(part.toFixed(3))).join(", "),
  ]);
  byId("numbers").replaceChildren(
    ...[["object id", answer.object_id], ...rows].flatMap(([name, text]) => [
      element("dt", {}, name),
      element("dd", {}, text),
    ]),
  );
  byId("viewpoint").hidden = byId("as-speaker").disabled = !found;
  byId("others").hidden = !found || answer.candidates.length < 2;
  byId("answer").hidden = byId("request").hidden = false;
}

export function hideAnswer() {
  byId("answer").hidden = byId("request").hidden = byId("as-speaker").disabled = true;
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

/** With no `share` done, the bar only shows that work goes on. With no `activity`, it goes away. */
export function showProgress(activity, share) {
  byId("busy").hidden = !activity;
  setText("activity", activity ?? "");
  if (share === undefined) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
}

export function showProblem(sentence) {
  setText("problem", sentence ?? "");
  byId("problem").hidden = !sentence;
  if (sentence) byId("problem").scrollIntoView({ block: "nearest" });
}

function runnerUp({ object_id: id, label, confidence }, point) {
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--share", percent(confidence));
  return pointer(
    id,
    point,
    element("span", {}, label, element("small", {}, ` #${id}`)),
    bar,
    element("span", {}, percent(confidence)),
  );
}

function pointer(id, point, ...content) {
  const [enter, leave] = [() => point(id), () => point(null)];
  const events = { onmouseenter: enter, onfocus: enter, onmouseleave: leave, onblur: leave };
  return element("li", {}, element("button", { type: "button", ...events }, ...content));
}
