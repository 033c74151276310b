"""One training sample on an object table: an utterance, a perception of its room, and what is known of the answer."""

import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vantage3d.geometry.arrays import Ints
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import Inputs
from vantage3d.grounding.shortlist import relevance
from vantage3d.language.expansion import expand
from vantage3d.language.views import depends_on_view, mirrored, sets_own_view
from vantage3d.language.words import split_words
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.table import STRUCTURE, ObjectTable
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.samples.augmentation import TableAugmentation, mirrored_pose, mirrored_table
from vantage3d_training.samples.detection_noise import NoisyTable
from vantage3d_training.samples.rewording import Reworded, Rewording
from vantage3d_training.samples.targets import TableTargets, ViewpointTargets, with_camera

Sample = tuple[Inputs, TableTargets[NDArray[Any]]]

_LEAST_RELEVANCE = 0.05


@dataclass(frozen=True)
class Augmentation:
    """The probability of each change to a sample."""

    mirror: float = 0.5
    absent_target: float = 0.065
    """Its kind is taken out of the room, to teach `found`."""
    known_pose: float = 0.08
    no_structure: float = 0.2
    """Walls and floor are left out."""
    sparse: float = 0.09
    """Of those, so is most of what the utterance does not mention."""
    table: TableAugmentation = field(default_factory=TableAugmentation)
    rewording: Rewording = field(default_factory=Rewording)


@dataclass(frozen=True)
class SampleSize:
    """How much of a room and how many texts a sample has."""

    most_objects: int
    is_expanded: bool
    drop_unmentioned: float = 0
    """VPP-Net's curriculum: in a synthetic sample, the probability that an unmentioned object is left out."""


