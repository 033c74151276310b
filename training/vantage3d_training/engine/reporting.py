"""A run's progress: to a bar, to TensorBoard and to the log."""

import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

_LOG_EVERY = 50

log = logging.getLogger(__name__)


class Reporter(ExitStack):
    """For the run whose checkpoint is at `path`."""

    def __init__(self, path: Path, start: int, steps: int) -> None:
        super().__init__()
        console = Console(stderr=True)
        self._name = path.stem
        self._steps = steps
        self._started = time.process_time()
        self._recent: dict[str, list[float]] = defaultdict(list)
        self._board = self.enter_context(SummaryWriter(path.parent / "tensorboard" / path.stem, purge_step=start + 1))
        self._progress = self.enter_context(Progress(console=console, disable=not console.is_terminal))
        self._bar = self._progress.add_task(path.stem, total=steps, completed=start)

    def losses(self, done: int, terms: Mapping[str, Tensor]) -> None:
        for name, term in terms.items():
            self._recent[name].append(term.item())
            self._board.add_scalar(f"loss/{name}", self._recent[name][-1], done)
        self._progress.advance(self._bar)
        if done % _LOG_EVERY == 0 or done == self._steps:
            self._log(done, {name: sum(values) / len(values) for name, values in self._recent.items()})
            self._recent.clear()

    def validation(self, done: int, figures: Mapping[str, float]) -> None:
        named = {f"validation/{name}": figure for name, figure in figures.items()}
        for name, figure in named.items():
            self._board.add_scalar(name, figure, done)
        self._log(done, named)

    def _log(self, done: int, figures: Mapping[str, float]) -> None:
        text = " ".join(f"{name} {figure:.3f}" for name, figure in figures.items())
        log.info("%s %d/%d (%.0f CPU s) %s", self._name, done, self._steps, time.process_time() - self._started, text)
