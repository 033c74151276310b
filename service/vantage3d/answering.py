"""The way out: a prediction in the room frame becomes an answer in the caller's."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from vantage3d.geometry.boxes import as_vector
from vantage3d.runtime.models import GroundingModels, Question
from vantage3d.runtime.prediction import Prediction
from vantage3d.scene.scene import Scene
from vantage3d.schemas.answers import Answer, BoxInfo, Candidate, ExpandedBy, ModelVersion, Viewpoint, ViewScore
from vantage3d.schemas.requests import GroundRequest
from vantage3d.timing import Stopwatch

EYE_HEIGHT = 1.6
"""Metres above the floor at which a predicted speaker's position is given."""
TOP_K = 5


@dataclass(frozen=True)
class Inquiry:
    """A question on its way through the models, with all that its answer needs."""

    request: GroundRequest
    scene: Scene
    scene_id: str | None
    texts: Sequence[str]
    expanded_by: ExpandedBy
    models: GroundingModels
    question: Question
    stopwatch: Stopwatch

    @property
    def group(self) -> Hashable:
        return id(self.models), self.question.model

    @property
    def key(self) -> Hashable:
        return self.group, self.scene.key, self.texts, self.request.viewpoint

    @property
    def shape(self) -> tuple[int, int]:
        return self.question.objects, self.question.words

    def answer(self, prediction: Prediction, started: float) -> Answer:
        """The answer, from the prediction of a batch that `started` at that reading of `perf_counter`."""
        self.stopwatch.lap("queue", until=started)
        self.stopwatch.lap("model")
        frame, name = self.scene.frame, self.question.model
        best_first = (-prediction.confidences).argsort(kind="stable")[: self.request.top_k or TOP_K]
        candidates = [self._candidate(prediction, row) for row in best_first.tolist()]
        views = zip(prediction.view_headings, prediction.view_scores, strict=True)
        return Answer(
            **vars(candidates[0]),
            found=prediction.found,
            viewpoint=self._viewpoint(prediction),
            view_scores=[ViewScore(direction=frame.heading_to_caller(view), score=score) for view, score in views],
            candidates=candidates,
            expanded_texts=list(self.texts),
            expanded_by=self.expanded_by,
            objects_in_scene=len(self.scene.objects),
            objects_read=prediction.objects_read,
            frame=self.scene.frame_info,
            scene_id=self.scene_id,
            model=ModelVersion(name=name, version=self.models.version(name)),
            timing_ms=self.stopwatch.report(),
        )

    def _candidate(self, prediction: Prediction, row: int) -> Candidate:
        scene = self.scene
        chosen, box = scene.objects[row], scene.objects[row].box
        if scene.is_detected:
            center, size = prediction.refined_centers[row], prediction.refined_sizes[row]
            box = BoxInfo.from_box(scene.frame.box_to_caller(center, size, scene.table.yaws[row]))
        return Candidate(object_id=chosen.id, label=chosen.label, confidence=prediction.confidences[row], box=box)

    def _viewpoint(self, prediction: Prediction) -> Viewpoint:
        given = self.request.viewpoint if prediction.pose_given else None
        if given is None:
            pose, frame = prediction.pose, self.scene.frame
            position = frame.point_to_caller((pose.x, pose.y, EYE_HEIGHT))
            direction = frame.heading_to_caller(pose.heading)
        else:
            position = given.position
            direction = as_vector(part / math.hypot(*given.direction) for part in given.direction)
        return Viewpoint(
            position=position,
            direction=direction,
            confidence=prediction.pose_confidence,
            source="predicted" if given is None else "given",
            view_dependent=prediction.view_dependent,
        )


def predict(inquiries: Sequence[Inquiry]) -> list[Prediction]:
    """Run inquiries of one group as one batch."""
    return inquiries[0].models.answer([inquiry.question for inquiry in inquiries])
