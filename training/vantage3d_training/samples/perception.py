"""Rooms as a grounder meets them: through some perception, and then the labeller."""

import random
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vantage3d.scene.labeller import Labeller
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.tables import LabelledScan, room_of
from vantage3d_training.samples.detection_noise import DetectionNoise, NoiseRates, NoisyTable, Perception

FOLDS = 2


def fold_of(scan: LabelledScan) -> int:
    return zlib.adler32(room_of(scan.scan_id).encode()) % FOLDS


class Perceiver:
    """Draws one of a few fixed versions of each perception, since labelling a room costs more than a sample."""

    def __init__(
        self, corpus: Corpus, labellers: Sequence[Labeller], mix: Sequence[Perception], rates: NoiseRates, seed: int
    ) -> None:
        """A room is labelled by the labeller of its fold."""
        self._corpus = corpus
        self._labellers = labellers
        self._mix = mix
        self._noise = DetectionNoise(corpus.scans, rates)
        self._seed = seed
        self._tables: dict[tuple[str, Perception, int], NoisyTable] = {}

    def __call__(self, scan: LabelledScan, rng: random.Random) -> NoisyTable:
        (perception,) = rng.choices(self._mix, [each.share for each in self._mix])
        if perception.kind == "scanned" and scan.scan_id in self._corpus.detections:
            return NoisyTable(self._corpus.detections[scan.scan_id], has_rough_boxes=True, is_scanned=True)
        if perception.kind in ("exact", "scanned") or scan.scan_id not in self._corpus.rooms:
            return NoisyTable.exact(scan)
        key = scan.scan_id, perception, rng.randrange(perception.versions)
        if key not in self._tables:
            noise = np.random.default_rng(random.Random(f"{self._seed} {key}").getrandbits(64))
            seen = self._noise.perceive(scan, perception, noise)
            labeller = self._labellers[fold_of(scan) % len(self._labellers)]
            self._tables[key] = replace(seen, table=labeller.consolidate(seen.table))
        return self._tables[key]
