"""Batches of samples with points, for the `paper` networks."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.frames import FrameOptions
from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import Inputs
from vantage3d.grounding.point_sets import PointSets
from vantage3d.scene.labeller import Labeller
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.scene import KeptPoints
from vantage3d.scene.upright import upright_cloud
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.folders import training_scans
from vantage3d_training.data.scans import Scan
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.engine import distributed
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.detection_noise import NoiseRates, Perception
from vantage3d_training.samples.mixing import Curriculum
from vantage3d_training.samples.perception import Perceiver
from vantage3d_training.samples.targets import PointTargets, ViewpointTargets, with_camera
from vantage3d_training.synthesis.viewpoints import synthesize_viewpoint

_KEPT_VERSIONS = 256
_TRIES_OF_A_SYNTHETIC_SAMPLE = 20


@dataclass(frozen=True)
class PointSampling:
    """A recipe's samples, for the networks that read points."""

    perceptions: tuple[Perception, ...] = (Perception("exact", 1),)
    """Of the boxes and labels that go with the points."""
    noise: NoiseRates = field(default_factory=NoiseRates)
    versions: int = 16
    """Of each scan: a perception, and a draw of its points."""
    center_jitter: float = 0
    """Metres."""
    synthetic_share: float = 0
    pretraining: float = 0
    """The first share of the steps, in which every sample is synthetic."""
    curriculum: Curriculum = field(default_factory=Curriculum)
    viewpoint_targets: ViewpointTargets = field(default_factory=ViewpointTargets)
    overfit: int | None = None
    """Learn only so many utterances, as they are: the check that a network can learn."""


def a_few(utterances: Sequence[Utterance], count: int) -> list[Utterance]:
    """About different objects of the smallest scans, so that only the text tells them apart; with views if any."""
    viewed = [said for said in utterances if said.headings] or utterances
    by_target = {(said.scan.scan_id, said.target): said for said in viewed}
    return sorted(by_target.values(), key=lambda said: (len(said.scan.names), said.scan.scan_id))[:count]


def utterances_with_points(corpus: Corpus, data: Path, overfit: int | None = None) -> list[Utterance]:
    """Those about the corpus's scans that have points."""
    scan_ids = {path.stem for path, _ in training_scans(data)}
    utterances = [said for said in corpus.utterances if said.scan.scan_id in scan_ids]
    if not utterances:
        raise InvalidInput(f"No utterance is about a scan with points in {data / 'scans/train'}.")
    return a_few(utterances, overfit) if overfit else utterances


