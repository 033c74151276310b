"""What a model says about one question, in the room frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints, is_among, trues
from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import turn
from vantage3d.grounding.decider import Judgement
from vantage3d.grounding.ensemble import CombinedOutputs
from vantage3d.grounding.explanation import Explanation, LinkedMention, explain
from vantage3d.grounding.question import Shortlisted
from vantage3d.grounding.status import Outcome, decide
from vantage3d.grounding.viewpoint import ViewpointEstimate, estimate_viewpoint
from vantage3d.language.views import depends_on_view
from vantage3d.scene.table import ObjectTable
from vantage3d.schemas.answers import Status


@dataclass(frozen=True)
class Prediction:
    """Rows are those of the object table that the question was asked about."""

    status: Status
    confidences: Floats
    """`(n,)` the calibrated probability that each object is meant; 0 for one that is no candidate."""
    ranked: Ints
    """All that are not excluded, the best first."""
    matches: Ints
    descriptions: list[str | None]
    """Of each match."""
    mentions: list[LinkedMention]
    message: str
    pose: Pose
    """A predicted one's `z` is the floor of its storey."""
    pose_given: bool
    """Whether `pose` is the caller's own."""
    view_dependent: bool
    view_headings: Floats
    """`(4,)` radians counter-clockwise from +x."""
    view_scores: Floats
    """`(4,)` summing to 1."""
    objects_read: int
    """By the networks."""
    table: ObjectTable
    """With the boxes of detected objects as the model refined them."""

    @property
    def found(self) -> bool:
        return self.status != "not_found"

    @classmethod
    def of_each(
        cls, questions: Sequence[Shortlisted], combined: Sequence[CombinedOutputs], judgements: Sequence[Judgement]
    ) -> list[Self]:
        outcomes = [
            decide(judgement, each.resolution, has_candidates=each.question.has_candidates)
            for each, judgement in zip(questions, judgements, strict=True)
        ]
        explanations = [
            explain(outcome, each.resolution, each.question.room)
            for each, outcome in zip(questions, outcomes, strict=True)
        ]
        viewpoints = list(map(_viewpoint, questions, combined, outcomes))
        return list(map(cls._of, questions, combined, outcomes, explanations, viewpoints))

    @classmethod
    def _of(
        cls,
        shortlisted: Shortlisted,
        combined: CombinedOutputs,
        outcome: Outcome,
        explanation: Explanation,
        viewpoint: ViewpointEstimate,
    ) -> Self:
        question = shortlisted.question
        room = question.room
        sources = room.objects.table.source_rows
        confidences = np.zeros(len(room.table))
        ranked = sources[outcome.ranked]
        confidences[ranked] = outcome.confidences
        if outcome.status == "found" and len(outcome.matches) > 1:  # a second target is as sure as its request
            others = outcome.matches[~is_among(outcome.matches, outcome.ranked[outcome.confidences > 0.5])]
            confidences[sources[others]] = outcome.confidences[0]
        is_unranked = trues(len(confidences))
        is_unranked.put([*ranked.tolist(), *question.excluded], False)
        return cls(
            status=outcome.status,
            confidences=confidences,
            ranked=np.concatenate([ranked, is_unranked.nonzero()[0]]),
            matches=sources[outcome.matches],
            descriptions=explanation.descriptions,
            mentions=explanation.mentions,
            message=explanation.message,
            pose=viewpoint.pose,
            pose_given=bool(shortlisted.common_inputs.pose[3]),
            view_dependent=depends_on_view(question.texts[0]) or outcome.status == "needs_viewpoint",
            view_headings=viewpoint.view_headings,
            view_scores=viewpoint.view_scores,
            objects_read=room.count_read(shortlisted.rows),
            table=_refined(shortlisted, combined) if room.has_detections else room.table,
        )


def _viewpoint(shortlisted: Shortlisted, combined: CombinedOutputs, outcome: Outcome) -> ViewpointEstimate:
    """In the room frame, on the answer's storey."""
    room = shortlisted.question.room
    axes, best = room.objects.axes, int(outcome.ranked[0])
    target = int(((shortlisted.rows == best) * 2 + combined.probabilities).argmax())
    storey = 0 if room.index is None else room.index.layout.storeys[best]
    floor = 0.0 if room.index is None else room.index.layout.floors[storey]
    inside = estimate_viewpoint(combined, shortlisted.common_inputs, room.free_floors[storey], target)
    level = axes.pose_out(inside.pose)
    pose = Pose(level.x, level.y, level.heading, float(floor and floor + axes.origin[2]))
    return ViewpointEstimate(pose, inside.view_headings + axes.heading, inside.view_scores)


def _refined(shortlisted: Shortlisted, outputs: CombinedOutputs) -> ObjectTable:
    """The room's table, with the boxes that were read moved and resized."""
    room = shortlisted.question.room
    table = room.table.take(np.arange(len(room.table)))
    heading = room.objects.axes.heading
    read = shortlisted.is_offered
    rows = room.objects.table.source_rows[shortlisted.rows[read]]
    scales = outputs.scales[read]
    along = np.cos(table.yaws[rows] - heading)[:, None] ** 2
    table.centers[rows] += turn(outputs.shifts[read], heading)
    table.sizes[rows] *= np.exp(along * scales + (1 - along) * scales[:, [1, 0, 2]])
    return table