@dataclass(frozen=True)
class SampleBuilder:
    corpus: Corpus
    featurizer: Featurizer
    augmentation: Augmentation
    viewpoints: ViewpointTargets

    def build(
        self, said: Utterance, seen: NoisyTable, size: SampleSize, rng: random.Random, noise: np.random.Generator
    ) -> Sample | None:
        """`None` where the perception has lost what the utterance needs."""
        said = self._with_poses(said, rng)
        table = self._thinned(said, seen.table, size.drop_unmentioned * (said.valid_cells is not None), rng, noise)
        if said.target is not None and said.target not in table.source_rows:
            return None
        kind = "" if said.target is None else said.scan.names[said.target]
        may_go = kind and not seen.is_scanned  # its second readings would stay
        if may_go and rng.random() < self.augmentation.absent_target and kind.split()[-1] in said.text.lower():
            table = _without_kind(table, said.scan.names, kind)
            said = replace(said, target=None)
        if not len(table):
            return None
        by_llm = self.corpus.expansions.get(said.text) if size.is_expanded else None
        worded = Reworded(said.text.lower(), table, kind, kind)
        if by_llm is None:
            worded = self.augmentation.rewording(worded.text, table, kind, rng)
        table = self.augmentation.table(worded.table, noise)
        texts: Sequence[str] = by_llm or [worded.text]
        speaker = said.speaker
        mirror = rng.random() < self.augmentation.mirror and "clockwise" not in worded.text
        if mirror:
            table = mirrored_table(table)
            texts = list(map(mirrored, texts))
            speaker = speaker and mirrored_pose(speaker)
        if size.is_expanded and by_llm is None:
            texts = expand(texts[0])
        objects = ObjectFeatures.of(table)
        if seen.is_scanned and not self._would_be_read(objects, texts[0], said):
            return None
        objects = objects.take(self._rows_to_read(objects, texts[0], said, size.most_objects - bool(speaker), noise))
        inputs = self.featurizer(objects.select(), texts, speaker)
        return inputs, self._targets(said, worded._replace(text=texts[0]), objects, inputs, seen, mirror)

    def _targets(
        self, said: Utterance, worded: Reworded, objects: ObjectFeatures, inputs: Inputs, seen: NoisyTable, mirror: bool
    ) -> TableTargets[NDArray[Any]]:
        axes = objects.axes
        is_there = said.target is not None
        sources = np.pad(objects.table.source_rows, (0, len(inputs.boxes) - len(objects)), constant_values=-1)
        fronts = np.append(said.scan.fronts, np.nan)[sources]
        fronts = (math.pi - fronts if mirror else fronts) - axes.heading
        classes = [self.corpus.classes.get(said.scan.names[row], 0) if row >= 0 else 0 for row in sources.tolist()]
        true_box = np.zeros(6, dtype=np.float32)
        if said.target is not None and seen.has_rough_boxes:
            box = said.scan.table.take([said.target])
            true_box[:] = axes.boxes_in(*(mirrored_table(box) if mirror else box).boxes)[0]
        names = (*objects.names, "")[: len(inputs.names)]
        noun = worded.spoken.rpartition(" ")[2]
        graph = self.corpus.rooms.get(said.scan.scan_id)
        has_view = bool(said.headings) or depends_on_view(worded.text)
        return TableTargets[NDArray[Any]](
            target=(sources == said.target).astype(np.float32),
            classes=np.array(classes) * (inputs.probabilities.max(axis=1) < 1),
            identity=self.corpus.identity(said),
            headings=self.viewpoints.headings(said, axes, mirror=mirror) * np.float32(is_there),
            cells=self.viewpoints.cells(said, graph, axes, mirror=mirror) * np.float32(is_there),
            anchors=np.array([row in said.anchors for row in sources.tolist()], dtype=np.float32),
            kinds=np.array([is_there and name == worded.label for name in names], dtype=np.float32),
            noun=np.array([word == noun for word in split_words(worded.text)], dtype=np.float32),
            fronts=np.nan_to_num(np.stack([np.cos(fronts), np.sin(fronts)], axis=1)).astype(np.float32),
            true_box=true_box,
            needs_views=np.array(is_there and not inputs.pose[3] and has_view),
        )

    def _with_poses(self, said: Utterance, rng: random.Random) -> Utterance:
        """With a camera where one is known, and sometimes with a pose that is handed to the model."""
        graph = self.corpus.rooms.get(said.scan.scan_id)
        if graph is None or said.target is None or said.speaker is not None:
            return said
        has_own_camera = said.camera is not None
        said = with_camera(said, graph, rng)
        if rng.random() >= self.augmentation.known_pose:
            return said
        if not depends_on_view(said.text) or (sets_own_view(said.text) and not re.search(r"\b(me|my)\b", said.text)):
            return replace(said, speaker=Pose(*graph.somewhere(rng), rng.uniform(0, 2 * math.pi)))
        return replace(said, speaker=said.camera) if has_own_camera or said.headings else said

    def _thinned(
        self, said: Utterance, table: ObjectTable, drop: float, rng: random.Random, noise: np.random.Generator
    ) -> ObjectTable:
        """The table, at times without walls and floor, or with little but what the utterance mentions."""
        draw = rng.random()
        keeps_structure = draw >= self.augmentation.no_structure
        if keeps_structure and not drop:
            return table
        if draw < self.augmentation.sparse:
            drop = max(drop, rng.uniform(0.5, 1))
        text = said.text.lower()
        names = [*said.scan.names, "?"]
        needed = {names[row] for row in (*said.anchors, said.target) if row is not None}
        kept = [
            names[row] in needed
            or names[row].split()[-1] in text
            or (luck >= drop and (keeps_structure or names[row] not in STRUCTURE))
            for row, luck in zip(table.source_rows.tolist(), noise.random(len(table)).tolist(), strict=True)
        ]
        return table.take(np.flatnonzero(kept))

    def _would_be_read(self, objects: ObjectFeatures, text: str, said: Utterance) -> bool:
        """A wholly misnamed target is on no shortlist. Here it would give itself away as the odd one out."""
        own = objects.take(np.flatnonzero(objects.table.source_rows == said.target))
        return not len(own) or relevance(self.featurizer.lexicon, own, text)[0] > _LEAST_RELEVANCE

    def _rows_to_read(
        self, objects: ObjectFeatures, text: str, said: Utterance, most: int, noise: np.random.Generator
    ) -> Ints:
        """Leaving out objects that the utterance does not name makes a step several times cheaper."""
        if len(objects) <= most:
            return np.arange(len(objects))
        sources = objects.table.source_rows
        priority = relevance(self.featurizer.lexicon, objects, text) + 0.25 * noise.random(len(objects))
        priority[[row in said.anchors for row in sources.tolist()]] += 1
        for row in np.flatnonzero(sources == said.target):
            priority += np.sqrt(objects.probabilities @ objects.probabilities[row])
            priority[row] += 10
        return np.argsort(-priority)[:most]


def _without_kind(table: ObjectTable, true_names: Sequence[str], kind: str) -> ObjectTable:
    """A sentence about an only "table" would fit a "coffee table" too, so that goes with it."""
    names = [true_names[row] if row >= 0 else "" for row in table.source_rows.tolist()]
    is_only = names.count(kind) == 1
    return table.take(np.flatnonzero([name != kind and not (is_only and name.endswith(f" {kind}")) for name in names]))
