"""Training the decider, on what the other stages make of rooms and wording that they have not learned."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vantage3d.grounding.decider import UNLISTED_FILE, Thresholds
from vantage3d.grounding.model import GroundingModel
from vantage3d.grounding.status import UNSURE
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.engine import distributed, loop
from vantage3d_training.engine.checkpoints import Checkpoint, Provenance, RunInfo
from vantage3d_training.engine.recipes import as_json
from vantage3d_training.models.decider.export import DECIDER, probabilities
from vantage3d_training.models.decider.network import DeciderNetwork
from vantage3d_training.models.decider.recipe import DeciderRecipe
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.evidence import EvidenceSamples, Trial
from vantage3d_training.samples.loader import load_batches

_VALIDATE_ONE_IN = 8
_LEAST_TO_CALIBRATE = 200
_MOST_SURE = 0.85
_POOL = 4
"""Batches that are drawn together, and sorted by their number of candidates."""


class Gathered(NamedTuple):
    trials: list[Trial]
    unlisted: dict[str, float]
    """What their evidence was gathered with."""


class DeciderTask(loop.Task):
    def __init__(self, network: DeciderNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        inputs, truth = batch.tensors()
        logits = self.network(inputs)
        fits = functional.binary_cross_entropy_with_logits(logits.fits, truth.fits, truth.has_fits, reduction="none")
        return {
            "which": -(logits.which.log_softmax(dim=-1) * truth.which).sum(dim=-1).mean(),
            "fits": (fits.sum(dim=-1) / truth.has_fits.sum(dim=-1).clamp(min=4).sqrt()).mean(),
            "present": functional.binary_cross_entropy_with_logits(logits.present, truth.present),
        }

    def validate(self, batch: Batch) -> dict[str, Tensor]:
        inputs, truth = batch.tensors()
        logits = self.network(inputs)
        has_answer = truth.which.sum(dim=-1) > 0
        is_right = truth.which.gather(1, logits.which.argmax(dim=1, keepdim=True))[:, 0] > 0
        nll = -(logits.which.log_softmax(dim=-1) * truth.which).sum(dim=-1)
        return {"which": is_right[has_answer], "nll": nll[has_answer], "present": (logits.present > 0) == truth.present}


def learned_from(set_aside: Corpus) -> str:
    return f"{len(set_aside.utterances)} utterances about set-aside rooms, and requests about generated scenes"


def gather_trials(
    recipe: DeciderRecipe, model: GroundingModel, corpus: Corpus, set_aside: Corpus, workers: int | None
) -> Gathered:
    """`model` has the reader, the linker and the grounders."""
    samples = EvidenceSamples(recipe.samples, recipe.schedule.seed, model, corpus, set_aside)
    trials = [trial for trials in load_batches(samples, len(samples), workers, 0) for trial in trials]
    return Gathered(trials, samples.unlisted)


def train_decider(recipe: DeciderRecipe, gathered: Gathered, runs: Path, provenance: Provenance) -> None:
    trials = gathered.trials
    schedule = recipe.schedule
    torch.manual_seed(schedule.seed)
    task = DeciderTask(DeciderNetwork(recipe.network))
    learned = [trial for trial in trials if trial.group % _VALIDATE_ONE_IN]
    unseen = [trial for trial in trials if not trial.group % _VALIDATE_ONE_IN]

    def batches_from(start: int) -> Iterator[Batch]:
        for pool in range(start // _POOL, schedule.steps):
            rng = random.Random(f"{distributed.own_seed(schedule.seed)} {pool}")
            batches = _batches(rng.choices(learned, k=_POOL * schedule.batch_size), schedule.batch_size)
            yield from rng.sample(batches, _POOL)[max(0, start - pool * _POOL) :]

    info = RunInfo(
        architecture=DECIDER.kind,
        provenance=provenance,
        seed=schedule.seed,
        config=as_json({"network": recipe.network}),
        recipe=as_json(recipe),
        files={UNLISTED_FILE: json.dumps(gathered.unlisted, separators=(",", ":"))},
    )
    path = runs / DECIDER.checkpoint
    loop.fit(task, recipe, batches_from, _batches(unseen, schedule.batch_size), path, info)
    if distributed.rank() == 0:
        thresholds = Thresholds(_sure(task.network, trials, recipe), recipe.least_present)
        calibrated = info.model_copy(update={"calibrations": {DECIDER.kind: asdict(thresholds)}})
        replace(Checkpoint.read(path), info=calibrated).write(path)


def _batches(trials: Sequence[Trial], size: int) -> list[Batch]:
    ordered = sorted(trials, key=lambda trial: len(trial.inputs.terms))
    samples = [(trial.inputs, trial.truth) for trial in ordered]
    return [Batch.of(samples[start : start + size]) for start in range(0, len(samples), size)]


@torch.no_grad()
def _sure(network: DeciderNetwork, trials: Sequence[Trial], recipe: DeciderRecipe) -> float:
    """The least confidence at which answers to Nr3D, with true labels, are precise enough."""
    described = [trial for trial in trials if trial.is_plain_description]
    if len(described) < _LEAST_TO_CALIBRATE:
        return (UNSURE + _MOST_SURE) / 2
    confidences = []
    rights = []
    for batch in _batches(described, recipe.schedule.batch_size):
        inputs, truth = batch.tensors()
        outputs = probabilities(network(inputs))
        best = outputs.which.max(dim=1)
        confidences += (best.values * outputs.present).tolist()
        rights += (truth.which.gather(1, best.indices[:, None])[:, 0] > 0).tolist()
    order = np.argsort(confidences)[::-1]
    precisions = np.cumsum(np.array(rights)[order]) / np.arange(1, len(order) + 1)
    last = np.flatnonzero(precisions >= recipe.precision).max(initial=0)
    return round(float(np.clip(confidences[order[last]], UNSURE, _MOST_SURE)), 3)
