"""A grounding model: its stages in order. Read, link, shortlist, reason with one or more networks, decide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.grounding.decider import Decider, Judgement
from vantage3d.grounding.ensemble import Calibration, CombinedOutputs, combine
from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import Outputs
from vantage3d.grounding.interpreter import Interpreter, resolve
from vantage3d.grounding.members import Member, run_members
from vantage3d.grounding.point_sets import PointSets
from vantage3d.grounding.prediction import Prediction
from vantage3d.grounding.question import Question, Shortlisted
from vantage3d.grounding.resolution.resolver import Resolution
from vantage3d.grounding.room import Room
from vantage3d.grounding.shortlist import by_meaning, by_words, relevance
from vantage3d.inference.batching import LIMITS, BatchLimits
from vantage3d.inference.store import Entry
from vantage3d.language.parse import Parse
from vantage3d.scene.labeller import Labeller
from vantage3d.scene.scene import KeptPoints
from vantage3d.scene.table import ObjectTable


@dataclass(frozen=True, eq=False)
class GroundingModel:
    """From an object table and texts to predictions. Safe to share between threads."""

    entry: Entry
    members: dict[str, Member]
    calibration: Calibration
    labeller: Labeller
    room_key: str
    """Models with one key prepare a scene alike."""
    interpreter: Interpreter | None = None
    decider: Decider | None = None
    """Without these two, the networks read the whole room and decide alone."""

    def prepare(
        self, table: ObjectTable, structure: ObjectTable | None = None, points: KeptPoints | None = None
    ) -> Room:
        samplings = {featurizer.sampling for featurizer in self._featurizers}
        return Room.prepare(self.labeller, table, structure, points, filter(None, samplings), self.interpreter)

    @property
    def reads_points(self) -> bool:
        return any(featurizer.sampling for featurizer in self._featurizers)

    def predict(self, questions: Sequence[Question], limits: BatchLimits = LIMITS["cpu"]) -> list[Prediction]:
        """Each network takes the questions in batches of its own, by the lengths that it reads.

        Every step is taken for all the questions before the next, so that its code stays in the processor's caches.
        """
        shortlisted = self.shortlist(questions, limits)
        return self.decode(shortlisted, self.run(shortlisted, limits))

    def shortlist(self, questions: Sequence[Question], limits: BatchLimits = LIMITS["cpu"]) -> list[Shortlisted]:
        """Read each sentence, link its mentions, and make the networks' inputs of the objects that matter."""
        resolutions: list[Resolution | None] = [None] * len(questions)
        if self.interpreter is not None:
            parses = self.interpreter.read([question.texts[0] for question in questions], limits)
            resolutions = list(map(_resolved, questions, parses))
        lexicon = self._featurizers[0].lexicon
        named = [relevance(lexicon, question.room.objects, question.texts[0]) for question in questions]
        rows = list(map(self._rows, questions, resolutions, named))
        return list(map(self._shortlisted, questions, resolutions, named, rows))

    def run(self, questions: Sequence[Shortlisted], limits: BatchLimits = LIMITS["cpu"]) -> list[dict[str, Outputs]]:
        """For each question, each network's outputs."""
        return run_members(self.members, questions, limits)

    def combined(self, shortlisted: Shortlisted, outputs: Mapping[str, Outputs]) -> CombinedOutputs:
        return combine(outputs, self.calibration, len(shortlisted.rows), shortlisted.question.room.unsure_share)

    def decode(self, questions: Sequence[Shortlisted], outputs: Sequence[Mapping[str, Outputs]]) -> list[Prediction]:
        combined = list(map(self.combined, questions, outputs))
        if self.decider is None:
            judgements = list(map(Judgement.of_networks, questions, combined))
        else:
            judgements = self.decider.judge(questions, combined)
        return Prediction.of_each(questions, combined, judgements)

    @cached_property
    def _featurizers(self) -> list[Featurizer]:
        return list(dict.fromkeys(member.graph.featurizer for member in self.members.values()))

    def _rows(self, question: Question, resolution: Resolution | None, named: Floats) -> Ints:
        room, is_allowed = question.room, _is_allowed(question)
        if resolution is None or room.index is None:
            most = min(featurizer.most_objects for featurizer in self._featurizers)
            return by_words(room.objects, named, is_allowed, question.pose, most)
        return by_meaning(resolution, room.index, named, is_allowed, room.unsure_share)

    def _shortlisted(self, question: Question, resolution: Resolution | None, named: Floats, rows: Ints) -> Shortlisted:
        room = question.room
        objects = room.objects.select(rows, _is_allowed(question)[rows])
        floor = 0.0
        if question.pose is not None and room.index is not None and (storey := room.index.storey_of(question.pose)):
            floor = float(room.index.layout.floors[storey])
        inputs = {
            each: each(
                objects,
                each.worth_reading(question.texts, question.has_llm),
                question.pose,
                self._points(room, each, rows),
                floor,
            )
            for each in self._featurizers
        }
        return Shortlisted(question, resolution, named, rows, objects.is_offered, inputs)

    def _points(self, room: Room, featurizer: Featurizer, rows: Ints) -> PointSets | None:
        if featurizer.sampling is None:
            return None
        if not room.point_sets:
            raise InvalidInput(f"The model '{self.entry.name}' reads points, and this scene has none.", "points_needed")
        return room.point_sets[featurizer.sampling].take(rows)


def _is_allowed(question: Question) -> Bools:
    """Where all are excluded, an answer still has a best guess."""
    return question.is_allowed if question.has_candidates else question.room.is_thing


def _resolved(question: Question, parse: Parse) -> Resolution | None:
    index = question.room.index
    return None if index is None else resolve(index, parse, question.pose, _is_allowed(question))
