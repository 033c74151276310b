"""Everything that the grounders learn from, read from a data folder."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Self

import numpy as np

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Ints
from vantage3d.language.expansion import Texts, expand
from vantage3d.scene.table import ObjectTable
from vantage3d_training.data.expansions import read_expansions
from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.tables import LabelledScan, is_set_aside, read_tables
from vantage3d_training.data.utterances import (
    LINKED,
    Utterance,
    read_cameras,
    read_linked,
    read_phrases,
    read_referit,
    read_scanrefer,
)

_LEAST_SCANS_TO_SPLIT = 32


@dataclass(frozen=True)
class Corpus:
    """Rooms, and what people said of them. Only the rooms are needed: sentences are also generated."""

    rooms: dict[str, SceneGraph]
    nr3d: list[Utterance]
    """And a user's own sentences, which have its columns."""
    sr3d: list[Utterance]
    scanrefer: list[Utterance]
    """With their phrases linked, where the folder has ScanEnts3D."""
    expansions: dict[str, Texts]
    """An LLM's, by utterance."""
    detections: dict[str, ObjectTable] = field(default_factory=dict)
    """A detector's output, by scan."""

    @classmethod
    def read(cls, data: Path, *, set_aside: bool = False, expansions: Path | None = None) -> Self:
        """The training rooms, or those that are set aside for tuning and calibration: none, where rooms are few."""
        tables = data / "objects" / "train.jsonl"
        if not tables.is_file():
            raise InvalidInput(f"There is no {tables}: --data or VANTAGE3D_DATA must name a data folder.")
        every = read_tables(tables)
        splits = len(every) >= _LEAST_SCANS_TO_SPLIT
        scans = {scan_id: scan for scan_id, scan in every.items() if (splits and is_set_aside(scan_id)) == set_aside}
        if not scans and not set_aside:
            raise InvalidInput(f"{tables} has no scan to train on.")
        own, nr3d, sr3d, scanrefer, phrases, cameras = (
            data / "language" / name
            for name in (
                *("sentences.csv", "nr3d_train.csv", "sr3d_train.csv", "scanrefer_train.json"),
                *("scanrefer_train_phrases.jsonl", "scanrefer_train_cameras.jsonl"),
            )
        )
        called = read_phrases(phrases, scans) if phrases.exists() else {}
        stood = read_cameras(cameras, scans) if cameras.exists() else {}
        users = read_referit(own, every, strict=True) if own.exists() else []
        return cls(
            rooms={scan_id: SceneGraph(scan, called, stood) for scan_id, scan in scans.items()},
            nr3d=[said for said in users if said.scan.scan_id in scans]
            + (read_referit(nr3d, scans) if nr3d.exists() else []),
            sr3d=read_referit(sr3d, scans) if sr3d.exists() else [],
            scanrefer=_read_scanrefer(data / LINKED, scanrefer, scans),
            expansions=read_expansions(expansions) if expansions else {},
        )

    @property
    def scans(self) -> list[LabelledScan]:
        return [graph.scan for graph in self.rooms.values()]

    @property
    def utterances(self) -> list[Utterance]:
        return [*self.nr3d, *self.sr3d, *self.scanrefer]

    @property
    def summary(self) -> str:
        return f"object tables of {len(self.rooms)} scans, {len(self.utterances)} utterances and generated sentences"

    def texts_for(self, utterance: str) -> Texts:
        return self.expansions.get(utterance) or expand(utterance)

    @cached_property
    def classes(self) -> dict[str, int]:
        """Every label, counted from 1."""
        names = sorted({name for graph in self.rooms.values() for name in graph.names})
        return {name: number for number, name in enumerate(names, start=1)}

    @property
    def instances(self) -> int:
        """One more than the number of objects."""
        return 1 + sum(len(graph.names) for graph in self.rooms.values())

    def identity(self, said: Utterance) -> Ints:
        """The target's class and its number among all objects, each counted from 1; zeros where it is none of them."""
        first = self._first_instances.get(said.scan.scan_id)
        if first is None or said.target is None:
            return np.zeros(2, dtype=np.int64)
        return np.array([self.classes[said.scan.names[said.target]], first + said.target], dtype=np.int64)

    @cached_property
    def _first_instances(self) -> dict[str, int]:
        counts = accumulate((len(graph.names) for graph in self.rooms.values()), initial=1)
        return dict(zip(self.rooms, counts, strict=False))


def _read_scanrefer(linked: Path, plain: Path, scans: dict[str, LabelledScan]) -> list[Utterance]:
    if linked.exists():
        return read_linked(linked, scans)
    return read_scanrefer(plain, scans) if plain.exists() else []
