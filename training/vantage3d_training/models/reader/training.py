"""Training the reader."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from vantage3d.language.lexicon import TOKENIZER_FILE
from vantage3d.language.tags import ReaderOutputs
from vantage3d.language.tokens import PieceTokenizer
from vantage3d_training.data.commands import Command
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.engine import loop
from vantage3d_training.engine.checkpoints import Provenance, RunInfo
from vantage3d_training.engine.recipes import as_json
from vantage3d_training.models.layers.attention import mask_bias
from vantage3d_training.models.reader.export import READER
from vantage3d_training.models.reader.network import ReaderNetwork
from vantage3d_training.models.reader.pretrained import pretrained_reader
from vantage3d_training.models.reader.recipe import ReaderRecipe
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.loader import load_batches
from vantage3d_training.samples.sentences import SentenceSamples
from vantage3d_training.samples.tags import Tags
from vantage3d_training.synthesis.requests.phrasebook import read_phrasebook

_CHOICES = ("spans", "target", "roles", "forms", "numbers", "relations", "parents", "needs")
_VALIDATION_POOLS = 6


class ReaderTask(loop.Task):
    def __init__(self, network: ReaderNetwork, piece_dropout: float, unknown: int) -> None:
        super().__init__()
        self.network = network
        self._piece_dropout = piece_dropout
        self._unknown = unknown

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        inputs, tags = batch.tensors()
        is_dropped = torch.rand_like(inputs.pieces, dtype=torch.float32) < self._piece_dropout
        is_dropped[:, 0] = False
        with loop.mixed_precision():
            logits = self.network(replace(inputs, pieces=inputs.pieces.masked_fill(is_dropped, self._unknown)))
        return _terms(logits, tags)

    def validate(self, batch: Batch) -> dict[str, Tensor]:
        """On wording that training has not seen. `whole` is of the generated sentences with every tag right."""
        inputs, tags = batch.tensors()
        logits = self.network(inputs)
        figures = {}
        is_whole = torch.ones(len(inputs.pieces), dtype=torch.bool, device=inputs.pieces.device)
        for name in _CHOICES:
            marks = getattr(tags, name)
            is_right = marks.gather(-1, getattr(logits, name).argmax(dim=-1, keepdim=True))[..., 0]
            figures[name] = is_right[marks.any(dim=-1)]
            if name not in ("needs", "parents"):
                is_whole &= (is_right | ~marks.any(dim=-1)).reshape(len(is_whole), -1).all(dim=1)
        return figures | {
            "request": (logits.sentence[:, 0] > 0) == tags.sentence[:, 0],
            "whole": is_whole[tags.relations.any(dim=2).any(dim=1)],
        }


def _terms(logits: ReaderOutputs[Tensor], tags: Tags[Tensor]) -> dict[str, Tensor]:
    """Each is summed over a sentence's words, a quarter each, and averaged over the sentences."""
    count = len(logits.sentence)
    terms = {}
    for name in _CHOICES:
        own = getattr(logits, name)
        marks = getattr(tags, name)
        nll = (own.logsumexp(dim=-1) - (own + mask_bias(marks)).logsumexp(dim=-1)) * marks.any(dim=-1)
        terms[name] = nll.sum() / count / (4 if own.dim() == 3 else 1)
    sentence = functional.binary_cross_entropy_with_logits(logits.sentence, tags.sentence.float(), reduction="none")
    return terms | {"sentence": (sentence * tags.has_sentence).sum() / count}


def train_reader(
    recipe: ReaderRecipe,
    corpus: Corpus,
    set_aside: Corpus,
    commands: Sequence[Command],
    runs: Path,
    provenance: Provenance,
    workers: int | None = None,
) -> None:
    schedule = recipe.schedule
    torch.manual_seed(schedule.seed)
    texts = [said.text for said in corpus.utterances] + [command.text for command in commands]
    network, tokenizer = pretrained_reader(recipe.encoder, recipe.network, read_phrasebook(), texts)
    pieces = PieceTokenizer(tokenizer.encode())
    samples = SentenceSamples(recipe.samples, schedule, corpus, commands, pieces)
    unseen = SentenceSamples(recipe.samples, schedule, set_aside, [], pieces, "set_aside")
    info = RunInfo(
        architecture="reader",
        provenance=provenance,
        seed=schedule.seed,
        config=as_json({"network": network.config}),
        recipe=as_json(recipe),
        files={TOKENIZER_FILE: tokenizer},
    )
    task = ReaderTask(network, recipe.piece_dropout, pieces.unknown)
    validation = [batch for number in range(_VALIDATION_POOLS) for batch in unseen.draw(number)]
    loop.fit(
        task,
        recipe,
        partial(load_batches, samples, schedule.steps, workers),
        validation,
        runs / READER.checkpoint,
        info,
    )
