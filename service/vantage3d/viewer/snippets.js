// A request as a curl command or a Python program. The API key is named, never written out.

import { DEMO_PATH } from "./api.js";
import { storedKey } from "./key.js";

const KEY = "VANTAGE3D_API_KEY";

const address = (path) => new URL(path, document.baseURI).href;
const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const python = JSON.stringify;

export function asCurl({ scan, objects, options, isDemo }, { utterance, viewpoint }) {
  // -F would read a file for a text that starts with @ or <, and cut a bare file name at a comma or semicolon.
  const file = (name, given) => given && `-F ${shellWord(`${name}=@"./${given.name.replace(/["\\]/g, "\\$&")}"`)}`;
  const texts = Object.entries({ ...options, utterance, viewpoint: viewpoint && JSON.stringify(viewpoint) });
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

export function asPython({ scan, objects, options, isDemo }, { utterance, viewpoint }) {
  const fields = Object.entries({ ...options, viewpoint }).filter(([, value]) => value);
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
