"""Train the room prior. The service reads its weights from `scene/orientation/room_prior.npz`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.progress import track
from torch import nn

from vantage3d.clouds import Cloud
from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats
from vantage3d.scene.orientation.prior import HEIGHT_STEP, HEIGHTS, RoomPrior
from vantage3d.scene.orientation.profile import SIDES, Profile
from vantage3d.scene.orientation.stance import Sizes, find_up
from vantage3d.scene.orientation.standing import Standing
from vantage3d.scene.orientation.survey import Survey
from vantage3d_training.data.folders import training_scans
from vantage3d_training.data.real_scans import ScanFile, real_scans
from vantage3d_training.models.room_prior.rooms import box_room, surveyed, variants
from vantage3d_training.synthesis.sensors.rescanning import SensorAugmentation, rescanned

UP = 4
"""The side whose up is +z."""
_SENSORS = SensorAugmentation(phone=0.15, lumpy=0, holed=0, any_angle=0, stretch=0.03, sparse=0.5, no_color=0.4)
_VIEWS_OF_A_REAL_SCAN = 4
_BOX_ROOM_EVERY = 5
_MOST_GENERATED = 1300
_HELD_OUT_EVERY = 12
_EDITIONS = 2
_REAL_SHARE = 0.15
_MEMBERS, _WIDTH, _STEPS, _BATCH = 3, 96, 11_000, 16
_RIGHT_SIDE, _WRONG_SIDE = 24, 8
"""Heights that a sample tries on the right side, and on each of three others."""
_NONE_RIGHT = 0.15
"""The share of samples that are offered no right answer. They teach what is like no room."""


@dataclass(frozen=True)
class Room:
    survey: Survey
    is_real: bool
    is_held_out: bool


def train_room_prior(data: Path, generated: Path, to: Path, fold: int) -> list[dict[str, Any]]:
    """Write the weights, and return how they do on each kind of held-out room."""
    rng = np.random.default_rng(0)
    rooms = list(_rooms(rng, data, generated, fold))
    prior = fit(rng, [room for room in rooms if not room.is_held_out])
    prior.write(to)
    return figures(rng, prior, [room for room in rooms if room.is_held_out])


def fit(rng: np.random.Generator, rooms: Sequence[Room]) -> RoomPrior:
    """By a softmax over sides and heights, beside a fixed logit for none of them."""
    surveys = [room.survey for room in rooms]
    samples, weights = [], []
    for room in rooms:
        for _, variant in chain(*(variants(rng, room.survey, surveys) for _ in range(_EDITIONS))):
            stood = Standing.of(variant)
            samples.append((stood.headroom, [Profile.of(stood.turned(side)) for side in SIDES]))
            weights.append(room.is_real)
    is_real = np.array(weights)
    shares = np.where(is_real, _REAL_SHARE / max(is_real.sum(), 1), (1 - _REAL_SHARE) / max((~is_real).sum(), 1))
    torch.manual_seed(0)
    inputs = samples[0][1][UP].features(HEIGHTS[:1]).shape[1]
    members = nn.ModuleList(_perceptron(inputs) for _ in range(_MEMBERS))
    optimizer = torch.optim.AdamW(members.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=_STEPS, pct_start=0.1)
    for _ in track(range(_STEPS), "Training"):
        drawn = [_choices(rng, *samples[at]) for at in rng.choice(len(samples), _BATCH, p=shares / shares.sum())]
        features, offsets, targets = (torch.from_numpy(np.stack(each)).float() for each in zip(*drawn, strict=True))
        features = features + 0.04 * torch.randn(_BATCH, 1, inputs)
        logits = torch.stack([member(features)[..., 0] for member in members]) + offsets
        loss = -(nn.functional.pad(logits, (0, 1)).log_softmax(-1) * targets).sum() / _BATCH
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
    by_depth = zip(
        *([layer for layer in member.modules() if isinstance(layer, nn.Linear)] for member in members), strict=True
    )
    return RoomPrior(
        [
            (np.stack([each.weight.detach().T for each in own]), np.stack([each.bias.detach()[None] for each in own]))
            for own in by_depth
        ]
    )


def figures(rng: np.random.Generator, prior: RoomPrior, rooms: Sequence[Room]) -> list[dict[str, Any]]:
    """Up is tried in a pose that favours no side; the scale in metres, and at a random scale from 0.2 to 5."""
    tallies = defaultdict[tuple[bool, str], Counter[str]](Counter)
    askew = np.linalg.qr(np.array([[1.0, 1, 1], [1, -1, 0], [1, 1, -2]]).T)[0]
    for room in rooms:
        for kind, variant in variants(rng, room.survey, [each.survey for each in rooms]):
            tally = tallies[room.is_real, kind]
            tally["rooms"] += 1
            with suppress(InvalidInput):
                up = find_up(Standing.of(variant), askew, prior, None, None)
                tally["up right" if up @ askew[2] > 0.9 else "up wrong"] += 1
            with suppress(InvalidInput):
                tally["metres kept"] += Sizes.of(Standing.of(variant), prior).scale()[0] == 1
            factor = 5 ** rng.uniform(-1, 1)
            scaled = Survey(**vars(variant) | {"points": variant.points * factor, "areas": variant.areas * factor**2})
            with suppress(InvalidInput):
                error = Sizes.of(Standing.of(scaled), prior).scale()[0] * factor
                tally["scale within a quarter" if 0.8 <= error <= 1.25 else "scale wrong"] += 1
    return [{"real": is_real, "kind": kind, **tally} for (is_real, kind), tally in sorted(tallies.items())]


def _perceptron(inputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1)
    )


def _choices(rng: np.random.Generator, height: float, profiles: Sequence[Profile]) -> tuple[Floats, Floats, Floats]:
    """Some sides and heights: their features, the log of how many each stands for, and the target with "none" last."""
    lowest, span = np.log(HEIGHTS[0]), np.log(HEIGHTS[-1] / HEIGHTS[0])
    # They lie closest round the truth, and each stands for the stretch that it is in.
    edges = np.sinh(np.linspace(-1, 1, _RIGHT_SIDE + 1) * 3) / np.sinh(3) * span / 2 + rng.uniform(-0.02, 0.02)
    errors = rng.uniform(edges[:-1], edges[1:])
    right = np.log(height) + errors
    features = [profiles[UP].features(np.exp(right))]
    offsets = [np.log(np.diff(edges) / HEIGHT_STEP) - 30 * (np.abs(right - lowest - span / 2) > span / 2)]
    for side, counts_for in (UP + 1, 1), *((side, 2) for side in rng.choice(UP, 2, replace=False)):
        heights = np.exp(lowest + span * (np.arange(_WRONG_SIDE) + rng.random()) / _WRONG_SIDE)
        features.append(profiles[side].features(heights))
        offsets.append(np.full(_WRONG_SIDE, np.log(counts_for * span / _WRONG_SIDE / HEIGHT_STEP)))
    targets = np.zeros(_RIGHT_SIDE + 3 * _WRONG_SIDE + 1)
    if rng.random() < _NONE_RIGHT or not HEIGHTS[1] < height < HEIGHTS[-2]:
        offsets[0] -= 30 * (np.abs(errors) < 0.25)
        targets[-1] = 1
    else:
        targets[:_RIGHT_SIDE] = np.exp(-0.5 * (errors / 0.03) ** 2) * np.diff(edges)
    return np.concatenate(features), np.concatenate(offsets), targets / targets.sum()


def _rooms(rng: np.random.Generator, data: Path, generated: Path, fold: int) -> Iterator[Room]:
    def seen(source: ScanFile, views: int) -> list[Cloud]:
        scan = source.read()
        return [rescanned(scan, _SENSORS.any_sensor(rng), _SENSORS, rng).cloud for _ in range(views)]

    real = [scan for scan in real_scans(data) if scan.is_room]
    made = [ScanFile(*scan) for scan in training_scans(generated)[:_MOST_GENERATED]]
    for number, source in enumerate(track([*real, *made], "Surveying")):
        is_real = number < len(real)
        clouds = seen(source, _VIEWS_OF_A_REAL_SCAN if is_real and not source.is_partly_labelled else 1)
        if not is_real and number % _BOX_ROOM_EVERY == 0:
            clouds.append(box_room(rng, source.rows))
        for cloud in clouds:
            with suppress(InvalidInput):  # a depth frame may show next to nothing
                yield Room(
                    surveyed(cloud), is_real, source.is_held_out(fold) if is_real else number % _HELD_OUT_EVERY == 0
                )
