"""Training the labeller, and running its checkpoints for the grounders' samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from vantage3d.scene.labeller import Labeller
from vantage3d_training.data.tables import LabelledScan
from vantage3d_training.engine import loop
from vantage3d_training.engine.checkpoints import Checkpoint, Provenance, RunInfo
from vantage3d_training.engine.recipes import as_json
from vantage3d_training.models.labeller.export import LABELLER
from vantage3d_training.models.labeller.network import LabellerConfig, LabellerNetwork
from vantage3d_training.models.labeller.recipe import LabellerRecipe
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.detection_noise import DetectionNoise
from vantage3d_training.samples.labels import LabelSamples
from vantage3d_training.samples.loader import load_batches
from vantage3d_training.samples.perception import FOLDS, fold_of

_VALIDATION_BATCHES = 8


class LabellerTask(loop.Task):
    def __init__(self, config: LabellerConfig) -> None:
        super().__init__()
        self.network = LabellerNetwork(config)

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        return {"label": functional.cross_entropy(*self._logits_and_classes(batch))}

    def validate(self, batch: Batch) -> dict[str, Tensor]:
        logits, classes = self._logits_and_classes(batch)
        nll = functional.cross_entropy(logits, classes, reduction="none")
        return {"accuracy": logits.argmax(dim=-1) == classes, "nll": nll}

    def _logits_and_classes(self, batch: Batch) -> tuple[Tensor, Tensor]:
        inputs, targets = batch.tensors()
        with loop.mixed_precision():
            logits = self.network(inputs)
        return logits.float()[inputs.object_mask], targets.classes[inputs.object_mask]


def train_labellers(
    recipe: LabellerRecipe,
    scans: Sequence[LabelledScan],
    set_aside: Sequence[LabelledScan],
    runs: Path,
    provenance: Provenance,
    workers: int | None = None,
) -> None:
    """The labeller that ships, and one without each fold of the rooms.

    A labeller is too sure of the rooms that it learned from. The grounders must meet the mistakes that it makes on new
    ones, so their training rooms are labelled by the one that did not see them.
    """
    config = LabellerConfig(tuple(sorted({name for scan in scans for name in scan.names})))
    noise = DetectionNoise(scans, recipe.samples.noise)

    def train(own: LabellerRecipe, seen: Sequence[LabelledScan], path: Path) -> None:
        schedule = own.schedule
        torch.manual_seed(schedule.seed)
        samples = LabelSamples(own.samples, schedule, seen, noise, config.vocabulary)
        unseen = LabelSamples(own.samples, schedule, set_aside, noise, config.vocabulary)
        validation = [unseen.draw(number)[0] for number in range(_VALIDATION_BATCHES if set_aside else 0)]
        info = RunInfo(
            architecture="labeller",
            provenance=provenance,
            seed=schedule.seed,
            config=as_json({"network": config}),
            recipe=as_json(own),
        )
        loop.fit(
            LabellerTask(config), own, partial(load_batches, samples, schedule.steps, workers), validation, path, info
        )

    fold_steps = max(1, round(recipe.schedule.steps * recipe.fold_steps))
    shorter = replace(recipe, schedule=replace(recipe.schedule, steps=fold_steps))
    for fold, path in enumerate(fold_paths(runs)):
        train(shorter, [scan for scan in scans if fold_of(scan) != fold] or scans, path)
    train(recipe, scans, runs / LABELLER.checkpoint)


def fold_labellers(runs: Path) -> list[Labeller]:
    """For each fold of the rooms, the labeller that did not see it; none where `runs` has not trained them."""
    paths = fold_paths(runs)
    return list(map(load_labeller, paths)) if all(path.exists() for path in paths) else []


def load_labeller(path: Path) -> Labeller:
    """Serving's labeller, on a checkpoint."""
    checkpoint = Checkpoint.read(path)
    network = LABELLER.from_checkpoint(checkpoint)

    @torch.no_grad()
    def run(inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        outputs = LABELLER.run(network, {name: torch.from_numpy(array) for name, array in inputs.items()})
        return {name: tensor.numpy() for name, tensor in outputs.items()}

    return Labeller(run, checkpoint.info.config["network"]["vocabulary"])


def fold_paths(runs: Path) -> list[Path]:
    return [runs / f"labeller-fold{fold}.pt" for fold in range(FOLDS)]
