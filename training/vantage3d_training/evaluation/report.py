"""A benchmark's report as one HTML file: a table for each split, a calibration plot and the worst mistakes."""

import base64
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from vantage3d.errors import InvalidInput
from vantage3d.geometry.frames import Frame
from vantage3d.pictures.drawing import Sketch, draw_views
from vantage3d.schemas.answers import Answer
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.evaluation.measures import is_view_dependent, like_objects, percent
from vantage3d_training.evaluation.report_plot import calibration_plot

MISTAKES_SHOWN = 12

_ROWS_SHOWN = 15
_PICTURE_SIDE = 480
_STYLE = """
body { max-width: 1000px; margin: 2rem auto; padding: 0 1rem; background: #181d26; color: #e9edf3;
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
table { width: 100%; max-width: 740px; margin-bottom: 1.5rem; border-collapse: collapse; table-layout: fixed }
th, td { padding: 3px 8px; border-bottom: 1px solid #323b4b; text-align: right }
tr > :first-child { width: 36%; text-align: left }
th, small { color: #9da9bb }
figure { margin: 0 0 2rem } img { width: 49%; margin: 6px 1% 0 0 }
"""


class Trial(NamedTuple):
    """An utterance, its answer in the frame of the scan's table, and whether the protocol counts that as right."""

    said: Utterance
    answer: Answer
    right: bool


def _target_label(said: Utterance) -> str:
    return "none" if said.target is None else said.scan.names[said.target]


_SPLITS: dict[str, Callable[[Utterance], str]] = {
    "Objects of the target's label": lambda said: ("0", "1 (unique)", "2 (easy)", "3 or more (hard)")[
        min(like_objects(said), 3)
    ],
    "View": lambda said: "dependent" if is_view_dependent(said) else "independent",
    "Words": lambda said: ("under 10", "10 to 19", "20 or more")[min(len(said.text.split()) // 10, 2)],
    "Commonest targets": _target_label,
}


def write_report(path: Path, title: str, figures: Mapping[str, object], trials: Sequence[Trial]) -> None:
    """With no trials, the report holds the figures alone."""
    parts = [f"<h1>{escape(title)}</h1>", _table(("Figure", "Value"), figures.items())]
    if trials:
        plot = calibration_plot([trial.answer.confidence for trial in trials], [trial.right for trial in trials])
        parts += ["<h2>Splits</h2>", *(_split_table(name, part_of, trials) for name, part_of in _SPLITS.items())]
        parts += ["<h2>Calibration</h2>", plot, "<h2>The worst mistakes</h2>", *_mistakes(trials)]
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(['<!doctype html><html lang="en">', head, *parts, "</html>"]), encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from error


def _split_table(name: str, part_of: Callable[[Utterance], str], trials: Sequence[Trial]) -> str:
    parts = defaultdict[str, list[Trial]](list)
    for trial in trials:
        parts[part_of(trial.said)].append(trial)
    rows = [
        (part, len(its), percent([one.right for one in its]), percent([one.answer.confidence for one in its]))
        for part, its in sorted(parts.items(), key=lambda item: -len(item[1]))[:_ROWS_SHOWN]
    ]
    return _table((name, "Utterances", "Right, %", "Confidence, %"), rows)


def _table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def row(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + row("th", head) + "".join(row("td", cells) for cells in rows) + "</table>"


def _mistakes(trials: Sequence[Trial]) -> list[str]:
    """The most confident wrong answers, one for each target: a data set says many things of the same one."""
    worst: dict[tuple[str, int | None], Trial] = {}
    for trial in sorted((trial for trial in trials if not trial.right), key=lambda trial: -trial.answer.confidence):
        worst.setdefault((trial.said.scan.scan_id, trial.said.target), trial)
    if not worst:
        return ["<p>There is none.</p>"]
    legend = "<p>The most confident wrong answers, among the true boxes: from above, and as the speaker sees them.</p>"
    return [legend, *map(_figure, list(worst.values())[:MISTAKES_SHOWN])]


def _figure(trial: Trial) -> str:
    said, answer, _ = trial
    images = []
    views = draw_views(Sketch(Frame(), said.scan.table), answer, _PICTURE_SIDE, truth=said.target)
    for view, name in zip(views, ("From above", "As the speaker sees it"), strict=True):
        view.save(encoded := io.BytesIO(), "PNG")
        images.append(f'<img alt="{name}" src="data:image/png;base64,{base64.b64encode(encoded.getvalue()).decode()}">')
    facts = f"{said.scan.scan_id}: meant {_target_label(said)}; chose {answer.label} at {answer.confidence:.0%}"
    caption = f"<figcaption><q>{escape(said.text)}</q><br><small>{escape(facts)}</small></figcaption>"
    return f"<figure>{caption}{''.join(images)}</figure>"
