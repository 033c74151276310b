"""The optimisation loop: seeded, resumable, on one process or many."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from vantage3d.errors import InvalidInput
from vantage3d_training.engine import distributed
from vantage3d_training.engine.checkpoints import Checkpoint, RunInfo
from vantage3d_training.engine.recipes import Recipe
from vantage3d_training.engine.reporting import Reporter

_SAVE_EVERY = 50
_SAVE_AT_MOST_EVERY_S = 20
_STEP_SEED_STRIDE = 1_000_003


class Task(nn.Module):
    """A `network`, with whatever only its training needs."""

    def forward(self, batch: Any, step: int) -> Mapping[str, Tensor]:
        """The terms of the loss, unweighted, under the names of their weights in the recipe."""
        raise NotImplementedError

    def validate(self, batch: Any) -> Mapping[str, Tensor]:
        """Figures on a batch from the set-aside rooms, each with a value for each sample."""
        raise NotImplementedError


def mixed_precision() -> torch.autocast:
    """bfloat16 where the hardware has it."""
    device = distributed.device()
    is_native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if device.type == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)


def fit(
    task: Task,
    recipe: Recipe,
    batches_from: Callable[[int], Iterable[Any]],
    validation: Sequence[Any],
    path: Path,
    info: RunInfo,
) -> None:
    """Train, going on from the checkpoint at `path` if there is one.

    `batches_from(step)` gives the batches from that step on. Each must depend on its step and the process's seed alone,
    so that a resumed run equals an unbroken one.
    """
    schedule = recipe.schedule
    optimizers = schedule.optimizers(task.to(distributed.device()))
    groups = [(index, at) for index, each in enumerate(optimizers) for at in range(len(each.param_groups))]
    peak_rates = {(index, at): optimizers[index].param_groups[at]["lr"] for index, at in groups}
    start = _resume(task, optimizers, path, info) if path.exists() else 0
    model = distributed.replicated(task.train())
    saved = time.monotonic()
    with Reporter(path, start, schedule.steps) if distributed.rank() == 0 else nullcontext() as reporter:
        for step, batch in zip(range(start, schedule.steps), batches_from(start), strict=False):
            torch.manual_seed(distributed.own_seed(schedule.seed) * _STEP_SEED_STRIDE + step)
            terms = {name: getattr(recipe.losses, name) * term for name, term in model(batch, step).items()}
            task.zero_grad()
            torch.stack(list(terms.values())).sum().backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(task.parameters(), schedule.gradient_limit, error_if_nonfinite=True, foreach=True)
            for (index, at), peak in peak_rates.items():
                optimizers[index].param_groups[at]["lr"] = peak * schedule.factor(step)
            for optimizer in optimizers:
                optimizer.step()
            if reporter is None:
                continue
            done = step + 1
            is_last = done == schedule.steps
            reporter.losses(done, terms)
            if validation and (is_last or done % schedule.validate_every == 0):
                reporter.validation(done, _validate(task, validation))
            if is_last or (done % _SAVE_EVERY == 0 and time.monotonic() - saved > _SAVE_AT_MOST_EVERY_S):
                Checkpoint(info, done, task.state_dict(), [each.state_dict() for each in optimizers]).write(path)
                saved = time.monotonic()
    distributed.wait_for_all()
    task.eval()


def _resume(task: Task, optimizers: list[Optimizer], path: Path, info: RunInfo) -> int:
    checkpoint = Checkpoint.read(path)
    if not info.continues(checkpoint.info):
        raise InvalidInput(f"{path} holds a run with another configuration: choose another --runs folder.")
    task.load_state_dict(checkpoint.weights)
    for optimizer, state in zip(optimizers, checkpoint.optimizers, strict=False):
        optimizer.load_state_dict(state)
    return checkpoint.step


@torch.no_grad()
def _validate(task: Task, batches: Sequence[Any]) -> dict[str, float]:
    task.eval()
    values = defaultdict[str, list[Tensor]](list)
    for batch in batches:
        for name, figure in task.validate(batch).items():
            values[name].append(figure.float().flatten())
    task.train()
    return {name: torch.cat(figures).mean().item() for name, figures in values.items()}
