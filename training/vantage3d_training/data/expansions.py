"""An LLM's expansions of the training utterances, kept in a file of JSON lines that a run adds to."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from rich.console import Console
from rich.progress import track

from vantage3d.errors import InvalidInput, Unavailable
from vantage3d.language.expansion import Texts
from vantage3d.language.llm import LlmExpander
from vantage3d.settings import Settings
from vantage3d.storage.opening import open_storage
from vantage3d_training.data.json_lines import read_lines

_FAILURES_IN_A_ROW = 100


class _Line(BaseModel):
    format_version: Literal[1] = 1
    model: str
    texts: Texts


def read_expansions(path: Path) -> dict[str, Texts]:
    """By utterance. A last line that a stopped run left unfinished is passed over."""
    if not path.is_file():
        raise InvalidInput(f"There is no {path}: run `vantage3d synthesize expansions` first.")
    return {line["texts"][0]: tuple(line["texts"]) for line in read_lines(path, _Line, whole_only=True)}


def write_expansions(utterances: Iterable[str], settings: Settings, path: Path, *, callers: int) -> tuple[int, int]:
    """Add the utterances that the file lacks. Returns how many were added, and how many the LLM failed on.

    Those are not written, so a later run asks again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    known = read_expansions(path)
    left: Sequence[str] = [text for text in dict.fromkeys(utterances) if text not in known]
    added, in_a_row, console = 0, 0, Console(stderr=True)
    scenes, cache = open_storage(settings)
    pool = ThreadPoolExecutor(callers)
    with closing(scenes), closing(LlmExpander(settings, cache)) as llm, path.open("r+b") as file:
        file.truncate(file.seek(file.read().rfind(b"\n") + 1))
        try:
            answers = pool.map(lambda text: llm.submit(text).result(), left)
            for answer in track(answers, "expanding", len(left), console=console, disable=not console.is_terminal):
                in_a_row = 0 if answer.source == "llm" else in_a_row + 1
                if in_a_row == _FAILURES_IN_A_ROW:
                    raise Unavailable(f"The LLM gave no usable rewrite for {in_a_row} utterances in a row.")
                if answer.source == "llm":
                    file.write(
                        _Line(model=str(settings.llm_model), texts=answer.texts).model_dump_json().encode() + b"\n"
                    )
                    file.flush()
                    added += 1
        finally:
            pool.shutdown(cancel_futures=True)
    return added, len(left) - added
