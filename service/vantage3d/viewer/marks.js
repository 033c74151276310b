// What an answer lights up in the room, and under which names.

import { objectOf } from "./room.js";
import { percent } from "./wording.js";

const WORTH_DRAWING = 0.05;

/** Each object once, the most important first, with its `role` and the `text` of its tag. */
export function marksOf(answer, { objects, frame }) {
  const { status, matches, mentions, candidates } = answer;
  const own = ({ object_id: id, label, box }) => objectOf({ id, label, box }, frame);
  const mark = (object, role, text) => ({ ...object, role, text });
  const isOne = matches.length === 1 && !answer.isChosen;
  const name = ({ label, confidence }, at) =>
    status !== "found" ? `${at + 1} · ${label}` : isOne ? `${label} ${percent(confidence)}` : label;
  const marks = [
    ...matches.map((match, at) => mark(own(match), "target", name(match, at))),
    ...mentions
      .filter(({ role }) => role !== "target")
      .flatMap(({ role, object_ids: ids }) =>
        objects.filter(({ id }) => ids.includes(id)).map((object) => mark(object, role, `${role}: ${object.label}`)),
      ),
    ...(answer.found ? [] : [mark(own(answer), "guess", `best guess: ${answer.label}`)]),
    ...candidates
      .filter(({ confidence }) => status === "found" && !answer.isChosen && confidence >= WORTH_DRAWING)
      .map((candidate) => mark(own(candidate), "rival", `${candidate.label} ${percent(candidate.confidence)}`)),
  ];
  return marks.filter(({ id }, at) => marks.findIndex((other) => other.id === id) === at);
}
