"""The linker: what a name may be asked for by, what its thing is for, and where that is found."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Generic, Self, TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from scipy.special import expit

from vantage3d.geometry.arrays import Floats
from vantage3d.inference.padding import run_padded, stack
from vantage3d.inference.sessions import Device, Network, open_network
from vantage3d.inference.store import Entry
from vantage3d.language.lexicon import Lexicon
from vantage3d.language.literal import LITERAL_FEATURES, Faces, literal_features, stem, stems

Array = TypeVar("Array")

FEATURES_VERSION = 1
VOCABULARY_FILE = "vocabulary.txt"

_MOST_WORDS = 6
_KEPT_NAMES = 4096
_KEPT_MENTIONS = 1024


@dataclass(frozen=True)
class LinkerInputs(Generic[Array]):
    """One name, with each field's axes. A batch has one axis more, and zeros pad it."""

    words: Annotated[Array, "words vector"]
    """Its last word first."""
    word_mask: Annotated[Array, "words"]
    word_ids: Annotated[Array, "words"]
    """In the linker's own vocabulary; 0 for a word outside it."""
    name_id: Annotated[Array, ""]


@dataclass(frozen=True)
class NameVectors(Generic[Array]):
    """What the linker makes of one name."""

    queries: Annotated[Array, "pair query"]
    """As what is asked for. Times a label's key and literal features, the logits of fitting and of being the same."""
    key: Annotated[Array, "key"]
    """As a label."""
    needs: Annotated[Array, "needs"]
    """The probability that its thing serves each need."""
    found_in: Annotated[Array, "rooms"]
    """Over the types of room: where its thing is."""
    room_type: Annotated[Array, "rooms"]
    """The probability that it names each type of room."""
    values: Annotated[Array, "values"]
    """That it says each value of a property: red, wooden, empty."""


@dataclass(frozen=True)
class Names:
    """Some names, with all that linking needs of each."""

    faces: Faces
    vectors: NameVectors[NDArray[Any]]


class NameEncoder:
    """From a plain name to the linker's inputs."""

    def __init__(self, lexicon: Lexicon, vocabulary: Sequence[str]) -> None:
        self._lexicon = lexicon
        self._ids = {entry: number for number, entry in enumerate(vocabulary, start=1)}

    def __call__(self, name: str) -> LinkerInputs[NDArray[Any]]:
        words = name.split()[::-1][:_MOST_WORDS]
        return LinkerInputs(
            words=self._lexicon.words(words),
            word_mask=np.ones(len(words), dtype=bool),
            word_ids=np.array([self._ids.get(word) or self._ids.get(stem(word), 0) for word in words], dtype=np.int64),
            name_id=np.array(self.name_id(name), dtype=np.int64),
        )

    def name_id(self, name: str) -> int:
        return self._ids.get(name) or self._ids.get(" ".join(stems(name)), 0)


class Linker:
    """Safe to share between threads."""

    def __init__(
        self, network: Network, lexicon: Lexicon, vocabulary: Sequence[str], config: Mapping[str, Any]
    ) -> None:
        self._network = network
        self._lexicon = lexicon
        self._encode = NameEncoder(lexicon, vocabulary)
        self._kept: LRUCache[str, NameVectors[NDArray[Any]]] = LRUCache(_KEPT_NAMES)
        self._lock = threading.Lock()
        self.name = lru_cache(_KEPT_MENTIONS)(lambda text: self.names([text]))
        """`names` of one text."""
        properties = np.array(config["properties"])
        self.excludes = (np.equal.outer(properties, properties) & ~np.eye(len(properties), dtype=bool)).astype(
            np.float32
        )
        """`(values, values)` whether two values are of one property, so that a thing has only one of them."""
        self.colors: list[list[list[int]]] = config["colors"]
        """The RGB of the shades of the first values, which are the colours."""
        self.color_names: list[str] = config["color_names"]

    @classmethod
    def open(cls, entry: Entry, lexicon: Lexicon, *, device: Device = "cpu", threads: int = 1) -> Self:
        entry.check_features(FEATURES_VERSION)
        network = open_network(entry, device=device, threads=threads)
        vocabulary = entry.read(VOCABULARY_FILE).decode().splitlines()
        return cls(network, lexicon, vocabulary, entry.manifest.config["network"])

    def knows(self, name: str) -> bool:
        """Whether it has learned this very name."""
        return bool(self._encode.name_id(name))

    def names(self, texts: Sequence[str]) -> Names:
        """Of one or more plain names."""
        known = self.encoded(texts)
        return Names(Faces.of(texts, self._lexicon), stack([known[text] for text in texts]))

    def encoded(self, texts: Iterable[str]) -> dict[str, NameVectors[NDArray[Any]]]:
        """Those that are not kept from before go through the network together."""
        with self._lock:
            known: dict[str, Any] = {text: self._kept.get(text) for text in set(texts)}
        if new := sorted(text for text, vectors in known.items() if vectors is None):
            outputs = run_padded(self._network, list(map(self._encode, new)))
            with self._lock:
                for text, own in zip(new, outputs, strict=True):
                    vectors = NameVectors(**{name: array.copy() for name, array in own.items()})
                    known[text] = self._kept[text] = vectors
        return known


def link(asked: Names, labels: Names) -> Floats:
    """`(asked, 2, labels)` the probability that a label's thing would do, and that the label says just the same."""
    literal = literal_features(asked.faces, labels.faces)
    return np.asarray(expit(link_logits(asked.vectors.queries, labels.vectors.key, literal)))


def link_logits(queries: Any, keys: Any, literal: Any) -> Any:
    """Of arrays or tensors."""
    return queries[..., :-LITERAL_FEATURES] @ keys.mT + queries[..., -LITERAL_FEATURES:] @ literal.mT
