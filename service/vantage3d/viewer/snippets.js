// A request as a curl command or a Python program. The API key is named, never written out.

import { DEMO_PATH } from "./api.js";
import { storedKey } from "./key.js";

const KEY = "VANTAGE3D_API_KEY";

const address = (path) => new URL(path, document.baseURI).href;
const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const python = JSON.stringify;

/** A scene that no file holds any more, such as a corrected one, goes by its id. */
function sent({ source, info, isOwn }) {
  return isOwn ? { options: { scene_id: info.scene_id } } : source;
}

export function asCurl(scene, { utterance, viewpoint, exclude }) {
  const { scan, objects, options, isDemo } = sent(scene);
  // -F would read a file for a text that starts with @ or <, and cut a bare file name at a comma or semicolon.
  const file = (name, given) => given && `-F ${shellWord(`${name}=@"./${given.name.replace(/["\\]/g, "\\$&")}"`)}`;
  const texts = Object.entries({ ...options, utterance, viewpoint: JSON.stringify(viewpoint), exclude: JSON.stringify(exclude) });
  const parts = [
    `curl ${shellWord(address("ground"))}`,
    storedKey() && `-H "Authorization: Bearer $${KEY}"`,
    file("point_cloud", scan),
    file("objects", objects),
    ...texts.map(([name, text]) => text && `--form-string ${shellWord(`${name}=${text}`)}`),
  ];
  const download = isDemo ? `curl -so ${scan.name} ${shellWord(address(DEMO_PATH))}\n` : "";
  return download + parts.filter(Boolean).join(" \\\n  ");
}

export function asPython(scene, { utterance, viewpoint, exclude }) {
  const { scan, objects, options, isDemo } = sent(scene);
  const fields = Object.entries({ ...options, viewpoint, exclude }).filter(([, value]) => value);
  const given = [
    scan ? python(scan.name) : "None",
    python(utterance),
    ...(objects ? [`objects=json.loads(Path(${python(objects.name)}).read_bytes())`] : []),
    ...fields.map(([name, value]) => `${name}=${python(value)}`),
  ];
  const lines = [
    objects && "import json",
    storedKey() && "import os",
    objects && "from pathlib import Path",
    isDemo && "from urllib.request import urlretrieve",
    "from vantage3d_client import Client\n",
    isDemo && `urlretrieve(${python(address(DEMO_PATH))}, ${python(scan.name)})`,
    `with Client(${python(address("."))}${storedKey() ? `, api_key=os.environ["${KEY}"]` : ""}) as client:`,
    `    answer = client.ground(\n${given.map((argument) => `        ${argument},\n`).join("")}    )`,
    "print(answer.object_id, answer.label, answer.box.center)",
  ];
  return lines.filter(Boolean).join("\n");
}
