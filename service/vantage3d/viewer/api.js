// Calls to the server. Paths are relative, so the page also works behind a proxy's prefix.
//
// A source is what the user opened: `{ scan, objects, options }`, a scan file, a JSON file of boxes or both, and the
// fields `up`, `units` and `handedness` that are not at their defaults.

import { askForKey, storedKey } from "./key.js";

export const DEMO_PATH = "viewer/demo.ply";

/** A refusal by the server, with the API's `code`, or a failure to reach it. */
export class Problem extends Error {
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

export async function demoSource(signal) {
  const scan = new File([await call("GET", DEMO_PATH, { signal })], "vantage3d-demo.ply");
  return { scan, options: {}, isDemo: true };
}

export async function addScene({ scan, objects, options }, signal, onProgress) {
  await call("GET", "models", { signal }); // Any key is settled before a large file is sent.
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...options, objects, point_cloud: scan })) {
    if (value) body.append(name, value);
  }
  return parse(await call("POST", "scenes", { body, signal, onProgress }));
}

export const scenePoints = (sceneId, signal) => call("GET", `scenes/${sceneId}/points`, { signal });

export async function ground(sceneId, question, signal) {
  const body = new Blob([JSON.stringify({ scene_id: sceneId, ...question })], { type: "application/json" });
  return parse(await call("POST", "ground", { body, signal }));
}

const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

async function call(method, path, options) {
  const reply = await send(method, path, options);
  if (reply.status === 200) return reply.response;
  if (reply.status === 401 && (await askForKey())) return call(method, path, options);
  if (reply.getResponseHeader("Content-Type") !== "application/problem+json") {
    throw new Problem("http_error", `The server, or a proxy before it, answered with status ${reply.status}.`);
  }
  const { code, detail } = parse(reply.response);
  throw new Problem(code, detail);
}

/** XMLHttpRequest, because `fetch` does not report an upload's progress. */
function send(method, path, { body, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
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
    request.onload = () => resolve(request);
    request.onabort = () => reject(signal.reason);
    request.onerror = () => reject(new Problem("unreachable", "The request did not get through."));
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}
