"""The way out: a prediction in the room frame becomes an answer in the caller's."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from vantage3d.geometry.arrays import Ints
from vantage3d.geometry.boxes import as_vector
from vantage3d.grounding.model import GroundingModel
from vantage3d.grounding.prediction import Prediction
from vantage3d.grounding.question import Question
from vantage3d.language.expansion import Expansion
from vantage3d.scene.object_features import MAX_OBJECTS
from vantage3d.scene.scene import Scene
from vantage3d.schemas.answers import Answer, BoxInfo, Candidate, Match, MentionInfo, ModelVersion, Viewpoint, ViewScore
from vantage3d.schemas.requests import GroundRequest
from vantage3d.timing import Stopwatch

EYE_HEIGHT = 1.6
"""Metres above the floor at which a predicted speaker's position is given."""

TOP_K = 5

_USUAL_SHORTLIST = 16


@dataclass(frozen=True)
class PendingAnswer:
    """All that an answer needs but its prediction. It is the batcher's job."""

    request: GroundRequest
    scene: Scene
    scene_id: str | None
    expansion: Expansion
    model: GroundingModel
    question: Question
    stopwatch: Stopwatch

    @property
    def group(self) -> Hashable:
        return self.model

    @property
    def key(self) -> Hashable:
        return self.model, self.scene.key, self.expansion.texts, self.request.viewpoint, self.question.excluded

    @property
    def shape(self) -> tuple[int, int]:
        """The objects that its networks will read, at a guess, and its words."""
        most = MAX_OBJECTS if self.model.interpreter is None else _USUAL_SHORTLIST
        return min(most, len(self.question.room.objects)), len(self.request.utterance.split())

    def answer(self, prediction: Prediction, started: float) -> Answer:
        """The answer, from the prediction of a batch that `started` at that reading of `perf_counter`."""
        self.stopwatch.lap("queue", until=started)
        self.stopwatch.lap("model")
        candidates = self._candidates(prediction, prediction.ranked[: self.request.top_k or TOP_K])
        matches = zip(self._candidates(prediction, prediction.matches), prediction.descriptions, strict=True)
        directions = self.scene.frame.headings_to_caller(prediction.view_headings).tolist()
        views = zip(directions, prediction.view_scores.tolist(), strict=True)
        return Answer(
            **vars(candidates[0]),
            status=prediction.status,
            found=prediction.status != "not_found",
            matches=[Match(**vars(candidate), description=description) for candidate, description in matches],
            mentions=self._mentions(prediction),
            message=prediction.message,
            viewpoint=self._viewpoint(prediction),
            view_scores=[ViewScore(direction=direction, score=score) for direction, score in views],
            candidates=candidates,
            expanded_texts=list(self.expansion.texts),
            expanded_by=self.expansion.source,
            objects_in_scene=len(self.scene.listed),
            objects_read=prediction.objects_read,
            frame=self.scene.frame_info,
            scene_id=self.scene_id,
            model=ModelVersion(name=self.model.entry.name, version=str(self.model.entry.version)),
            timing_ms=self.stopwatch.report(),
        )

    def _candidates(self, prediction: Prediction, rows: Ints) -> list[Candidate]:
        scene = self.scene
        objects = [scene.objects[row] for row in rows.tolist()]
        boxes = [chosen.box for chosen in objects]
        if (is_detected := scene.table.is_detected[rows]).any():
            refined = BoxInfo.from_boxes(scene.frame.boxes_to_caller(*prediction.table.take(rows).boxes))
            boxes = [new if is_ours else old for new, old, is_ours in zip(refined, boxes, is_detected, strict=True)]
        return [
            Candidate(object_id=chosen.id, label=chosen.label, confidence=confidence, box=box)
            for chosen, confidence, box in zip(objects, prediction.confidences[rows].tolist(), boxes, strict=True)
        ]

    def _mentions(self, prediction: Prediction) -> list[MentionInfo]:
        return [
            MentionInfo(
                text=self.request.utterance[mention.start : mention.end],
                start=mention.start,
                end=mention.end,
                role=mention.role,
                object_ids=[self.scene.objects[row].id for row in mention.rows],
            )
            for mention in prediction.mentions
        ]

    def _viewpoint(self, prediction: Prediction) -> Viewpoint:
        given = self.request.viewpoint if prediction.pose_given else None
        if given is None:
            pose = prediction.pose
            position = as_vector(self.scene.frame.points_to_caller((pose.x, pose.y, (pose.z or 0) + EYE_HEIGHT)))
            direction = as_vector(self.scene.frame.headings_to_caller(pose.heading))
        else:
            position = given.position
            direction = as_vector(np.divide(given.direction, np.hypot.reduce(given.direction)))
        return Viewpoint(
            position=position,
            direction=direction,
            confidence=float(prediction.view_scores.max()),
            source="predicted" if given is None else "given",
            view_dependent=prediction.view_dependent,
        )


def predict(batch: Sequence[PendingAnswer]) -> list[Prediction]:
    """Run the questions of one group together."""
    return batch[0].model.predict([pending.question for pending in batch])
