"""True sentences about any labelled scan, in many styles."""

import random
from dataclasses import dataclass

from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.synthesis.sentences import comparisons, compounds, descriptions, directions

_KINDS = (
    comparisons.by_distance,
    comparisons.by_measure,
    comparisons.by_color,
    comparisons.by_support,
    comparisons.between,
    comparisons.by_place,
    compounds.by_what_holds_it,
    compounds.by_color_and_distance,
    compounds.by_any_of_a_kind,
    compounds.landmark_first,
    directions.from_a_stated_view,
    directions.from_the_speaker,
    descriptions.by_name,
    descriptions.by_last_word,
    descriptions.by_use,
    descriptions.of_nothing,
    descriptions.at_length,
)
_ATTEMPTS = 3


@dataclass(frozen=True)
class SentenceMix:
    """The weight of each kind of sentence, by the name of the function that makes it."""

    by_distance: float = 24
    by_measure: float = 7
    by_color: float = 3
    by_support: float = 5
    between: float = 3
    by_place: float = 2
    by_what_holds_it: float = 5
    by_color_and_distance: float = 1
    by_any_of_a_kind: float = 2
    landmark_first: float = 5
    from_a_stated_view: float = 14
    from_the_speaker: float = 10
    by_name: float = 7
    by_last_word: float = 8
    by_use: float = 1
    of_nothing: float = 3
    at_length: float = 20


_USUAL_MIX = SentenceMix()


def describe(graph: SceneGraph, rng: random.Random, mix: SentenceMix = _USUAL_MIX) -> Utterance | None:
    """One sentence about the scan, or `None` where the kind that was drawn has nothing clear to say of it."""
    (kind,) = rng.choices(_KINDS, [getattr(mix, kind.__name__) for kind in _KINDS])
    return next(filter(None, (kind(graph, rng) for _ in range(_ATTEMPTS))), None)
