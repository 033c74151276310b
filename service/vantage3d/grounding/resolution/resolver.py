"""Runs one sentence's tree against one scene."""

from dataclasses import dataclass, field

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, Ints, greatest
from vantage3d.grounding.resolution import landmarks, traits
from vantage3d.grounding.resolution.index import SceneIndex, noun_of, tokens_of
from vantage3d.grounding.resolution.landmarks import Landmark, Related
from vantage3d.grounding.resolution.layout import Viewer
from vantage3d.grounding.resolution.naming import Naming, name_mention
from vantage3d.grounding.resolution.pairs import Pairs
from vantage3d.grounding.resolution.traits import Candidates
from vantage3d.grounding.resolution.verdict import FAMILIES, Family, Verdict, strong
from vantage3d.grounding.resolution.words import WITH_WORDS, Described
from vantage3d.language.parse import Constraint, Mention, Parse
from vantage3d.scene.table import STRUCTURE

_LEAST_LINK = 0.02
_PRESENT = 0.25
"""A landmark that fits so well is there. People's words for things, and detectors', are loose."""
_LEAST_WEIGHT = 0.04
_MERELY_A_KIND = 0.3
"""The preference for a mug, where a cup is asked for and there is one."""
_RULED_OUT = 0.02
_MOST_RESCALING = 4
_WITH_LANDMARKS = frozenset({*landmarks.RELATIONS, *landmarks.WITH_AN_AMOUNT})
_WITHOUT_LANDMARKS = frozenset({*traits.TRAITS, *traits.WITH_AN_AMOUNT, *WITH_WORDS, "count", "to_room"})
_VIEWING_DISTANCE = 2.0
_RANK_ENDINGS = ("est", "most", "top", "bottom", "middle", "medium", "least_long", "alone")


class Resolved:
    """The candidates for one mention. Each array has a value for each of `rows`."""

    def __init__(self, naming: Naming, rows: Ints, links: Floats, is_same: Floats, wanted: float) -> None:
        self.naming = naming
        self.rows = rows
        self.links = links
        """That it is of the kind."""
        self.is_same = is_same
        """That its label says just what the mention does."""
        self.wanted = wanted
        """How many; infinite for all that fit."""
        self.verdicts = np.ones((2, len(FAMILIES), len(rows)))
        """By family: that what is said of it holds, and that no other fits what is said better."""
        self.holds = links.astype(float)
        """That it is of the kind, and that all of it holds."""
        self.preference: Floats | float = 1.0
        """Of all families."""
        self._fits: Floats | None = None

    @property
    def fits(self) -> Floats:
        """All things considered."""
        if self._fits is None:
            self._fits = self.holds * self.preference
            if self.wanted == 1 and len(self.rows) > 1:
                exactness = _MERELY_A_KIND + (1 - _MERELY_A_KIND) * self.is_same
                self._fits *= np.minimum(1, exactness / greatest(exactness[strong(self._fits)]))
        return self._fits

    def best_first(self, is_kept: np.ndarray) -> Ints:
        """The `rows` that `is_kept` marks, in order of how well they fit."""
        order = (-self.fits).argsort(kind="stable")
        return np.asarray(self.rows[order[is_kept[order]]])

    def apply(self, family: Family, truth: Floats | float = 1.0, preference: Floats | float = 1.0) -> None:
        self.verdicts[0, FAMILIES.index(family)] *= truth
        self.verdicts[1, FAMILIES.index(family)] *= preference
        self.holds = self.holds * truth
        self.preference = self.preference * preference
        self._fits = None


@dataclass
class Resolution:
    """A sentence's meaning in one scene."""

    parse: Parse
    other_targets: Floats
    """For each of the scene's objects: that it is of a kind which the reader half took for the target's."""
    mentions: dict[Mention, Resolved] = field(default_factory=dict)
    missing: list[Mention] = field(default_factory=list)
    """The landmarks that the sentence rests on, and the scene lacks."""
    lacks_viewpoint: float = 0.0
    """That something is said from the speaker's own place, which nobody gave."""

    @property
    def target(self) -> Resolved:
        return self.mentions[self.parse.target]


