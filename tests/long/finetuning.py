"""Does fine-tuning on a few generated rooms with new nouns raise accuracy on other such rooms?

    python -m tests.long.finetuning runs/jargon

The rooms keep their labels, and their sentences call the furniture by made-up words that no model can know.
"""

import csv
import re
import subprocess
import sys
from pathlib import Path

JARGON = {
    "chair": "perch",
    "table": "plinth",
    "desk": "console",
    "bed": "berth",
    "nightstand": "caddy",
    "couch": "divvy",
    "lamp": "beacon",
    "trash can": "hopper",
    "cabinet": "vault",
    "picture": "glyph",
    "window": "port",
    "door": "hatch",
    "pillow": "puff",
    "monitor": "slate",
}
ROOMS = 10


def vantage3d(*words):
    subprocess.run([sys.executable, "-m", "vantage3d", *map(str, words)], check=True)


def rooms_with_jargon(folder, seed):
    vantage3d("synthesize", "rooms", "--procedural", "--count", ROOMS, "--seed", seed, "--out", folder)
    generated, nouns = folder / "language/sr3d_train.csv", re.compile(rf"\b({'|'.join(JARGON)})(?=s?\b)")
    with generated.open(newline="") as source, (folder / "language/sentences.csv").open("w", newline="") as target:
        table = csv.writer(target)
        table.writerow(["scan_id", "target_id", "utterance"])
        for row in csv.DictReader(source):
            text, changes = nouns.subn(lambda noun: JARGON[noun[1]], row["utterance"])
            if changes:
                table.writerow([row["scan_id"], row["target_id"], text])
    generated.unlink()
    return folder


def main(work):
    own, others = rooms_with_jargon(work / "own", seed=101), rooms_with_jargon(work / "others", seed=102)
    vantage3d("train", "finetune", "--data", own, "--runs", work)
    vantage3d("export", "--data", own, "--runs", work, "--to", work / "store", "--format", "torchscript")
    for name, options in (("shipped", ()), ("fine-tuned", ("--model-store", work / "store"))):
        print(name, flush=True)
        vantage3d("evaluate", "sentences", "--data", others, "--report", work / f"{name}.html", *options)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
