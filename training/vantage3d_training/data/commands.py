"""Commands that people gave a robot, with no room: HuRIC and REVERIE."""

from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from vantage3d_training.data.json_lines import read_lines

_ACTED_ON = ("Theme", "Sought_entity", "Device", "Containing_portal", "Ground", "Entity")


class Command(NamedTuple):
    text: str
    target: str
    """Words that name the thing acted on."""


class _Frame(BaseModel):
    roles: list[tuple[str, str]]


class _Line(BaseModel):
    utterance: str
    label: str | None = None
    frames: list[_Frame] = []


def read_commands(data: Path) -> list[Command]:
    """Those of the folder's `sentences/` that act on one thing; none where it has no such file."""
    commands = []
    for path in (data / "sentences" / f"{name}.jsonl" for name in ("huric", "reverie")):
        for line in read_lines(path, _Line) if path.exists() else ():
            themes = [words for frame in line.get("frames", ()) for role, words in frame["roles"] if role in _ACTED_ON]
            targets = [line["label"]] if line.get("label") else themes
            if len(targets) == 1:
                commands.append(Command(line["utterance"], targets[0]))
    return commands
