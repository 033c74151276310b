"""The optimisation loop: seeded, resumable, on one process or many, with progress and a TensorBoard log."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.utils.tensorboard import SummaryWriter

from vantage3d.errors import InvalidInput
from vantage3d_training import workers

CHECKPOINT_FORMAT = 1
_SAVE_EVERY = 50
_SAVE_AT_MOST_EVERY_S = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    """The rate warms up, holds, and falls to zero over the last `decay` of the steps."""

    steps: int
    rate: float = 3e-3
    weight_decay: float = 0.1
    decay: float = 0.6
    seed: int = 0
    gradient_limit: float = 2.0

    def factor(self, step: int) -> float:
        """On each group's own rate."""
        return min((step + 1) / min(60, self.steps / 4), 1, (self.steps - step) / (self.decay * self.steps))

    def optimizers(self, model: nn.Module) -> list[Optimizer]:
        """Muon for the hidden matrices, AdamW for the rest."""
        linear = [layer.weight for layer in model.modules() if isinstance(layer, nn.Linear)]
        matrices = [weight for weight in linear if min(weight.shape) >= 64]
        chosen = set(map(id, matrices))
        rest = [parameter for parameter in model.parameters() if id(parameter) not in chosen]
        adam = torch.optim.AdamW(rest, self.rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        if not matrices:
            return [adam]
        return [torch.optim.Muon(matrices, self.rate, self.weight_decay, adjust_lr_fn="match_rms_adamw"), adam]


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint that `fit` wrote."""
    if not path.is_file():
        raise InvalidInput(f"There is no checkpoint at {path}: run `vantage3d train` first.")
    checkpoint: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    if checkpoint["format_version"] > CHECKPOINT_FORMAT:
        raise InvalidInput(f"{path} has format {checkpoint['format_version']}; this release reads {CHECKPOINT_FORMAT}.")
    return checkpoint


def write_checkpoint(path: Path, checkpoint: Mapping[str, Any]) -> None:
    """Whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".draft{workers.rank()}")
    torch.save({"format_version": CHECKPOINT_FORMAT, **checkpoint}, draft)
    draft.replace(path)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it."""
    native = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def fit(
    model: nn.Module,
    losses: Callable[[int], Mapping[str, Tensor]],
    schedule: Schedule,
    path: Path,
    description: Mapping[str, Any],
) -> None:
    """Minimise the sum of `losses(step)` on `workers.device()`, from the checkpoint at `path` if there is one.

    `losses` must depend on the step and `workers.own_seed` alone, so that a resumed run equals an unbroken one.
    `description` is saved with the weights, and its `config` and what it `fine_tunes` must be the checkpoint's.
    """
    optimizers = schedule.optimizers(model.to(workers.device()))
    rates = [[group["lr"] for group in optimizer.param_groups] for optimizer in optimizers]
    start = _resume(model, optimizers, path, description) if path.exists() else 0
    workers.join(model.train())
    saved = time.monotonic()
    with _reporting(path, start, schedule.steps) as report:
        for step in range(start, schedule.steps):
            torch.manual_seed(workers.own_seed(schedule.seed) * 1_000_003 + step)
            parts = losses(step)
            model.zero_grad()
            torch.stack(list(parts.values())).sum().backward()  # type: ignore[no-untyped-call]
            workers.average_gradients(model)
            nn.utils.clip_grad_norm_(model.parameters(), schedule.gradient_limit, error_if_nonfinite=True, foreach=True)
            for optimizer, peaks in zip(optimizers, rates, strict=True):
                for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                    group["lr"] = peak * schedule.factor(step)
                optimizer.step()
            report(step + 1, parts)
            is_due = (step + 1) % _SAVE_EVERY == 0 and time.monotonic() - saved > _SAVE_AT_MOST_EVERY_S
            if workers.rank() == 0 and (is_due or step + 1 == schedule.steps):
                states = {"model": model.state_dict(), "optimizers": [each.state_dict() for each in optimizers]}
                progress = {"step": step + 1, "steps": schedule.steps, "seed": schedule.seed}
                write_checkpoint(path, {**description, **states, **progress})
                saved = time.monotonic()
    workers.wait_for_all()
    model.eval()


def _resume(model: nn.Module, optimizers: list[Optimizer], path: Path, description: Mapping[str, Any]) -> int:
    checkpoint = read_checkpoint(path)
    if any(checkpoint.get(key) != description.get(key) for key in ("config", "fine_tunes")):
        raise InvalidInput(f"{path} holds a run with another configuration: choose another --runs folder.")
    model.load_state_dict(checkpoint["model"])
    for optimizer, state in zip(optimizers, checkpoint["optimizers"], strict=True):
        optimizer.load_state_dict(state)
    return int(checkpoint["step"])


@contextmanager
def _reporting(path: Path, start: int, steps: int) -> Iterator[Callable[[int, Mapping[str, Tensor]], None]]:
    """What takes each step's losses: to a progress bar, to TensorBoard, and their recent means to the log."""
    if workers.rank():
        yield lambda done, parts: None
        return
    recent: dict[str, list[float]] = defaultdict(list)
    console, clock = Console(stderr=True), time.process_time()
    board = SummaryWriter(path.parent / "tensorboard" / path.stem, purge_step=start + 1)

    def report(done: int, parts: Mapping[str, Tensor]) -> None:
        for name, value in parts.items():
            recent[name].append(value.item())
            board.add_scalar(f"loss/{name}", recent[name][-1], done)
        progress.advance(task)
        if done % _SAVE_EVERY == 0 or done == steps:
            means = " ".join(f"{name} {sum(values) / len(values):.3f}" for name, values in recent.items())
            log.info("%s %d/%d (%.0f CPU s) %s", path.stem, done, steps, time.process_time() - clock, means)
            recent.clear()

    with board, Progress(console=console, disable=not console.is_terminal) as progress:
        task = progress.add_task(path.stem, total=steps, completed=start)
        yield report
