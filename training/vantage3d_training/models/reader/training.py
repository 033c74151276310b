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
from vantage3d_training.engine import distributed, loop
from vantage3d_training.engine.checkpoints import Checkpoint, Provenance, RunInfo
from vantage3d_training.engine.recipes import as_json
from vantage3d_training.models.layers.attention import mask_bias
from vantage3d_training.models.reader.export import READER
from vantage3d_training.models.reader.narrowing import narrowed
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
_PROBED_POOLS = 10
_UNTAGGED = 0.15
"""The weight of a choice that the teacher alone makes."""
_WIDE_CHECKPOINT = "wide-reader.pt"


class ReaderTask(loop.Task):
    def __init__(
        self, network: ReaderNetwork, piece_dropout: float, unknown: int, teacher: ReaderNetwork | None = None
    ) -> None:
        super().__init__()
        self.network = network
        self._teach = teacher and torch.no_grad()(teacher.to(distributed.device()).read)  # so that it is not saved
        self._piece_dropout = piece_dropout
        self._unknown = unknown

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        inputs, tags = batch.tensors()
        is_dropped = torch.rand_like(inputs.pieces, dtype=torch.float32) < self._piece_dropout
        is_dropped[:, 0] = False
        inputs = replace(inputs, pieces=inputs.pieces.masked_fill(is_dropped, self._unknown))
        with loop.mixed_precision():
            logits, states = self.network.read(inputs)
            if self._teach is None:
                return _terms(logits, tags)
            taught, its_states = self._teach(inputs)
        distance = (states - its_states)[inputs.piece_mask].square().mean()
        return _taught_terms(logits, taught, tags, inputs.word_mask) | {"states": distance}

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


def _taught_terms(
    logits: ReaderOutputs[Tensor], taught: ReaderOutputs[Tensor], tags: Tags[Tensor], word_mask: Tensor
) -> dict[str, Tensor]:
    """The teacher decides wherever the tags leave a choice, as they do for most words of people's sentences."""
    count = len(logits.sentence)
    terms = {}
    for name in _CHOICES:
        own, marks = getattr(logits, name), getattr(tags, name)
        is_tagged = marks.any(dim=-1)
        goal = (getattr(taught, name) + mask_bias(marks | ~is_tagged[..., None])).softmax(dim=-1)
        errors = functional.kl_div(own.log_softmax(dim=-1), goal, reduction="none").sum(dim=-1)
        weights = torch.where(is_tagged, 1, _UNTAGGED) * (word_mask / 4 if own.dim() == 3 else 1)
        terms[name] = (errors * weights).sum() / count
    goal = torch.where(tags.has_sentence, tags.sentence.float(), taught.sentence.sigmoid())
    return terms | {"sentence": 2 * functional.binary_cross_entropy_with_logits(logits.sentence, goal)}


def train_reader(
    recipe: ReaderRecipe,
    corpus: Corpus,
    set_aside: Corpus,
    commands: Sequence[Command],
    runs: Path,
    provenance: Provenance,
    workers: int | None = None,
) -> None:
    """Train a wide reader, cut it down, and let it teach what is left."""
    torch.manual_seed(recipe.schedule.seed)
    texts = [said.text for said in corpus.utterances] + [command.text for command in commands]
    wide, tokenizer = pretrained_reader(recipe.encoder, recipe.network, read_phrasebook(), texts)
    pieces = PieceTokenizer(tokenizer.encode())
    unseen = SentenceSamples(recipe.samples, recipe.schedule, set_aside, [], pieces, "set_aside")
    validation = [batch for number in range(_VALIDATION_POOLS) for batch in unseen.draw(number)]

    def fit(task: ReaderTask, phase: ReaderRecipe, samples: SentenceSamples, filename: str) -> None:
        info = RunInfo(
            architecture="reader",
            provenance=provenance,
            seed=recipe.schedule.seed,
            config=as_json({"network": task.network.config}),
            recipe=as_json(recipe),
            files={TOKENIZER_FILE: tokenizer},
        )
        batches = partial(load_batches, samples, phase.schedule.steps, workers)
        loop.fit(task, phase, batches, validation, runs / filename, info)

    if (runs / _WIDE_CHECKPOINT).exists() and Checkpoint.read(runs / _WIDE_CHECKPOINT).step < recipe.schedule.steps:
        (runs / READER.checkpoint).unlink(missing_ok=True)  # it was cut from a teacher that now trains on
    task = ReaderTask(wide, recipe.piece_dropout, pieces.unknown)
    fit(task, recipe, SentenceSamples(recipe.samples, recipe.schedule, corpus, commands, pieces), _WIDE_CHECKPOINT)
    narrowing = recipe.narrowing
    steps = min(narrowing.schedule.steps, recipe.schedule.steps)
    schedule = replace(narrowing.schedule, steps=steps, seed=recipe.schedule.seed + 1)  # for other sentences
    second = replace(recipe, schedule=schedule)
    samples = SentenceSamples(second.samples, schedule, corpus, commands, pieces)
    probes = [batch for number in range(_PROBED_POOLS) for batch in samples.draw(number)]
    torch.manual_seed(schedule.seed)
    narrow = narrowed(
        wide,
        narrowing.heads,
        narrowing.feed_forward,
        probes,
        lambda batch: torch.stack([*task(batch, 0).values()]).sum(),
    )
    fit(ReaderTask(narrow, recipe.piece_dropout, pieces.unknown, wide), second, samples, READER.checkpoint)
