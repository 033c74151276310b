// The scene that is open. It outlives a reload of the page, and its own expiry on the server.

import * as api from "./api.js";
import { showProgress } from "./panel.js";
import { readPly } from "./ply.js";
import { buildRoom } from "./room.js";

const STORED_AS = "vantage3d-scene";

export class OpenScene {
  /** What the user should be told of how it came back. */
  warning = null;

  /** `info` is the body of `POST /scenes`, and `points` the bytes of its PLY. With `isOwn`, no file holds it any more. */
  constructor({ source, info, points, isOwn = false, frame }) {
    Object.assign(this, { source, info, points, isOwn });
    this.room = buildRoom(info, points && readPly(points), frame);
  }

  static async upload(source, signal) {
    const info = await send(source, signal);
    return new OpenScene({ source, info, points: await pointsOf(info, signal) });
  }

  /** A source with no files, if this tab has had a scene that the demo would not bring back. */
  static remembered() {
    return JSON.parse(sessionStorage.getItem(STORED_AS));
  }

  static async restore({ name, info: known }, signal) {
    const source = { name, options: {} };
    try {
      const info = await api.scene(known.scene_id, signal);
      return new OpenScene({ source, info, points: await pointsOf(info, signal), isOwn: true });
    } catch (error) {
      if (error.code !== "scene_not_found") throw error;
    }
    const scene = new OpenScene({ source, info: await send(asItStands(name, known), signal), isOwn: true });
    if (known.floors.length) scene.warning = "The server no longer has this room's points, so only its objects are shown.";
    return scene;
  }

  /** The objects go into the tab's own storage, and end with it. */
  remember() {
    const { source, info, isOwn } = this;
    const short = ({ box: { corners, ...box }, ...object }) => ({ ...object, box });
    const kept = { ...info, objects: info.objects.map(short), structure: [] };
    if (source.isDemo && !isOwn && !Object.keys(source.options).length) sessionStorage.removeItem(STORED_AS);
    else sessionStorage.setItem(STORED_AS, JSON.stringify({ name: source.name, info: kept }));
  }

  /** Call with the scene's id. If the server has lost it, it is sent again as it stands. */
  async call(act, signal) {
    try {
      return await act(this.info.scene_id);
    } catch (error) {
      if (error.code !== "scene_not_found") throw error;
    }
    const source = this.isOwn ? asItStands(this.source.name, this.info, this.points) : this.source;
    this.info = await send(source, signal).finally(() => showProgress(null));
    this.remember();
    return act(this.info.scene_id);
  }

  async edited(edits, signal) {
    const info = await this.call((id) => api.editScene(id, edits, signal), signal);
    const points = await pointsOf(info, signal);
    return new OpenScene({ source: this.source, info, points, isOwn: true, frame: this.room.frame });
  }
}

function send(source, signal) {
  return api.addScene(source, signal, (share) => {
    if (share < 1) showProgress(`${source.name}: sending…`, share);
    else showProgress(`${source.name}: finding the floor and the objects…`);
  });
}

const pointsOf = (info, signal) => (info.floors.length ? api.scenePoints(info.scene_id, signal) : null);

function asItStands(name, { objects, frame }, points) {
  return {
    name,
    scan: points && new File([points], "points.ply"),
    objects: JSON.stringify(objects),
    options: { up: JSON.stringify(frame.up), units: frame.metres_per_unit, handedness: frame.handedness },
  };
}
