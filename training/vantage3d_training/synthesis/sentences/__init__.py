"""True sentences about any labelled scan, in many styles."""

import random

from vantage3d_training.data.utterances import Utterance
from vantage3d_training.synthesis.sentences import comparisons, compounds, descriptions, directions
from vantage3d_training.synthesis.sentences.facts import Facts

_KINDS = {
    comparisons.by_distance: 24,
    comparisons.by_measure: 7,
    comparisons.by_color: 3,
    comparisons.by_support: 5,
    comparisons.between: 3,
    comparisons.by_place: 2,
    compounds.by_what_holds_it: 5,
    compounds.by_color_and_distance: 1,
    compounds.by_any_of_a_kind: 2,
    compounds.landmark_first: 5,
    directions.from_a_stated_view: 14,
    directions.from_the_speaker: 10,
    descriptions.by_name: 7,
    descriptions.by_last_word: 8,
    descriptions.by_use: 1,
    descriptions.of_nothing: 3,
    descriptions.at_length: 20,
}
_ATTEMPTS = 3

__all__ = ["Facts", "describe"]


def describe(facts: Facts, rng: random.Random) -> Utterance | None:
    """One sentence about the scan, or `None` where the kind that was drawn has nothing clear to say of it."""
    (kind,) = rng.choices(list(_KINDS), list(_KINDS.values()))
    return next(filter(None, (kind(facts, rng) for _ in range(_ATTEMPTS))), None)
