"""Training the two compact grounders: from nothing, or from a trained network to `start` with."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from vantage3d_training import workers
from vantage3d_training.fitting import Schedule, fit, mixed_precision
from vantage3d_training.grounding.losses import Truth, ViewReferLoss, VppNetLoss
from vantage3d_training.grounding.stream import Mix, Stream
from vantage3d_training.grounding.turning import QuarterTurns
from vantage3d_training.models.reader import Batch
from vantage3d_training.models.viewrefer import ViewRefer, ViewReferConfig
from vantage3d_training.models.vppnet import VppNet, VppNetConfig

_WHOLE_ROOMS_FROM = 0.92
_WHOLE_ROOMS = (20, 40)
_MORE_REAL_FROM = 0.38
"""Generated sentences are soon learned, so people's take some of their share."""
_PRETRAINING = 0.023
_CURRICULUM = (0.009, 0.185)
"""The shares of the steps at which unmentioned objects begin to come back, and by which all have."""
_AUGMENT_EVERY = 20
_TRUE_HEADING_SHARE = 0.7


def train_viewrefer(
    config: ViewReferConfig,
    stream: Stream,
    schedule: Schedule,
    path: Path,
    description: Mapping[str, Any],
    start: ViewRefer | None = None,
) -> None:
    torch.manual_seed(schedule.seed)
    network, criterion = start or ViewRefer(config), ViewReferLoss(config.width, len(stream.corpus.classes))

    def mix_at(step: int) -> Mix:
        # The dictionary's four texts cost half as much again as one and teach little more, so most steps do without.
        done = step / schedule.steps
        share = 1 if stream.corpus.expansions else 0.5 if done >= _WHOLE_ROOMS_FROM else 0.04
        return replace(_mix(done), expanded_share=share * config.expanded_texts)

    def losses(step: int) -> Mapping[str, Tensor]:
        batch, truth = _tensors(stream, step, mix_at)
        with mixed_precision(batch.boxes.device):
            output = network(batch, one_view=step < _WHOLE_ROOMS_FROM * schedule.steps and not truth.needs_views.any())
        return dict(criterion(batch, output, truth))

    model = nn.ModuleDict({"network": network, "criterion": criterion})
    fit(model, losses, schedule, path, {**description, "config": asdict(config)})


def train_vppnet(
    config: VppNetConfig,
    stream: Stream,
    schedule: Schedule,
    path: Path,
    description: Mapping[str, Any],
    start: VppNet | None = None,
) -> None:
    torch.manual_seed(schedule.seed)
    network = start or VppNet(config)
    criterion = VppNetLoss(
        config.width,
        len(stream.corpus.classes),
        stream.corpus.instances,
        viewpoint=config.viewpoint_prediction,
        uniform=config.uniform_representation,
    )

    def mix_at(step: int) -> Mix:
        done, (begin, end) = step / schedule.steps, _CURRICULUM
        drop = min(1, max(0, (end - done) / (end - begin))) if config.curriculum and start is None else 0
        mix = replace(_mix(done), viewpoints=4 if done < _MORE_REAL_FROM else 2, drop_unmentioned=drop)
        if config.synthetic_pretraining and start is None and done < _PRETRAINING:
            return replace(mix, nr3d=0, sr3d=0, scanrefer=0, generated=4, sparse_maps=0)
        return mix

    def run(batch: Batch, truth: Truth) -> tuple[dict[str, Tensor], Tensor]:
        with mixed_precision(batch.boxes.device):
            encoding = network.encode(batch)
            predicted = network.hypotheses(encoding)[0][:, :1]
            # The decoder learns what "left" means from true headings, and how far to trust one from predicted ones.
            true = network.headings[torch.multinomial(truth.headings.square() + 1e-12, 1)]
            taught = (truth.headings.sum(dim=-1, keepdim=True) > 0.5) & (torch.rand_like(true) < _TRUE_HEADING_SHARE)
            output = network.decode(batch, encoding, torch.where(taught, true, predicted), torch.zeros_like(true))
        return criterion(batch, output, truth), predicted[:, 0]

    def losses(step: int) -> Mapping[str, Tensor]:
        batch, truth = _tensors(stream, step, mix_at)
        batch, truth = turned(batch, truth, torch.randint(4, (len(batch.boxes),)))
        parts, predicted = run(batch, truth)
        if config.viewpoint_augmentation and step % _AUGMENT_EVERY == 0:
            again, _ = run(*turned(batch, truth, -(predicted / (math.pi / 2)).round().long()))
            return {name: (value + again[name]) / 2 for name, value in parts.items()}
        return parts

    model = nn.ModuleDict({"network": network, "criterion": criterion})
    fit(model, losses, schedule, path, {**description, "config": asdict(config)})


def _mix(done: float) -> Mix:
    mix = Mix() if done < _MORE_REAL_FROM else Mix(nr3d=54, sr3d=9, scanrefer=1.5, generated=32, viewpoints=1)
    return mix if done < _WHOLE_ROOMS_FROM else replace(mix, most_objects=_WHOLE_ROOMS)


def turned(batch: Batch, truth: Truth, quarters: Tensor) -> tuple[Batch, Truth]:
    turn = QuarterTurns(quarters)
    return (
        batch._replace(boxes=turn.boxes(batch.boxes), reach=turn.reach(batch.reach), pose=turn.pose(batch.pose)),
        truth._replace(
            headings=turn.headings(truth.headings),
            cells=turn.cells(truth.cells),
            fronts=turn.vectors(truth.fronts),
            true_box=turn.boxes(truth.true_box),
        ),
    )


def _tensors(stream: Stream, step: int, mix_at: Callable[[int], Mix]) -> tuple[Batch, Truth]:
    inputs, targets = (
        {name: torch.from_numpy(array).to(workers.device()) for name, array in part.items()}
        for part in stream.batch(step, mix_at)
    )
    return Batch(**inputs), Truth(**targets)
