// Asking about the open scene: the sentence, and what holds from one question to the next.

import * as answerPanel from "./answer.js";
import * as api from "./api.js";
import { byId, onSubmit } from "./dom.js";
import { showProblem } from "./panel.js";
import { storeyAt } from "./room.js";
import { asCurl, asPython } from "./snippets.js";
import { describeProblem } from "./wording.js";

/** An answer that comes sooner replaces the last one with no flicker between. */
const NOTICEABLE_MS = 150;

export class Asking {
  /** The answer's `{ heading, score }`s, for the compass. */
  views = null;
  #stage;
  #scene = null;
  #underWay = new AbortController();
  #question = null;
  #answer = null;
  /** It holds until it is turned off. */
  #viewpoint;
  /** Labels by id. They hold for as long as the sentence does. */
  #excluded = new Map();

  constructor(stage) {
    this.#stage = stage;
    onSubmit("question", () => this.ask());
    byId("from-here").onclick = () => {
      this.#viewpoint = stage.viewpoint;
      this.#showHeld();
      this.ask();
    };
    byId("not-this").onclick = () => this.#askWithout([this.#answer]);
    byId("copy-curl").onclick = () => answerPanel.copySnippet(asCurl(this.#scene, this.#question));
    byId("copy-python").onclick = () => answerPanel.copySnippet(asPython(this.#scene, this.#question));
  }

  enter(scene, { keepsView }) {
    this.#underWay.abort();
    this.#scene = scene;
    this.#excluded.clear();
    if (!keepsView) this.#viewpoint = this.#question = undefined;
    this.#showHeld();
    this.clear();
  }

  clear() {
    this.#answer = this.views = null;
    if (this.#scene) this.#stage.update({ answer: null });
    answerPanel.hide();
  }

  askAgain() {
    if (this.#question?.utterance === byId("utterance").value) this.ask();
  }

  /** Whether this is one of the rivals of the answer on show, which it then becomes. */
  settle(id) {
    const asked = this.#answer;
    const chosen = asked?.found && asked.status !== "found" && asked.matches.find((match) => match.object_id === id);
    if (!chosen) return false;
    const mentions = asked.mentions.map((each) => (each.role === "target" ? { ...each, object_ids: [id] } : each));
    const settled = { ...asked, ...chosen, status: "found", matches: [chosen], mentions, isChosen: true };
    const others = asked.matches.filter((match) => match !== chosen);
    this.#askWithout(others, (answer) => (answer.status === "found" && answer.object_id === id ? answer : settled));
    return true;
  }

  async ask(interpret = (answer) => answer) {
    if (!this.#scene || !byId("question").reportValidity()) return;
    this.#underWay.abort();
    const { signal } = (this.#underWay = new AbortController());
    const utterance = byId("utterance").value;
    if (utterance !== this.#question?.utterance) this.#excluded.clear();
    const exclude = this.#excluded.size ? [...this.#excluded.keys()] : undefined;
    const question = (this.#question = { utterance, viewpoint: this.#viewpoint, exclude });
    this.#showHeld();
    showProblem(null);
    const waiting = setTimeout(() => {
      this.clear();
      answerPanel.showWaiting();
    }, NOTICEABLE_MS);
    signal.onabort = () => clearTimeout(waiting);
    try {
      this.#show(interpret(await this.#scene.call((id) => api.ground(id, question, signal), signal)));
    } catch (error) {
      if (signal.aborted) return;
      this.clear();
      showProblem(describeProblem(error));
    }
    clearTimeout(waiting);
  }

  #askWithout(objects, interpret) {
    byId("utterance").value = this.#question.utterance;
    for (const { object_id: id, label } of objects) this.#excluded.set(id, label);
    this.ask(interpret);
  }

  #show(answer) {
    const [stage, { room }] = [this.#stage, this.#scene];
    this.#answer = answer;
    this.views = answer.view_scores.map(({ direction, score }) => {
      const { x, y } = room.frame.directionToRoom(direction);
      return { heading: Math.atan2(y, x), score };
    });
    stage.update({ answer, pointedIds: [] });
    stage.bringIntoView();
    if (room.upstairs.length) {
      const { cut } = storeyAt(room, room.frame.pointToRoom(answer.box.center));
      stage.cutAt((byId("cut").value = cut));
    }
    const point = (pointedIds) => stage.update({ pointedIds });
    answerPanel.show(answer, this.#question.utterance, { point, choose: (id) => this.settle(id) });
    answerPanel.showSnippet(asCurl(this.#scene, this.#question));
  }

  #showHeld() {
    const release = (forget) => () => {
      forget();
      this.#showHeld();
      this.askAgain();
    };
    const [first] = this.#excluded.values();
    const refused = this.#excluded.size > 1 ? `${this.#excluded.size} objects` : `one ${first}`;
    answerPanel.showHeld([
      this.#viewpoint && ["From where you asked", release(() => (this.#viewpoint = undefined))],
      first && [`Leaving out ${refused}`, release(() => this.#excluded.clear())],
    ]);
  }
}
