// Starts the page, and ties its controls to what they do.

import * as api from "./api.js";
import { Asking } from "./asking.js";
import { drawCompass } from "./compass.js";
import { byId, onSubmit } from "./dom.js";
import { Editing } from "./editing.js";
import { chosenOptions, offerOptions, onFiles, showOptions, sourceOf } from "./opening.js";
import * as panel from "./panel.js";
import { OpenScene } from "./scene.js";
import { Stage } from "./stage.js";
import { suggestions } from "./suggestions.js";
import { describeProblem } from "./wording.js";

/** The field of the form that may cure each of these problems. */
const CURES = { up_unclear: "up", units_unclear: "units", not_a_room: "units", no_objects: "up" };

const stage = createStage();
const asking = new Asking(stage);
const editing = new Editing(stage, (scene) => {
  show(scene, { keepsView: true });
  asking.askAgain();
});
let current = null;
/** A source that was refused for its frame, which other options may cure. */
let refused = null;
let opening = new AbortController();

function createStage() {
  try {
    return new Stage(byId("canvas"), byId("tags"));
  } catch (error) {
    panel.showProblem("This browser cannot draw the room, because it has no WebGL 2. Try vantage3d ground --image.");
    throw error;
  }
}

function show(scene, view) {
  current = scene;
  scene.remember();
  stage.showRoom(scene.room, view);
  panel.showScene(scene, view, { point: (pointedIds) => stage.update({ pointedIds }), choose: (id) => editing.select(id) });
  panel.showSuggestions(suggestions(scene), (sentence) => {
    byId("utterance").value = sentence;
    asking.ask();
  });
  showOptions({ current, refused });
  asking.enter(scene, view);
  editing.enter(scene, view);
}

/** Replaces any opening that is under way. If it fails, the scene that was open stays. */
async function open(getSource, load = OpenScene.upload) {
  opening.abort();
  const { signal } = (opening = new AbortController());
  let source;
  refused = null;
  panel.showProblem(null);
  try {
    panel.showProgress("Opening…");
    source = await getSource(signal);
    show(await load(source, signal), { keepsView: false });
    if (current.warning) panel.showProblem(current.warning);
  } catch (error) {
    if (signal.aborted) return;
    panel.showProblem(`${source ? `${source.name} was not opened. ` : ""}${describeProblem(error)}`);
    if (error.code in CURES) refused = source;
    if (refused) asking.clear();
    showOptions({ current, refused });
    if (refused) offerOptions(CURES[error.code]);
  }
  byId("empty").hidden = Boolean(current);
  panel.showProgress(null);
}

function openFirst() {
  const remembered = OpenScene.remembered();
  if (remembered) open(() => remembered, OpenScene.restore);
  else open(api.demoSource);
}

onFiles((files) => open(() => sourceOf(files)));
onSubmit("frame-options", ({ submitter }) => {
  const source = submitter === byId("retry") ? refused : current?.source;
  if (source) open(() => ({ ...source, options: chosenOptions() }));
});
byId("open-first").onclick = openFirst;
byId("open-demo").onclick = () => open(api.demoSource);
byId("as-speaker").onclick = () => stage.showAsSpeaker();
byId("overview").onclick = () => stage.showOverview();
byId("show-objects").onchange = ({ target }) => stage.update({ showsObjects: target.checked });
byId("cut").oninput = ({ target }) => stage.cutAt(target.valueAsNumber);
stage.onTurn = (heading) => asking.views && drawCompass(byId("compass"), asking.views, heading);
stage.onClick = (hit) => editing.place(hit) || asking.settle(hit.id) || editing.select(hit.id);

openFirst();
