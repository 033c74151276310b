// The text beside the room: the scene's objects, progress and problems.

import { byId, element, pointer, setText } from "./dom.js";
import { counted, describeFrame } from "./wording.js";

/** `actions` are those of an object's button. */
export function showScene({ source, info, room }, { keepsView }, actions) {
  const counts = [counted(info.objects.length, "object"), room.points && counted(room.points.count, "point")];
  setText("caption", [source.name, ...counts].filter(Boolean).join(" · "));
  setText("object-count", info.objects.length);
  setText("frame-used", describeFrame(info.frame));
  byId("objects").replaceChildren(...info.objects.map(({ id, label }) => pointer(id, actions, label)));
  if (!keepsView) Object.assign(byId("cut"), { max: room.height + 0.3, value: room.cut });
  byId("cut-control").hidden = !room.points;
  for (const id of ["caption", "inventory", "layers", "moves"]) byId(id).hidden = false;
  byId("ask").disabled = false;
}

export function showSuggestions(sentences, choose) {
  const chip = (sentence) => element("button", { type: "button", onclick: () => choose(sentence) }, sentence);
  byId("suggestions").replaceChildren(...sentences.map((sentence) => element("li", {}, chip(sentence))));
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
