"""The first two stages: read a sentence, and link its mentions to a room's objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vantage3d.geometry.arrays import Bools
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.resolution.colors import Palette
from vantage3d.grounding.resolution.index import SceneIndex, noun_of
from vantage3d.grounding.resolution.layout import Viewer
from vantage3d.grounding.resolution.resolver import Resolution, Resolver
from vantage3d.inference.batching import BatchLimits
from vantage3d.language.linker import Linker
from vantage3d.language.parse import Parse
from vantage3d.language.reader import Reader
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.table import ObjectTable


@dataclass(frozen=True, eq=False)
class Interpreter:
    """Safe to share between threads."""

    reader: Reader
    linker: Linker

    def index(self, objects: ObjectFeatures, source: ObjectTable) -> SceneIndex:
        """`source` is the table that the objects were made from, with the caller's own labels."""
        own = zip(objects.table.source_rows.tolist(), objects.table.labels, strict=True)
        labels = [(guesses if row < 0 else source.labels[row] or guesses)[0][0] for row, guesses in own]
        return SceneIndex(self.linker, self._palette, objects, labels)

    def read(self, utterances: Sequence[str], limits: BatchLimits) -> list[Parse]:
        parses = self.reader.read(utterances, limits)
        self.linker.encoded(noun_of(mention.name) for parse in parses for mention in parse.mentions)  # in one run
        return parses

    @cached_property
    def _palette(self) -> Palette:
        return Palette(self.linker.colors)


def resolve(index: SceneIndex, parse: Parse, pose: Pose | None, is_allowed: Bools) -> Resolution:
    """`pose` is in the room frame."""
    speaker = None
    if pose is not None:
        inside = index.objects.axes.pose_in(pose)
        storey = index.storey_of(pose)
        speaker = Viewer(
            np.array([inside.x, inside.y]), np.array([np.cos(inside.heading), np.sin(inside.heading)]), storey
        )
    return Resolver(index, parse, speaker, is_allowed).resolve()
