// Calls to the server. Paths are relative, so the page also works behind a proxy's prefix.
//
// A source is what the user opened: `{ name, scan, objects, options }`, a scan file, a JSON file or both, and the
// fields `up`, `units` and `handedness` that are not at their defaults.

import { askForKey, storedKey } from "./key.js";

export const DEMO_PATH = "viewer/demo.ply";
const PATIENCE_MS = 30_000;

/** A refusal by the server, with the API's `code`, or a failure to reach it. */
export class Problem extends Error {
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

export async function demoSource(signal) {
  const scan = new File([await call("GET", DEMO_PATH, { signal })], "vantage3d-demo.ply");
  return { name: "Demo room", scan, options: {}, isDemo: true };
}

export async function addScene({ scan, objects, options }, signal, onProgress) {
  await call("GET", "models", { signal }); // Any key is settled before a large file is sent.
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...options, objects, point_cloud: scan })) {
    if (value) body.append(name, value);
  }
  return parse(await call("POST", "scenes", { body, signal, onProgress }));
}

export const scene = async (sceneId, signal) => parse(await call("GET", `scenes/${sceneId}`, { signal }));
export const scenePoints = (sceneId, signal) => call("GET", `scenes/${sceneId}/points`, { signal });
export const sceneTable = (sceneId, signal) => call("GET", `scenes/${sceneId}/table`, { signal });
export const deleteScene = (sceneId) => call("DELETE", `scenes/${sceneId}`, {});
export const editScene = (sceneId, edits, signal) => post(`scenes/${sceneId}/edits`, edits, signal);
export const ground = (sceneId, question, signal) => post("ground", { scene_id: sceneId, ...question }, signal);

async function post(path, fields, signal) {
  const body = new Blob([JSON.stringify(fields)], { type: "application/json" });
  return parse(await call("POST", path, { body, signal, patience: PATIENCE_MS }));
}

const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

async function call(method, path, options) {
  const reply = await send(method, path, options);
  if (reply.status === 200 || reply.status === 204) return reply.response;
  if (reply.status === 401 && (await askForKey())) return call(method, path, options);
  if (reply.getResponseHeader("Content-Type") !== "application/problem+json") {
    throw new Problem("http_error", `The server, or a proxy before it, answered with status ${reply.status}.`);
  }
  const { code, detail } = parse(reply.response);
  throw new Problem(code, detail);
}

/** XMLHttpRequest, because `fetch` does not report an upload's progress. */
function send(method, path, { body, signal, onProgress, patience }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(method, path);
    request.responseType = "arraybuffer";
    if (storedKey()) {
      request.setRequestHeader(
        "Authorization",
        String.fromCharCode(...new TextEncoder().encode(`Bearer ${storedKey()}`)),
      );
    }
    if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    const giveUp = () => {
      reject(new Problem("timed_out", "The server has not answered in 30 seconds. Try again."));
      request.abort();
    };
    const timer = patience && setTimeout(giveUp, patience);
    request.onloadend = () => clearTimeout(timer);
    request.onload = () => resolve(request);
    request.onabort = () => reject(signal.reason);
    request.onerror = () => reject(new Problem("unreachable", "The request did not get through."));
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}
