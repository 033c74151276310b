"""Training the linker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from vantage3d.language.lexicon import Lexicon
from vantage3d.language.linker import VOCABULARY_FILE, link_logits
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.engine import loop
from vantage3d_training.engine.checkpoints import Provenance, RunInfo
from vantage3d_training.engine.recipes import as_json
from vantage3d_training.models.linker.export import LINKER
from vantage3d_training.models.linker.network import LinkerConfig, LinkerNetwork
from vantage3d_training.models.linker.recipe import LinkerRecipe
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.loader import load_batches
from vantage3d_training.samples.names import NameSamples, linker_vocabulary
from vantage3d_training.synthesis.requests.knowledge import read_knowledge
from vantage3d_training.synthesis.requests.links import UNKNOWN, LinkTable, as_people_call

_VALIDATION_BATCHES = 4


class LinkerTask(loop.Task):
    def __init__(self, network: LinkerNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        inputs, targets = batch.tensors()
        logits = self.network(inputs)
        links = link_logits(logits.queries, logits.key, targets.literal)
        return {
            "fits": _each_on_its_own(links[:, 0], targets.links[:, 0]),
            "same": _each_on_its_own(links[:, 1], targets.links[:, 1]),
            "needs": _each_on_its_own(logits.needs, targets.needs),
            "found_in": functional.cross_entropy(logits.found_in, targets.found_in),
            "room_type": _each_on_its_own(logits.room_type, targets.room_type),
            "values": _each_on_its_own(logits.values, targets.values),
        }

    def validate(self, batch: Batch) -> dict[str, Tensor]:
        """On new draws from the same tables: how much of them it has learned."""
        inputs, targets = batch.tensors()
        logits = self.network(inputs)
        fits = link_logits(logits.queries, logits.key, targets.literal)[:, 0] > 0
        truth = targets.links[:, 0]
        return {
            "recall": fits[(truth == 1) & ~torch.eye(len(truth), dtype=torch.bool, device=truth.device)],
            "precision": truth[fits] != 0,
            "needs_recall": logits.needs[targets.needs == 1] > 0,
        }


def _each_on_its_own(logits: Tensor, targets: Tensor) -> Tensor:
    is_known = (targets != UNKNOWN).float()
    return functional.binary_cross_entropy_with_logits(logits, targets * is_known, is_known, reduction="sum") / len(
        logits
    )


def train_linker(
    recipe: LinkerRecipe,
    corpus: Corpus,
    lexicon: Lexicon,
    runs: Path,
    provenance: Provenance,
    workers: int | None = None,
    *,
    start: tuple[LinkerNetwork, Sequence[str]] | None = None,
    jargon: Mapping[str, Mapping[str, float]] | None = None,
) -> None:
    """From nothing, or from a trained network and its vocabulary. `jargon` has a site's own names for its labels."""
    knowledge = read_knowledge()
    table = LinkTable(knowledge, as_people_call(corpus.scanrefer, knowledge) | dict(jargon or {}))
    schedule = recipe.schedule
    torch.manual_seed(schedule.seed)
    if start is None:
        vocabulary: Sequence[str] = linker_vocabulary(table)
        config = LinkerConfig(
            size=recipe.network,
            vocabulary=len(vocabulary),
            needs=tuple(need.title for need in knowledge.needs),
            rooms=tuple(knowledge.rooms),
            properties=tuple(each.property for each in knowledge.modifiers),
            colors=tuple(each.shades for each in knowledge.modifiers if each.shades),
            color_names=tuple(each.spellings[0] for each in knowledge.modifiers if each.shades),
        )
        network = LinkerNetwork(config)
    else:
        network, vocabulary = start
    labels = sorted(corpus.classes)
    common = [
        *labels,
        *(jargon or ()),
        *(noun.name for noun in knowledge.nouns.values() if noun.commonness > 0.1 and not jargon),
    ]
    samples = NameSamples(recipe.samples, schedule, table, common, lexicon, vocabulary)
    whole = NameSamples(
        replace(recipe.samples, forget_name=0, forget_words=0), schedule, table, common, lexicon, vocabulary
    )
    info = RunInfo(
        architecture="linker",
        provenance=provenance,
        seed=schedule.seed,
        config=as_json({"network": network.config}),
        recipe=as_json(recipe),
        files={VOCABULARY_FILE: "".join(f"{entry}\n" for entry in vocabulary)},
    )
    validation = [whole.draw(-1 - number)[0] for number in range(_VALIDATION_BATCHES)]
    batches = partial(load_batches, samples, schedule.steps, workers)
    loop.fit(LinkerTask(network), recipe, batches, validation, runs / LINKER.checkpoint, info)
