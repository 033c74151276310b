"""The way out: a prediction in the room frame becomes an answer in the caller's."""

from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple, Self

import numpy as np
from pydantic_core import to_json

from vantage3d.geometry.arrays import greatest
from vantage3d.geometry.boxes import Vector, as_vector
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.explanation import LinkedMention
from vantage3d.grounding.model import GroundingModel
from vantage3d.grounding.prediction import Prediction
from vantage3d.grounding.question import Question
from vantage3d.grounding.room import Room
from vantage3d.language.expansion import ExpandedBy, Expansion, expand
from vantage3d.scene.scene import Scene
from vantage3d.schemas.answers import Answer, BoxInfo
from vantage3d.timing import Stopwatch

EYE_HEIGHT = 1.6
"""Metres above the floor at which a predicted speaker's position is given."""

TOP_K = 5

_CANDIDATE = b'"object_id":%b,"label":%b,"confidence":%b,"box":%b'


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
        """An `Answer`, written directly: most of its text is boxes, which a scene has written already."""
        best, matches = prediction.ranked[: self.ask.top_k or TOP_K].tolist(), prediction.matches.tolist()
        named = self._candidates(prediction, list({*best, *matches}))
        described = zip(matches, map(to_json, prediction.descriptions), strict=True)
        untimed = b'{%b,%b,"matches":[%b],%b,"candidates":[%b],%b}' % (
            named[best[0]],
            _fields(status=prediction.status, found=prediction.found),
            b",".join([b'{%b,"description":%b}' % (named[row], description) for row, description in described]),
            self._reading(prediction),
            b",".join([b"{%b}" % named[row] for row in best]),
            self._provenance(prediction),
        )
        return Reply(untimed, self.model.entry.name, prediction.found, self.expansion.source, self.seconds)

    def _candidates(self, prediction: Prediction, rows: list[int]) -> dict[int, bytes]:
        """The fields of each `Candidate`."""
        scene = self.scene
        refined = {}
        if self.question.room.has_detections and (detected := [row for row in rows if scene.table.is_detected[row]]):
            boxes = BoxInfo.from_boxes(scene.frame.boxes_to_caller(*prediction.table.take(detected).boxes))
            refined = dict(zip(detected, map(to_json, boxes), strict=True))
        return {
            row: _CANDIDATE % (object_id, label, to_json(prediction.confidences.item(row)), refined.get(row, box))
            for row, (object_id, label, box) in zip(rows, map(scene.json_of, rows), strict=True)
        }

    def _reading(self, prediction: Prediction) -> bytes:
        headings = [prediction.pose.heading, *prediction.view_headings.tolist()]
        gaze, *directions = self.scene.frame.headings_to_caller(headings).tolist()
        views = zip(directions, prediction.view_scores.tolist(), strict=True)
        return _fields(
            mentions=list(map(self._mention, prediction.mentions)),
            message=prediction.message,
            viewpoint=self._viewpoint(prediction, gaze),
            view_scores=[{"direction": direction, "score": score} for direction, score in views],
        )

    def _provenance(self, prediction: Prediction) -> bytes:
        return _fields(
            expanded_texts=self.expansion.texts,
            expanded_by=self.expansion.source,
            objects_in_scene=self.scene.listed_count,
            objects_read=prediction.objects_read,
            frame=vars(self.scene.frame_info),
            scene_id=self.ask.scene_id,
            model={"name": self.model.entry.name, "version": str(self.model.entry.version)},
        )

    def _mention(self, mention: LinkedMention) -> dict[str, object]:
        return {
            "text": self.ask.utterance[mention.start : mention.end],
            "start": mention.start,
            "end": mention.end,
            "role": mention.role,
            "object_ids": [self.scene.ids[row] for row in mention.rows],
        }

    def _viewpoint(self, prediction: Prediction, direction: Vector) -> dict[str, object]:
        given = self.ask.viewpoint if prediction.pose_given else None
        if given is None:
            pose = prediction.pose
            position = self.scene.frame.points_to_caller((pose.x, pose.y, (pose.z or 0) + EYE_HEIGHT)).tolist()
        else:
            position, gaze = given
            direction = as_vector(np.divide(gaze, np.hypot.reduce(gaze)))
        return {
            "position": position,
            "direction": direction,
            "confidence": greatest(prediction.view_scores),
            "source": "predicted" if given is None else "given",
            "view_dependent": prediction.view_dependent,
        }


def _fields(**values: object) -> bytes:
    """JSON, without the braces."""
    return to_json(values)[1:-1]
