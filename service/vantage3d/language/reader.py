"""The reader: a network tags each word of a sentence, and the tags become a `Parse`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from vantage3d.inference.batching import LIMITS, BatchLimits
from vantage3d.inference.padding import run_padded
from vantage3d.inference.sessions import Device, Network, open_network
from vantage3d.inference.store import Entry
from vantage3d.language.lexicon import TOKENIZER_FILE
from vantage3d.language.parse import Parse
from vantage3d.language.tags import ReaderOutputs, TreeBuilder
from vantage3d.language.tokens import PieceTokenizer, split_sentence

FEATURES_VERSION = 1
"""Raised whenever words, pieces or tags change so that an older reader would be misread."""
_COST_OF_A_RUN = 0.25
"""In tokens, against a grounding network's."""


class Reader:
    """Safe to share between threads."""

    def __init__(self, network: Network, tokenizer: PieceTokenizer, config: Mapping[str, Any]) -> None:
        self._network = network
        self._tokenizer = tokenizer
        self._relations: list[str] = config["relations"]
        self._traits = frozenset(config["traits"])

    @classmethod
    def open(cls, entry: Entry, *, device: Device = "cpu", threads: int = 1) -> Self:
        entry.check_features(FEATURES_VERSION)
        network = open_network(entry, device=device, threads=threads, shares_memory=True)
        return cls(network, PieceTokenizer(entry.read(TOKENIZER_FILE)), entry.manifest.config["network"])

    def read(self, texts: Sequence[str], limits: BatchLimits = LIMITS["cpu"]) -> list[Parse]:
        """Each text has a word in it."""
        sentences = list(map(split_sentence, texts))
        inputs = list(map(self._tokenizer, sentences))
        limits = replace(limits, padding=limits.padding * _COST_OF_A_RUN)
        outputs = limits.map(partial(run_padded, self._network), inputs, [(0, len(each.pieces)) for each in inputs])
        return [
            TreeBuilder(words, ReaderOutputs(**tags), self._relations, self._traits).parse()
            for words, tags in zip(sentences, outputs, strict=True)
        ]
