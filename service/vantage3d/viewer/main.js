// The page's two actions, opening a scene and asking about it, and the controls that start them.

import * as api from "./api.js";
import { drawCompass } from "./compass.js";
import { byId } from "./dom.js";
import { chosenOptions, offerOptions, onFiles, showOptions, sourceOf } from "./opening.js";
import * as panel from "./panel.js";
import { readPly } from "./ply.js";
import { buildRoom, storeyAt } from "./room.js";
import { asCurl, asPython } from "./snippets.js";
import { Stage } from "./stage.js";
import { suggestions } from "./suggestions.js";
import { describeProblem } from "./wording.js";

/** The field of the form that may cure each of these problems. */
const CURES = { up_unclear: "up", units_unclear: "units", not_a_room: "units", no_objects: "up" };

const stage = createStage();
const point = (pointedId) => stage.update({ pointedId });
/** The open scene: `{ source, sceneId, room }`, and after an answer its `question` and `views`. */
let current = null;
/** The source that "Read the scan again" reads: the open one, or one that was refused for its frame. */
let rereadable = null;
let opening = new AbortController();
let asking = new AbortController();

function createStage() {
  try {
    return new Stage(byId("canvas"), byId("tags"));
  } catch (error) {
    panel.showProblem("This browser cannot draw the room, because it has no WebGL 2. Try vantage3d ground --image.");
    throw error;
  }
}

/** Replaces any opening that is under way. If it fails, the scene that was open stays. */
async function open(getSource) {
  opening.abort();
  const { signal } = (opening = new AbortController());
  let source;
  panel.showProblem(null);
  try {
    panel.showProgress("Opening…");
    source = await getSource(signal);
    const scene = await upload(source, signal);
    const room = buildRoom(scene, source.scan && readPly(await api.scenePoints(scene.scene_id, signal)));
    asking.abort();
    current = { source, sceneId: scene.scene_id, room };
    rereadable = source;
    stage.showRoom(room);
    panel.showScene(source, scene, room, point);
    panel.showSuggestions(suggestions(source, scene.objects), askSuggestion);
  } catch (error) {
    if (signal.aborted) return;
    rereadable = error.code in CURES ? source : current?.source;
    panel.showProblem(`${source ? `${panel.nameOf(source)} was not opened. ` : ""}${describeProblem(error)}`);
    if (error.code in CURES) {
      clearAnswer();
      offerOptions(CURES[error.code]);
    }
  }
  showOptions(rereadable?.options);
  panel.showProgress(null);
}

function upload(source, signal) {
  const name = panel.nameOf(source);
  return api.addScene(source, signal, (share) => {
    if (share < 1) panel.showProgress(`${name}: sending…`, share);
    else panel.showProgress(`${name}: finding the floor and the objects…`);
  });
}

async function ask(viewpoint) {
  if (!current || !byId("question").reportValidity()) return;
  asking.abort();
  const { signal } = (asking = new AbortController());
  const question = { utterance: byId("utterance").value, viewpoint };
  panel.showProblem(null);
  try {
    const answer = await ground(current, question, signal);
    const views = answer.view_scores.map(({ direction, score }) => {
      const { x, y } = current.room.frame.directionToRoom(direction);
      return { heading: Math.atan2(y, x), score };
    });
    Object.assign(current, { question, views });
    stage.update({ answer, pointedId: null });
    if (current.room.upstairs.length) openStoreyOf(answer);
    panel.showAnswer(answer, point);
    panel.showSnippet(asCurl(current.source, question));
  } catch (error) {
    if (signal.aborted) return;
    clearAnswer();
    panel.showProblem(describeProblem(error));
  }
}

/** A scene that has expired on the server is sent again. */
async function ground(scene, question, signal) {
  try {
    return await api.ground(scene.sceneId, question, signal);
  } catch (error) {
    if (error.code !== "scene_not_found") throw error;
  }
  scene.sceneId = (await upload(scene.source, signal).finally(() => panel.showProgress(null))).scene_id;
  return api.ground(scene.sceneId, question, signal);
}

function openStoreyOf({ box }) {
  const { cut } = storeyAt(current.room, current.room.frame.pointToRoom(box.center));
  byId("cut").value = cut;
  stage.cutAt(cut);
}

function clearAnswer() {
  if (current) stage.update({ answer: null });
  panel.hideAnswer();
}

function askSuggestion(sentence) {
  byId("utterance").value = sentence;
  ask();
}

function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

onFiles((files) => open(() => sourceOf(files)));
onSubmit("question", ask);
onSubmit("frame-options", () => rereadable && open(() => ({ ...rereadable, options: chosenOptions() })));
byId("from-here").onclick = () => ask(stage.viewpoint);
byId("as-speaker").onclick = () => stage.showAsSpeaker();
byId("overview").onclick = () => stage.showOverview();
byId("show-objects").onchange = ({ target }) => stage.update({ showsObjects: target.checked });
byId("cut").oninput = ({ target }) => stage.cutAt(target.valueAsNumber);
byId("copy-curl").onclick = () => panel.copySnippet(asCurl(current.source, current.question));
byId("copy-python").onclick = () => panel.copySnippet(asPython(current.source, current.question));
stage.onTurn = (heading) => current?.views && drawCompass(byId("compass"), current.views, heading);

open(api.demoSource);
