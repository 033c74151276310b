"""Train the detector on real and generated scans."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from vantage3d.errors import InvalidInput
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.data.folders import RESEARCH_LICENCE, licence_of, training_scans
from vantage3d_training.data.real_scans import ScanFile, real_scans
from vantage3d_training.data.workers import each_of, forked
from vantage3d_training.engine import distributed, loop
from vantage3d_training.engine.checkpoints import Checkpoint, Provenance, RunInfo
from vantage3d_training.engine.recipes import as_json
from vantage3d_training.models.detector.grouping import grouped
from vantage3d_training.models.detector.loss import Grouper, detector_losses
from vantage3d_training.models.detector.network import DetectorConfig, DetectorNetworks, config_of
from vantage3d_training.models.detector.recipe import DetectorRecipe
from vantage3d_training.samples.loader import load_batches, worker_count
from vantage3d_training.samples.patch_batches import PatchBatch, PatchSamples
from vantage3d_training.samples.patches import Example, cached_examples

CHECKPOINT = "detector.pt"

_VALIDATION_SCANS = 8


class DetectorTask(loop.Task):
    def __init__(self, recipe: DetectorRecipe, config: DetectorConfig, group: Grouper) -> None:
        super().__init__()
        self.network = DetectorNetworks(config)
        self._recipe = recipe
        self._group = group

    def forward(self, batch: PatchBatch, step: int) -> dict[str, Tensor]:
        seed = distributed.own_seed(self._recipe.schedule.seed), step, 1
        with loop.mixed_precision():
            return detector_losses(self.network, batch, self._recipe, self._group, seed)

    def validate(self, batch: PatchBatch) -> dict[str, Tensor]:
        return self.forward(batch, 0)


def train_detector(
    recipe: DetectorRecipe,
    data: Path | None,
    rooms: Sequence[Path],
    runs: Path,
    *,
    options: str = "",
    cache: Path | None = None,
    workers: int | None = None,
) -> None:
    """Train on the scans of `data` and the generated `rooms`. They are turned into patches once, and kept in `cache`.

    `options` are those of the command that set the recipe.
    """

    def examples(scans: Sequence[ScanFile], variants: int, kind: str) -> list[Example]:
        read = partial(cached_examples, variants=variants, recipe=sampling, cache=cache or runs / "patches")
        each = track(each_of(read, scans, processes), f"Reading {kind} scans", total=len(scans), disable=not scans)
        return list(chain.from_iterable(each))

    sampling, processes = recipe.samples, worker_count(workers)
    all_scans = [scan for scan in (real_scans(data) if data else []) if scan.is_room]
    scans = [scan for scan in all_scans if not scan.is_held_out(recipe.fold)]
    whole = [scan for scan in scans if not scan.is_partly_labelled]
    variants = int(np.clip(sampling.real_examples // max(len(whole), 1), 1, sampling.most_variants))
    real = examples(whole, variants, "real")
    partly = [scan for scan in scans if scan.is_partly_labelled]
    real += examples(partly, sampling.partly_labelled_variants, "partly labelled")
    made = [ScanFile(*scan) for folder in rooms for scan in training_scans(folder)]
    generated = examples(made, sampling.generated_variants, "generated")
    if not real and not generated:
        raise InvalidInput("There is no scan to train on: none has both a table and points in scans/train/.")
    set_aside = examples([scan for scan in all_scans if scan.is_held_out(0)][:_VALIDATION_SCANS], 1, "set-aside")
    config = _begun(runs / CHECKPOINT) or replace(recipe.network, labels=_vocabulary(recipe, real, generated))
    licences = {licence_of(folder) for folder in (data, *rooms) if folder}
    folders = " --data DATA" * bool(data) + "".join(f" --rooms {shlex.quote(folder.name)}" for folder in rooms)
    info = RunInfo(
        architecture="detector",
        provenance=Provenance(
            command=f"vantage3d train detector{folders} {options}".strip(),
            data=f"{len(scans)} real scans and {len(made)} generated rooms",
            licence=RESEARCH_LICENCE if RESEARCH_LICENCE in licences else ", ".join(sorted(licences)),
        ),
        seed=recipe.schedule.seed,
        config=as_json({"network": config}),
        recipe=as_json(recipe),
        calibration_data=str(data) if data else None,
    )
    torch.manual_seed(recipe.schedule.seed)
    samples = PatchSamples(sampling, recipe.schedule, config.labels, real, generated)
    validation = [samples.batch([room]) for room in set_aside]
    batches = partial(load_batches, samples, recipe.schedule.steps, workers)
    with forked(grouped, processes) as group:
        loop.fit(DetectorTask(recipe, config, group), recipe, batches, validation, runs / CHECKPOINT, info)


def _begun(path: Path) -> DetectorConfig | None:
    """The network of a run that has begun. It goes on with that, whatever the defaults are by now."""
    return config_of(Checkpoint.read(path).info.config) if path.exists() else None


def _vocabulary(recipe: DetectorRecipe, real: Sequence[Example], generated: Sequence[Example]) -> tuple[str, ...]:
    """The structure's labels, then the commonest others."""
    counts: Counter[str] = Counter()
    for examples, weight in ((real, 1), (generated, recipe.samples.most_variants)):  # variants repeat a scan's objects
        own = Counter(chain.from_iterable(example.names.tolist() for example in examples))
        counts.update({name: weight * count for name, count in own.items()})
    names = [name for name, _ in counts.most_common() if name and name not in STRUCTURE]
    return STRUCTURE + tuple(names[: recipe.most_labels])
