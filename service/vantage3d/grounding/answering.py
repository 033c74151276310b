"""The way out: a prediction in the room frame becomes an answer in the caller's."""

from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple, Self

import numpy as np
from pydantic_core import to_json

from vantage3d.geometry.arrays import greatest
from vantage3d.geometry.boxes import Vector, as_vector
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.model import GroundingModel
from vantage3d.grounding.prediction import Prediction
from vantage3d.grounding.question import Question
from vantage3d.grounding.room import Room
from vantage3d.language.expansion import ExpandedBy, Expansion, expand
from vantage3d.scene.scene import Scene
from vantage3d.schemas.answers import Answer, BoxInfo, Candidate, Match, MentionInfo, ModelVersion, Viewpoint, ViewScore
from vantage3d.timing import Stopwatch

EYE_HEIGHT = 1.6
"""Metres above the floor at which a predicted speaker's position is given."""

TOP_K = 5


class Ask(NamedTuple):
    """A question as plain data, which names its scene. Equal ones have one answer."""

    model: str
    scene_key: str
    scene_id: str | None
    top_k: int | None
    viewpoint: tuple[Vector, Vector] | None
    """A position and a direction."""
    exclude: tuple[int | str, ...]
    utterance: str = ""
    expansion: Expansion | None = None
    """An LLM's, where one is set."""

    def within(self, scene: Scene) -> tuple[Pose | None, tuple[int, ...]]:
        """The speaker's pose in the room frame, and the excluded rows."""
        pose = None if self.viewpoint is None else scene.frame.pose_to_room(*self.viewpoint)
        return pose, scene.rows_of(self.exclude, "exclude") if self.exclude else ()


class Reply(NamedTuple):
    """An answer as it leaves a worker, with the little that is counted of it."""

    untimed: bytes
    """Its JSON, but for `timing_ms`."""
    model: str
    found: bool
    expanded_by: ExpandedBy
    seconds: dict[str, float]
    """Of the stages that came before its batch ran."""
    span: tuple[float, float] = (0, 0)
    """The readings of `perf_counter` at which it left the queue, and was done."""

    def timed(self, stopwatch: Stopwatch) -> "TimedReply":
        stopwatch.lap("queue", until=self.span[0])
        for stage, seconds in self.seconds.items():
            stopwatch.skip(stage, seconds)
        stopwatch.lap("model", until=self.span[1])
        timing = stopwatch.report()
        return TimedReply(self, timing, b'%b,"timing_ms":%b}' % (self.untimed[:-1], to_json(timing)))


class TimedReply(NamedTuple):
    reply: Reply
    timing_ms: dict[str, float]
    json: bytes
    """A whole `Answer`."""

    @property
    def answer(self) -> Answer:
        return Answer.model_validate_json(self.json)


@dataclass(frozen=True)
class PendingAnswer:
    """All that an answer needs but its prediction."""

    ask: Ask
    scene: Scene
    expansion: Expansion
    model: GroundingModel
    question: Question
    seconds: dict[str, float]

    @classmethod
    def of(cls, ask: Ask, model: GroundingModel, scene: Scene, room: Room, scene_s: float) -> Self:
        started = perf_counter()
        expansion = ask.expansion or Expansion(expand(ask.utterance), "dictionary")
        question = Question(room, expansion.texts, *ask.within(scene), has_llm=ask.expansion is not None)
        return cls(ask, scene, expansion, model, question, {"scene": scene_s, "language": perf_counter() - started})

    def reply(self, prediction: Prediction) -> Reply:
        answer = self._answer(prediction)
        untimed = to_json(answer, exclude={"timing_ms"})
        return Reply(untimed, answer.model.name, answer.found, answer.expanded_by, self.seconds)

    def _answer(self, prediction: Prediction) -> Answer:
        best = prediction.ranked[: self.ask.top_k or TOP_K].tolist()
        named = self._candidates(prediction, list({*best, *prediction.matches.tolist()}))
        candidates = [named[row] for row in best]
        matches = zip(map(named.__getitem__, prediction.matches.tolist()), prediction.descriptions, strict=True)
        headings = [prediction.pose.heading, *prediction.view_headings.tolist()]
        gaze, *directions = self.scene.frame.headings_to_caller(headings).tolist()
        views = zip(directions, prediction.view_scores.tolist(), strict=True)
        return Answer(
            **vars(candidates[0]),
            status=prediction.status,
            found=prediction.status != "not_found",
            matches=[Match(**vars(candidate), description=description) for candidate, description in matches],
            mentions=self._mentions(prediction),
            message=prediction.message,
            viewpoint=self._viewpoint(prediction, gaze),
            view_scores=[ViewScore(direction=direction, score=score) for direction, score in views],
            candidates=candidates,
            expanded_texts=list(self.expansion.texts),
            expanded_by=self.expansion.source,
            objects_in_scene=self.scene.listed_count,
            objects_read=prediction.objects_read,
            frame=self.scene.frame_info,
            scene_id=self.ask.scene_id,
            model=ModelVersion(name=self.model.entry.name, version=str(self.model.entry.version)),
            timing_ms={},
        )

    def _candidates(self, prediction: Prediction, rows: list[int]) -> dict[int, Candidate]:
        scene = self.scene
        objects = scene.objects_at(rows)
        boxes = [chosen.box for chosen in objects]
        if (is_detected := scene.table.is_detected[rows]).any():
            refined = BoxInfo.from_boxes(scene.frame.boxes_to_caller(*prediction.table.take(rows).boxes))
            boxes = [new if is_ours else old for new, old, is_ours in zip(refined, boxes, is_detected, strict=True)]
        return {
            row: Candidate(
                object_id=chosen.id, label=chosen.label, confidence=prediction.confidences.item(row), box=box
            )
            for row, chosen, box in zip(rows, objects, boxes, strict=True)
        }

    def _mentions(self, prediction: Prediction) -> list[MentionInfo]:
        return [
            MentionInfo(
                text=self.ask.utterance[mention.start : mention.end],
                start=mention.start,
                end=mention.end,
                role=mention.role,
                object_ids=[self.scene.ids[row] for row in mention.rows],
            )
            for mention in prediction.mentions
        ]

    def _viewpoint(self, prediction: Prediction, direction: Vector) -> Viewpoint:
        given = self.ask.viewpoint if prediction.pose_given else None
        if given is None:
            pose = prediction.pose
            position = as_vector(self.scene.frame.points_to_caller((pose.x, pose.y, (pose.z or 0) + EYE_HEIGHT)))
        else:
            position, gaze = given
            direction = as_vector(np.divide(gaze, np.hypot.reduce(gaze)))
        return Viewpoint(
            position=position,
            direction=direction,
            confidence=greatest(prediction.view_scores),
            source="predicted" if given is None else "given",
            view_dependent=prediction.view_dependent,
        )
