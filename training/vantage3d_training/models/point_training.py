"""What the `paper` networks' trainings share: a pretrained text encoder, and samples with points."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import torch

from vantage3d.language.lexicon import TOKENIZER_FILE
from vantage3d_training.engine import distributed
from vantage3d_training.engine.recipes import as_json
from vantage3d_training.engine.schedules import PublishedSchedule
from vantage3d_training.models.architecture import GrounderRecipe, GrounderRun, GrounderTask
from vantage3d_training.models.layers.pretrained import PretrainedEncoder
from vantage3d_training.samples.points import PointSamples, PointSampling, utterances_with_points


@dataclass(frozen=True)
class PointRecipe(GrounderRecipe):
    schedule: PublishedSchedule
    samples: PointSampling


OwnRecipe = TypeVar("OwnRecipe", bound=PointRecipe)


def train_on_points(
    recipe: OwnRecipe, run: GrounderRun, make_task: Callable[[OwnRecipe, GrounderRun, PretrainedEncoder], GrounderTask]
) -> None:
    """The checkpoint gets the encoder's shape and tokenizer, so that exporting it needs no download."""
    network = recipe.network
    schedule = recipe.schedule
    utterances = len(utterances_with_points(run.corpus, run.data, recipe.samples.overfit))
    steps = schedule.steps or math.ceil(schedule.epochs * utterances / (schedule.batch_size * distributed.world_size()))
    recipe = replace(recipe, schedule=replace(schedule, steps=steps))
    torch.manual_seed(schedule.seed)
    text = PretrainedEncoder.download(network.text_encoder, network.text_layers)
    provenance = run.provenance.model_copy(update={"data": f"{utterances} utterances about scans with points"})
    run = replace(run, provenance=provenance, files={TOKENIZER_FILE: text.tokenizer})
    config: dict[str, Any] = {
        "sampling": as_json(network.sampling),
        "most_objects": network.most_objects,
        "classes": len(run.corpus.classes),
        "text_encoder": text.config,
    }
    featurizer = run.featurizer(config | {"most_objects": network.training_objects})
    samples = PointSamples(recipe.samples, recipe.schedule, run.corpus, featurizer, run.labellers(), run.data)
    run.fit(make_task(recipe, run, text.encoder), recipe, samples, config)
