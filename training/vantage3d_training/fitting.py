"""The optimisation loop: seeded, resumable, with progress."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn

from vantage3d.errors import InvalidInput

CHECKPOINT_FORMAT = 1
_SAVE_EVERY = 50

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    """The rate warms up, holds, and falls to zero over the last `decay` of the steps."""

    steps: int
    rate: float = 3e-3
    weight_decay: float = 0.1
    decay: float = 0.6
    seed: int = 0

    def factor(self, step: int) -> float:
        return min((step + 1) / min(60, self.steps), 1, (self.steps - step) / (self.decay * self.steps))


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint that `fit` wrote."""
    if not path.is_file():
        raise InvalidInput(f"There is no checkpoint at {path}: run `vantage3d train` first.")
    checkpoint: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    if checkpoint["format_version"] > CHECKPOINT_FORMAT:
        raise InvalidInput(f"{path} has format {checkpoint['format_version']}; this release reads {CHECKPOINT_FORMAT}.")
    return checkpoint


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
    """Minimise the sum of `losses(step)`, from the checkpoint at `path` if there is one.

    `losses` must depend on the step alone, so that a resumed run equals an unbroken one. `description` is saved with
    the weights, and its `config` must be that of the checkpoint.
    """
    optimizers = _optimizers(model, schedule)
    start = 0
    if path.exists():
        checkpoint = read_checkpoint(path)
        if checkpoint["config"] != description["config"]:
            raise InvalidInput(f"{path} holds a run with another configuration: choose another --runs folder.")
        model.load_state_dict(checkpoint["model"])
        for optimizer, state in zip(optimizers, checkpoint["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        start = checkpoint["step"]

    model.train()
    recent: dict[str, list[float]] = defaultdict(list)
    console, clock = Console(stderr=True), time.process_time()
    with Progress(console=console, disable=not console.is_terminal) as progress:
        task = progress.add_task(path.stem, total=schedule.steps, completed=start)
        for step in range(start, schedule.steps):
            torch.manual_seed(schedule.seed * 1_000_003 + step)
            parts = losses(step)
            model.zero_grad()
            torch.stack(list(parts.values())).sum().backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(model.parameters(), 2.0, error_if_nonfinite=True, foreach=True)
            for optimizer in optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = schedule.rate * schedule.factor(step)
                optimizer.step()
            for name, value in parts.items():
                recent[name].append(value.item())
            progress.advance(task)
            if (step + 1) % _SAVE_EVERY == 0 or step + 1 == schedule.steps:
                states = {"model": model.state_dict(), "optimizers": [each.state_dict() for each in optimizers]}
                _save(path, {**description, **states, "step": step + 1, "steps": schedule.steps, "seed": schedule.seed})
                means = " ".join(f"{name} {sum(values) / len(values):.3f}" for name, values in recent.items())
                log.info(
                    "%s %d/%d (%.0f CPU s) %s", path.stem, step + 1, schedule.steps, time.process_time() - clock, means
                )
                recent.clear()
    model.eval()


def _optimizers(model: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, AdamW for the rest."""
    linear = [layer.weight for layer in model.modules() if isinstance(layer, nn.Linear)]
    matrices = [weight for weight in linear if min(weight.shape) >= 64]
    chosen = set(map(id, matrices))
    rest = [parameter for parameter in model.parameters() if id(parameter) not in chosen]
    return [
        torch.optim.Muon(matrices, schedule.rate, schedule.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, schedule.rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def _save(path: Path, checkpoint: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    torch.save({"format_version": CHECKPOINT_FORMAT, **checkpoint}, draft)
    draft.replace(path)