class Resolver:
    """`is_allowed` says which objects may be the answer. All may be landmarks."""

    def __init__(self, index: SceneIndex, parse: Parse, speaker: Viewer | None, is_allowed: Bools) -> None:
        self._index = index
        self._parse = parse
        self._is_allowed = is_allowed
        self._resolution = Resolution(parse, np.zeros(len(index)))
        self._viewer = speaker

    def resolve(self) -> Resolution:
        parse = self._parse
        for view in parse.views:
            self._viewer = self._stated_viewer(view) or self._viewer
        self._resolved(parse.target)
        for mention in parse.mentions:
            if mention.role not in ("aside", "target"):
                self._resolved(mention)
        others = self._resolution.other_targets
        for mention, share in parse.other_targets:
            np.maximum(others, share * self._index.kind(noun_of(mention.name))[0], out=others)
        return self._resolution

    def _resolved(self, mention: Mention) -> Resolved:
        """It is recorded before its constraints are applied, so that a tree with a cycle in it ends."""
        known = self._resolution.mentions
        if mention in known:
            return known[mention]
        is_target = mention.role in ("target", "second_target")
        naming = name_mention(self._index, mention, self._parse, self._is_allowed)
        links = naming.links * self._is_allowed if is_target else naming.links
        rows = (links >= min(_LEAST_LINK, best)).nonzero()[0] if (best := greatest(links)) else np.array([0])
        resolved = Resolved(naming, rows, links[rows], naming.is_same[rows], _how_many(mention))
        known[mention] = resolved
        ranks = list(filter(_is_a_rank, naming.constraints))
        for constraint in naming.constraints:
            if constraint not in ranks:
                self._constrain(resolved, constraint)
        if mention is self._parse.target:
            self._rule_out(resolved)
        for constraint in ranks:
            self._constrain(resolved, constraint)
        if mention.form == "thing" and {each.relation for each in naming.constraints} & traits.FROM_A_GAZE:
            self._constrain(resolved, Constraint({"near_me": 1}))  # of all that is behind me, the nearest is meant
        return resolved

    def _constrain(self, resolved: Resolved, constraint: Constraint) -> None:
        """Each reading counts by its probability, and what is left of that says nothing."""
        weights = resolved.holds * resolved.preference**0.5 + 1e-9
        truth: Floats | float = 1.0
        preference: Floats | float = 1.0
        family: Family | None = None
        for relation, probability in _readings(constraint):
            verdict = self._verdict(relation, probability, constraint, resolved.rows, weights)
            if verdict is not None:
                own_truth, own_preference = verdict.weighed(weights, resolved.wanted)
                truth = truth + probability * (own_truth - 1)
                preference = preference + probability * (own_preference - 1)
                family = family or verdict.family
        if family is not None:
            resolved.apply(family, np.maximum(truth, 0), np.maximum(preference, 0))

    def _verdict(
        self, relation: str, probability: float, constraint: Constraint, rows: Ints, weights: Floats
    ) -> Verdict | None:
        """`None` where the relation lacks what it needs."""
        value = constraint.value
        amount = None if value is None else value.amount
        if constraint.landmarks:
            return self._landmark_verdict(relation, constraint, rows, weights, amount)
        if relation in WITH_WORDS and value is not None:
            return WITH_WORDS[relation](Described(self._index, rows, weights, value.text))
        trait = traits.TRAITS.get(relation) or (None if amount is None else traits.WITH_AN_AMOUNT.get(relation))
        viewer = self._viewer
        needs_place = relation in traits.FROM_A_PLACE and not (viewer and viewer.is_placed)
        if needs_place or (relation in traits.FROM_A_GAZE and viewer is None):
            self._resolution.lacks_viewpoint += probability
            return None
        amount = None if relation in traits.TRAITS else amount
        return None if trait is None else trait(Candidates(self._index, rows, weights, amount, viewer))

    def _landmark_verdict(
        self, relation: str, constraint: Constraint, rows: Ints, weights: Floats, amount: float | None
    ) -> Verdict | None:
        judge = landmarks.RELATIONS.get(relation) or (
            None if amount is None else landmarks.WITH_AN_AMOUNT.get(relation)
        )
        if judge is None:
            return None
        found = [self._landmark(mention) for mention in constraint.landmarks]
        present = [landmark for landmark in found if landmark is not None]
        if len(present) == len(found):
            return judge(Related(self._index, rows, weights, present, amount, self._viewer))
        absent = [mention for mention, landmark in zip(constraint.landmarks, found, strict=True) if landmark is None]
        naming = self._resolved(absent[0]).naming
        if naming.is_a_room:
            in_room = "not_in_room" if relation in landmarks.NEGATIONS else "in_room"
            return WITH_WORDS[in_room](Described(self._index, rows, weights, absent[0].name))
        if relation in landmarks.NEGATIONS or tokens_of(naming.noun) & set(STRUCTURE):
            return None
        self._resolution.missing += [each for each in absent if each.role == "landmark"]
        return Verdict("place", _RULED_OUT)

    def _landmark(self, mention: Mention) -> Landmark | None:
        resolved = self._resolved(mention)
        fits = resolved.fits
        if greatest(resolved.links) < _PRESENT or greatest(resolved.holds) < _PRESENT / 2:
            return None
        weights = np.zeros(len(self._index))
        weights[resolved.rows] = np.minimum(1, fits * (2 / max(greatest(fits), 1e-9))) ** 2
        rows = (weights > _LEAST_WEIGHT).nonzero()[0]
        return Landmark(rows, weights) if len(rows) else None

    def _rule_out(self, target: Resolved) -> None:
        """What is forbidden, and what is where it should be put already."""
        weights = target.holds
        for mention in self._parse.with_role("excluded"):
            excluded = self._resolved(mention)
            fits = np.zeros(len(self._index))
            fits[excluded.rows] = excluded.fits
            left = 1 - (1 - _RULED_OUT) * np.clip(2 * fits[target.rows] - 0.6, 0, 1)
            is_singled_out = bool(excluded.naming.constraints) and (fits > 0.5).sum() == 1
            if is_singled_out or (left * weights).max() > 0.3 * weights.max():  # "not that mug" says nothing of which
                target.apply("exclusion", truth=left)
        for mention in self._parse.with_role("destination"):
            if (destination := self._landmark(mention)) is None:
                continue
            pairs = Pairs.nearby(self._index.layout, target.rows, destination.rows)
            is_there = pairs.inside() if self._parse.destination_relation == "put_in" else pairs.on()
            if self._parse.destination_relation == "put_by":
                is_there = np.maximum(is_there, pairs.gaps < 0.3)
            is_there = np.where(pairs.is_another, np.minimum(1, 1.4 * is_there), len(destination.rows) == 1)
            left = 1 - (mention.sureness - _RULED_OUT) * (is_there * destination.weights[pairs.others]).max(axis=1)
            target.apply("exclusion", preference=np.minimum(1, left / left[strong(target.holds)].max()))

    def _stated_viewer(self, view: Constraint) -> Viewer | None:
        layout = self._index.layout
        found = [self._landmark(mention) for mention in view.landmarks]
        if not found or found[0] is None:
            return None
        is_several = view.relation == "view_facing" and view.landmarks[0].number != "one"
        rows = np.flatnonzero(strong(found[0].weights)) if is_several else found[0].weights.argmax(0, keepdims=True)
        place = layout.centers[rows, :2].mean(axis=0)
        gaze = layout.gaze_at(rows)
        storey = int(layout.storeys[rows[0]])
        if view.relation == "view_facing":
            return Viewer(place - _VIEWING_DISTANCE * gaze, gaze, storey, is_placed=False)
        if len(found) > 1 and found[1] is not None:
            sight = layout.centers[found[1].weights.argmax(), :2] - place
            return Viewer(place, sight / length if (length := np.hypot(*sight)) else -gaze, storey)
        return Viewer(place, -gaze, storey)


def _readings(constraint: Constraint) -> list[tuple[str, float]]:
    """The likeliest first. Those that cannot be, such as `on` with no landmark, give their share to the others."""
    known = _WITH_LANDMARKS if constraint.landmarks else _WITHOUT_LANDMARKS
    possible = {relation: probability for relation, probability in constraint.relations.items() if relation in known}
    scale = min(_MOST_RESCALING, sum(constraint.relations.values()) / max(sum(possible.values()), 1e-6))
    return sorted(((relation, scale * each) for relation, each in possible.items()), key=lambda item: -item[1])


def _how_many(mention: Mention) -> float:
    for constraint in mention.constraints:
        if constraint.relation == "count" and constraint.value and constraint.value.amount:
            return max(1, constraint.value.amount)
    is_one = mention.number == "one" or (mention.number == "any" and any(map(_is_a_rank, mention.constraints)))
    return 1 if is_one else np.inf


def _is_a_rank(constraint: Constraint) -> bool:
    """Ranks are taken among what the other constraints leave."""
    relation = constraint.relation
    return relation.startswith(("nth_", "your_")) or relation.removesuffix("_me").endswith(_RANK_ENDINGS)
