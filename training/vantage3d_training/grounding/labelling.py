"""Training the labeller, and using it to make the sightings that the grounders learn from."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from vantage3d.runtime.naming import Labeller, LabellerInputs
from vantage3d.runtime.question import pad, stack_fields
from vantage3d.scene.detection.proposals import STRUCTURE
from vantage3d_training import workers
from vantage3d_training.data.augmentation import jittered, mirrored_table, without_color
from vantage3d_training.data.mistakes import Mistakes, Sighting
from vantage3d_training.data.tables import LabelledScan, room_of
from vantage3d_training.fitting import Schedule, fit, mixed_precision, read_checkpoint
from vantage3d_training.models.labeller import LabellerConfig, LabellerNetwork

FOLDS = 2
_ROOMS_IN_A_BATCH = 16


def fold_of(scan: LabelledScan) -> int:
    return zlib.adler32(room_of(scan.scan_id).encode()) % FOLDS


def train_labellers(
    scans: Sequence[LabelledScan], runs: Path, schedule: Schedule, description: Mapping[str, str]
) -> None:
    """The labeller that ships, and one without each fold of the rooms.

    A labeller is too sure of the rooms that it learned from. The grounders must meet the mistakes that it makes on new
    ones, so their training rooms are labelled by the one that did not see them.
    """
    config = LabellerConfig(tuple(sorted({name for scan in scans for name in scan.names})))
    half = replace(schedule, steps=max(1, schedule.steps // 3))
    for fold in range(FOLDS):
        seen = [scan for scan in scans if fold_of(scan) != fold] or list(scans)
        _train(config, seen, Mistakes(scans), runs / f"labeller-fold{fold}.pt", half, description)
    _train(config, scans, Mistakes(scans), runs / "labeller.pt", schedule, description)


def fold_labellers(runs: Path) -> list[Labeller]:
    """For each fold of the rooms, the runtime's labeller on the checkpoint that did not see it."""
    return [_load_labeller(runs / f"labeller-fold{fold}.pt") for fold in range(FOLDS)]


def _load_labeller(path: Path) -> Labeller:
    checkpoint = read_checkpoint(path)
    config = LabellerConfig(**checkpoint["config"])
    network = LabellerNetwork(config).eval()
    network.load_state_dict(checkpoint["model"])

    @torch.no_grad()
    def run(inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        logits = network(**{name: torch.from_numpy(array) for name, array in inputs.items()})
        return {"chances": logits.softmax(dim=-1).numpy()}

    return Labeller(run, config.vocabulary)


def _train(
    config: LabellerConfig,
    scans: Sequence[LabelledScan],
    mistakes: Mistakes,
    path: Path,
    schedule: Schedule,
    description: Mapping[str, str],
) -> None:
    torch.manual_seed(schedule.seed)
    network = LabellerNetwork(config)
    numbers = {name: number for number, name in enumerate(config.vocabulary, start=1)}
    by_size = sorted(scans, key=lambda scan: len(scan.names))
    window = max(1, len(by_size) // 5)

    def losses(step: int) -> dict[str, Tensor]:
        rng = np.random.default_rng([workers.own_seed(schedule.seed), step])
        picks = rng.integers(len(by_size)) + rng.integers(-window // 2, window // 2 + 1, _ROOMS_IN_A_BATCH)
        rooms = [by_size[min(abs(pick), 2 * len(by_size) - 1 - abs(pick))] for pick in picks]
        sightings = [_draw(scan, mistakes, rng) for scan in rooms]
        inputs = stack_fields([LabellerInputs.of(sighting.table, numbers) for sighting in sightings])
        classes = [
            np.array([numbers[scan.names[row]] if row >= 0 else 0 for row in sighting.sources]) + 1
            for scan, sighting in zip(rooms, sightings, strict=True)
        ]
        with mixed_precision(workers.device()):
            logits = network(**{name: torch.from_numpy(array).to(workers.device()) for name, array in inputs.items()})
        targets = torch.from_numpy(pad(classes)).to(logits.device).flatten() - 1
        return {"label": functional.cross_entropy(logits.float().flatten(0, 1), targets, ignore_index=-1)}

    fit(network, losses, schedule, path, {**description, "config": asdict(config)})


def _draw(scan: LabelledScan, mistakes: Mistakes, rng: np.random.Generator) -> Sighting:
    kind = rng.random()
    if kind < 0.55:
        sighting = mistakes.classified(scan, rng)
    elif kind < 0.78:
        sighting = mistakes.unlabelled(scan, rng)
    else:
        sighting = mistakes.detected(scan, rng, roughness=rng.random() ** 2)
    if rng.random() < 0.2:
        furniture = np.array([row < 0 or scan.names[row] not in STRUCTURE for row in sighting.sources])
        kept = furniture & (rng.random(len(furniture)) < rng.uniform(0.2, 1.5))
    else:
        kept = rng.random(len(sighting.sources)) < 0.85
    sighting = sighting.take(np.flatnonzero(kept)) if kept.any() else sighting
    table = jittered(sighting.table, rng, strength=3)
    table = mirrored_table(table) if rng.random() < 0.5 else table
    return replace(sighting, table=without_color(table) if rng.random() < 0.15 else table)
