"""A question on its way through a model's stages."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import Inputs
from vantage3d.grounding.resolution.resolver import Resolution
from vantage3d.grounding.room import Room


@dataclass(frozen=True)
class Question:
    """One utterance about one room."""

    room: Room
    texts: Sequence[str]
    """The expansion of an utterance that passed `check_utterance`."""
    pose: Pose | None = None
    """In the room frame."""
    excluded: tuple[int, ...] = ()
    """Rows of the room's table that are not the answer."""
    has_llm: bool = False
    """Whether an LLM was asked for the texts. The same for all the questions of a batch."""

    @cached_property
    def is_allowed(self) -> Bools:
        """Which of the room's objects may be the answer."""
        is_thing, sources = self.room.is_thing, self.room.objects.table.source_rows
        return is_thing & ~np.isin(sources, self.excluded) if self.excluded else is_thing

    @property
    def has_candidates(self) -> bool:
        return not self.excluded or bool(self.is_allowed.any())


@dataclass(frozen=True)
class Shortlisted:
    """A question that is read and linked, and ready for the networks."""

    question: Question
    resolution: Resolution | None
    """`None` for a model that has no reader."""
    relevance: Floats
    """How plainly the utterance's words name each of the room's objects."""
    rows: Ints
    """Those of the room's objects that the networks read."""
    is_offered: Bools
    """Whether each of those may be the answer."""
    inputs: dict[Featurizer, Inputs]
    """Networks that read the same share them."""

    @property
    def common_inputs(self) -> Inputs:
        """For the fields that all networks read alike."""
        return next(iter(self.inputs.values()))