class PointSamples:
    """The `Samples` of a `PointSampling`."""

    pool_size = 1

    def __init__(
        self,
        recipe: PointSampling,
        schedule: Schedule,
        corpus: Corpus,
        featurizer: Featurizer,
        labellers: Sequence[Labeller],
        data: Path,
    ) -> None:
        if recipe.overfit:
            recipe = PointSampling(viewpoint_targets=recipe.viewpoint_targets, overfit=recipe.overfit)
        self._recipe = recipe
        self._schedule = schedule
        self._corpus = corpus
        self._featurizer = featurizer
        self._seed = distributed.own_seed(schedule.seed)
        self._files = {path.stem: (path, rows) for path, rows in training_scans(data) if path.stem in corpus.rooms}
        self._utterances = utterances_with_points(corpus, data, recipe.overfit)
        self._perceive = Perceiver(corpus, labellers, recipe.perceptions, recipe.noise, self._seed)
        self._kept_version = lru_cache(_KEPT_VERSIONS)(self._version)

    def draw(self, number: int) -> list[Batch]:
        rng = random.Random(f"{self._seed} {number}")
        done = number / self._schedule.steps
        share = 1 if done < self._recipe.pretraining else self._recipe.synthetic_share
        utterances = rng.sample(self._utterances, min(self._schedule.batch_size, len(self._utterances)))
        utterances = [self._synthetic(rng) or said if rng.random() < share else said for said in utterances]
        return [Batch.of([self._sample(said, self._recipe.curriculum.drop(done), rng) for said in utterances])]

    def _synthetic(self, rng: random.Random) -> Utterance | None:
        rooms = [self._corpus.rooms[scan_id] for scan_id in self._files]
        tries = (synthesize_viewpoint(rng.choice(rooms), rng) for _ in range(_TRIES_OF_A_SYNTHETIC_SAMPLE))
        return next(filter(None, tries), None)

    def _sample(self, said: Utterance, drop: float, rng: random.Random) -> tuple[Inputs, PointTargets[NDArray[Any]]]:
        # When overfitting, a room's points are those that serving draws. An object's own never are, so they vary.
        sampling = self._featurizer.sampling
        varies = not self._recipe.overfit or (sampling is not None and sampling.per_object)
        rng = rng if varies else random.Random(0)
        graph = self._corpus.rooms[said.scan.scan_id]
        said = with_camera(said, graph, rng)
        assert said.target is not None
        names = said.scan.names
        mentioned = (said.target, *said.anchors)
        version = rng.randrange(self._recipe.versions) if varies else 0
        if drop and said.valid_cells is not None:
            objects, sets = self._version(said.scan.scan_id, version, mentioned, drop)
        else:
            objects, sets = self._kept_version(said.scan.scan_id, version)
        kinds = {names[row] for row in mentioned}
        ranks = [(row not in mentioned, names[row] not in kinds, rng.random()) for row in objects.table.source_rows]
        rows = np.sort(sorted(range(len(ranks)), key=ranks.__getitem__)[: self._featurizer.most_objects])
        objects = objects.take(rows)
        jitter = np.random.default_rng(rng.getrandbits(32)).normal(0, self._recipe.center_jitter, (len(rows), 3))
        objects = replace(objects, boxes=objects.boxes + np.pad(jitter, ((0, 0), (0, 3))).astype(np.float32))
        inputs = self._featurizer(objects.select(), self._corpus.texts_for(said.text), points=sets.take(rows))
        assert inputs.tokens is not None
        sources = objects.table.source_rows
        return inputs, PointTargets[NDArray[Any]](
            target=(sources == said.target).astype(np.float32),
            classes=np.array([self._corpus.classes[names[row]] if row >= 0 else 0 for row in sources]),
            identity=self._corpus.identity(said),
            headings=self._recipe.viewpoint_targets.headings(said, objects.axes),
            cells=self._recipe.viewpoint_targets.cells(said, graph, objects.axes),
            mentioned=objects.axes.boxes_in(*said.scan.table.take(mentioned).boxes).astype(np.float32),
            spans=self._spans(said.text, [names[row] for row in mentioned], inputs.tokens.shape[1]),
        )

    def _version(
        self, scan_id: str, version: int, mentioned: Sequence[int] = (), drop: float = 0
    ) -> tuple[ObjectFeatures, PointSets]:
        assert self._featurizer.sampling is not None
        seen = self._perceive(self._corpus.rooms[scan_id].scan, random.Random(f"{self._seed} {scan_id} {version}"))
        objects = ObjectFeatures.of(seen.table)
        points = as_served(Scan.read(*self._files[scan_id]))
        rng = np.random.default_rng(version)
        if drop:
            kept = np.isin(points.rows, mentioned) | (rng.random(len(points.rows)) >= drop)
            kept |= not kept.any()
            points = KeptPoints(points.cloud.take(kept), points.rows[kept])
        return objects, self._featurizer.sampling.of(objects, points, rng)

    def _spans(self, text: str, names: Sequence[str], length: int) -> Floats:
        """Each name's tokens. Half of the first's weight, or all where the text has not that name, is on token 0."""
        assert self._featurizer.tokenizer is not None
        offsets = np.array(self._featurizer.tokenizer.encode(text).offsets)
        spans = np.zeros((len(names), length), dtype=np.float32)
        for at, name in enumerate(names):
            if found := re.search(rf"\b(?:{name}|{name.split()[-1]})", text, re.IGNORECASE):
                spans[at, : len(offsets)] = (offsets[:, 1] > found.start()) & (offsets[:, 0] < found.end())
        spans[0, 0] = max(spans[0].sum(), 1)
        return np.asarray(spans / np.maximum(spans.sum(axis=1, keepdims=True), 1))


def as_served(scan: Scan) -> KeptPoints:
    """The points that serving keeps of a scan, in the scan's frame. They lie more evenly than a mesh's vertices."""
    try:
        upright = upright_cloud(scan.cloud, FrameOptions("z", "m"))
    except InvalidInput:  # Too little of a room: serving takes its frame from the boxes, and thins nothing.
        return KeptPoints.of(scan.cloud, scan.point_rows)
    points = upright.frame.points_to_caller(upright.cloud.points)
    return KeptPoints.of(
        replace(upright.cloud, points=points), scan.point_rows[KDTree(scan.cloud.points).query(points)[1]]
    )
