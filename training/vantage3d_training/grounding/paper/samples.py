"""Training samples with points."""

import random
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import KDTree

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.frames import FrameOptions
from vantage3d.language.lexicon import Lexicon
from vantage3d.runtime.layout import Layout
from vantage3d.runtime.paper_inputs import PaperReader
from vantage3d.runtime.point_sets import PointSets
from vantage3d.runtime.question import Inputs, pad
from vantage3d.scene.scene import KeptPoints
from vantage3d.scene.upright import upright_cloud
from vantage3d_training import workers
from vantage3d_training.data.folders import training_scans
from vantage3d_training.data.scans import Scan
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.paper.batch import PaperBatch, PaperTruth
from vantage3d_training.grounding.supervision import cell_map, heading_map, with_camera

Arrays = dict[str, NDArray[Any]]

_KEPT_SAMPLINGS = 256
_SAMPLINGS_OF_A_SCAN = 8


def a_few(utterances: Sequence[Utterance], count: int) -> list[Utterance]:
    """About different objects of the smallest scans, so that only the text tells them apart; with views if any."""
    viewed = [said for said in utterances if said.headings] or utterances
    by_target = {(said.scan.scan_id, said.target): said for said in viewed}
    return sorted(by_target.values(), key=lambda said: (len(said.scan.names), said.scan.scan_id))[:count]


class PaperSamples:
    """The corpus's utterances about those of its scans that have points."""

    def __init__(self, corpus: Corpus, data: Path, lexicon: Lexicon, reader: PaperReader, most_objects: int) -> None:
        self._corpus, self._lexicon, self._reader, self._most_objects = corpus, lexicon, reader, most_objects
        self._files = {path.stem: (path, rows) for path, rows in training_scans(data) if path.stem in corpus.rooms}
        self.rooms = [corpus.rooms[scan_id] for scan_id in self._files]
        self.utterances = [said for said in corpus.utterances if said.scan.scan_id in self._files]
        if not self.utterances:
            raise InvalidInput(f"No utterance is about a scan with points in {data / 'scans/train'}.")
        self._kept_sampling = lru_cache(_KEPT_SAMPLINGS)(self._sampling)

    def batch(
        self, utterances: Sequence[Utterance], rng: random.Random, *, augment: bool, drop: float = 0
    ) -> tuple[PaperBatch, PaperTruth]:
        """`drop` is VPP-Net's curriculum: in a synthetic sample, the share of unmentioned points that go."""
        samples = [self._sample(said, rng, augment, drop * (said.valid_cells is not None)) for said in utterances]
        inputs, truth = (
            {name: torch.from_numpy(pad([each[name] for each in part])).to(workers.device()) for name in part[0]}
            for part in zip(*samples, strict=True)
        )
        return PaperBatch(**inputs), PaperTruth(**truth)

    def _sample(self, said: Utterance, rng: random.Random, augment: bool, drop: float) -> tuple[Arrays, Arrays]:
        # Without `augment`, a room's points are those that serving draws. An object's own never are, so they vary.
        varies = augment or self._reader.sampling.per_object
        rng = rng if varies else random.Random(0)
        said = with_camera(said, self._corpus.rooms[said.scan.scan_id], rng)
        assert said.target is not None
        scan_id, names, mentioned = said.scan.scan_id, said.scan.names, (said.target, *said.anchors)
        variant = rng.randrange(_SAMPLINGS_OF_A_SCAN) if varies else 0
        layout, sets = (
            self._sampling(scan_id, variant, mentioned, drop) if drop else self._kept_sampling(scan_id, variant)
        )
        needed = {names[row] for row in mentioned}
        order = sorted(
            range(len(names)), key=lambda row: (row not in mentioned, names[row] not in needed, rng.random())
        )
        rows = np.sort(order[: self._most_objects])
        texts = self._corpus.texts_for(said.text)
        inputs = self._reader.inputs(
            Inputs.of(self._lexicon, layout.take(rows), texts, np.ones(len(rows)), None), sets, rows, texts
        )
        if augment and self._reader.sampling.per_object:
            inputs["boxes"][:, :3] += np.random.default_rng(rng.getrandbits(32)).normal(0, 0.03, (len(rows), 3))
        spans = self._spans(said.text, [names[row] for row in mentioned], inputs["tokens"].shape[1])
        return inputs, {
            "target": (rows == said.target).astype(np.float32),
            "classes": np.array([self._corpus.classes[names[row]] for row in rows]),
            "identity": self._corpus.identity(said),
            "headings": heading_map(said, layout.axes, mirror=False),
            "cells": cell_map(said, self._corpus.rooms[scan_id], layout.axes, mirror=False),
            "mentioned": layout.boxes[list(mentioned)],
            "spans": spans,
        }

    def _sampling(
        self, scan_id: str, variant: int, mentioned: Sequence[int] = (), drop: float = 0
    ) -> tuple[Layout, PointSets]:
        points, rng = as_served(Scan.read(*self._files[scan_id])), np.random.default_rng(variant)
        kept = np.isin(points.rows, mentioned) | (rng.random(len(points.rows)) >= drop if drop else True)
        kept |= not kept.any()
        layout = Layout.of(self._corpus.rooms[scan_id].scan.table)
        return layout, self._reader.sampling.of(layout, points.cloud.take(kept), points.rows[kept], rng)

    def _spans(self, text: str, names: Sequence[str], length: int) -> Floats:
        """Each name's tokens. Half of the first's weight, or all where the text has not that name, is on token 0."""
        offsets = np.array(self._reader.tokenizer.encode(text).offsets)
        spans = np.zeros((len(names), length), dtype=np.float32)
        for at, name in enumerate(names):
            if found := re.search(rf"\b(?:{name}|{name.split()[-1]})", text, re.IGNORECASE):
                spans[at, : len(offsets)] = (offsets[:, 1] > found.start()) & (offsets[:, 0] < found.end())
        spans[0, 0] = max(spans[0].sum(), 1)
        return np.asarray(spans / np.maximum(spans.sum(axis=1, keepdims=True), 1))


def as_served(scan: Scan) -> KeptPoints:
    """The points that serving keeps of a scan, in the scan's frame. They lie more evenly than a mesh's vertices."""
    try:
        frame, thinned = upright_cloud(scan.cloud, FrameOptions("z", "m"))
    except InvalidInput:  # Too little of a room: serving takes its frame from the boxes, and thins nothing.
        return KeptPoints.of(scan.cloud, scan.point_rows)
    rows = KDTree(scan.cloud.points).query(frame.points_to_caller(thinned.points))[1]
    return KeptPoints.of(scan.cloud.take(rows), scan.point_rows[rows])
