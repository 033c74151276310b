"""Training the two grounders."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from vantage3d.runtime.floor import GRID, HEADINGS
from vantage3d_training.fitting import Schedule, fit, mixed_precision
from vantage3d_training.grounding.losses import Truth, ViewReferLoss, VppNetLoss
from vantage3d_training.grounding.stream import Mix, Stream
from vantage3d_training.models.reader import Batch
from vantage3d_training.models.viewrefer import ViewRefer, ViewReferConfig
from vantage3d_training.models.vppnet import VppNet, VppNetConfig

_WHOLE_ROOMS_FROM = 0.92
_WHOLE_ROOMS = (20, 40)
_PRETRAINING = 0.025
_CURRICULUM = (0.01, 0.2)
"""The shares of the steps at which unmentioned objects begin to come back, and by which all have."""
_AUGMENT_EVERY = 20
_TRUE_HEADING_SHARE = 0.7


def train_viewrefer(
    config: ViewReferConfig, stream: Stream, schedule: Schedule, path: Path, description: Mapping[str, str]
) -> None:
    torch.manual_seed(schedule.seed)
    network, criterion = ViewRefer(config), ViewReferLoss(config.width, len(stream.maker.classes))

    def mix_at(step: int) -> Mix:
        # Four texts cost half as much again as one and teach little more, so most steps read the utterance alone.
        late = step >= _WHOLE_ROOMS_FROM * schedule.steps
        mix = Mix(expanded_share=(0.5 if late else 0.04) * config.expanded_texts)
        return replace(mix, most_objects=_WHOLE_ROOMS) if late else mix

    def losses(step: int) -> Mapping[str, Tensor]:
        batch, truth = _tensors(stream, step, mix_at)
        with mixed_precision(batch.boxes.device):
            output = network(batch, one_view=step < _WHOLE_ROOMS_FROM * schedule.steps and not truth.needs_views.any())
        return dict(criterion(batch, output, truth))

    model = nn.ModuleDict({"network": network, "criterion": criterion})
    fit(model, losses, schedule, path, {**description, "config": asdict(config)})


def train_vppnet(
    config: VppNetConfig, stream: Stream, schedule: Schedule, path: Path, description: Mapping[str, str]
) -> None:
    torch.manual_seed(schedule.seed)
    network = VppNet(config)
    criterion = VppNetLoss(
        config.width,
        len(stream.maker.classes),
        stream.maker.instances,
        viewpoint=config.viewpoint_prediction,
        uniform=config.uniform_representation,
    )

    def mix_at(step: int) -> Mix:
        done, (start, end) = step / schedule.steps, _CURRICULUM
        mix = Mix(viewpoints=4, drop_unmentioned=config.curriculum * min(1, max(0, (end - done) / (end - start))))
        if config.synthetic_pretraining and done < _PRETRAINING:
            return replace(mix, nr3d=0, sr3d=0, scanrefer=0, generated=4, sparse_maps=0)
        return replace(mix, most_objects=_WHOLE_ROOMS) if done >= _WHOLE_ROOMS_FROM else mix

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


def turned(batch: Batch, truth: Truth, quarters: Tensor) -> tuple[Batch, Truth]:
    """Each room and its supervision turned counter-clockwise by its number of quarter turns, which keeps walls on axes."""
    rows = torch.arange(len(quarters))

    def each(turn_once: Callable[[Tensor], Tensor], values: Tensor) -> Tensor:
        versions = [values]
        for _ in range(3):
            versions.append(turn_once(versions[-1]))
        return torch.stack(versions)[quarters % 4, rows]

    def vectors(values: Tensor) -> Tensor:
        return torch.cat([-values[..., 1:2], values[..., :1], values[..., 2:]], dim=-1)

    def boxes(values: Tensor) -> Tensor:
        return vectors(values)[..., [0, 1, 2, 4, 3, 5]]

    def pose(values: Tensor) -> Tensor:
        return vectors(values) + values[:, 3:] * torch.tensor([0, 0, math.pi / 2, 0])

    return batch._replace(
        boxes=each(boxes, batch.boxes),
        reach=each(lambda reach: reach.flip(-1), batch.reach),
        pose=each(pose, batch.pose),
    ), truth._replace(
        headings=each(lambda shares: shares.roll(len(HEADINGS) // 4, dims=-1), truth.headings),
        cells=each(lambda shares: shares.unflatten(-1, (GRID, GRID)).rot90(1, (1, 2)).flatten(1), truth.cells),
        fronts=each(vectors, truth.fronts),
        true_box=each(boxes, truth.true_box),
    )


def _tensors(stream: Stream, step: int, mix_at: Callable[[int], Mix]) -> tuple[Batch, Truth]:
    inputs, targets = (
        {name: torch.from_numpy(array) for name, array in part.items()} for part in stream.batch(step, mix_at)
    )
    return Batch(**inputs), Truth(**targets)
