"""Answers and progress, for a person at a terminal."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext

from vantage3d.geometry.frames import AXES, METRES_PER_UNIT
from vantage3d.schemas.answers import Answer, Candidate, FrameInfo

_WORTH_NAMING = 0.01
_MOST_MATCHES = 8


def progress(activity: str) -> AbstractContextManager[object]:
    """A spinner on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.text import Text

    return Console(stderr=True).status(Text(printable(activity)))


def printable(text: str) -> str:
    """One line, with nothing that a terminal would take for a command."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def describe(answer: Answer) -> str:
    """A few lines, in the scan's own frame and units."""
    view = answer.viewpoint
    doubt = "" if answer.status == "found" else "; not sure"
    matches = [_name(match) + f' "{match.description}"' * bool(match.description) for match in answer.matches]
    if len(matches) > _MOST_MATCHES:
        matches[_MOST_MATCHES:] = [f"and {len(matches) - _MOST_MATCHES} more"]
    others = [each for each in answer.candidates[1:] if each.object_id not in {one.object_id for one in answer.matches}]
    linked = [each for each in answer.mentions if each.role != "target"]
    rows = {
        "object": _name(answer) + doubt if answer.found else f"nothing fits; the best guess is {_name(answer)}",
        "status": f"{answer.status}: {answer.message}",
        "matches": ", ".join(matches) if len(matches) > 1 else "",
        "words": ", ".join(f'{each.role} "{each.text}" ({_ids(each.object_ids)})' for each in linked),
        "box": f"centre {_numbers(answer.box.center)}, size {_numbers(answer.box.size)}; {_frame(answer.frame)}",
        "speaker": f"at {_numbers(view.position)}, facing {_numbers(view.direction)} ({view.source}"
        + ("; the answer depends on it)" if view.view_dependent else ")"),
        "or else": ", ".join(_name(other) for other in others if other.confidence >= _WORTH_NAMING),
    }
    lines = [f'"{answer.expanded_texts[0]}"', *(f"  {name:8}{text}" for name, text in rows.items() if text)]
    return "\n".join(map(printable, lines))


def _name(candidate: Candidate) -> str:
    return f"{candidate.label} (id {candidate.object_id}, {candidate.confidence:.0%})"


def _ids(object_ids: list[int | str]) -> str:
    return f"id {', '.join(map(str, object_ids[:_MOST_MATCHES]))}" if object_ids else "none here"


def _frame(frame: FrameInfo) -> str:
    up = next((name for name, axis in AXES.items() if axis == frame.up), _numbers(frame.up))
    units = (name for name, metres in METRES_PER_UNIT.items() if metres == frame.metres_per_unit)
    how = " (estimated)" if frame.scale == "estimated" else ""
    return f"in {next(units, f'units of {frame.metres_per_unit:.3g} m')}{how}, {up} up"


def _numbers(vector: Iterable[float]) -> str:
    return "(" + ", ".join(f"{number:z.2f}" for number in vector) + ")"
