"""A grounding model: one or more networks behind one interface, whatever their architecture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vantage3d.errors import InvalidInput
from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import turn
from vantage3d.grounding.ensemble import Calibration, CombinedOutputs, combine
from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import Inputs, NetworkOutputs, Outputs
from vantage3d.grounding.prediction import Prediction
from vantage3d.grounding.room import Room
from vantage3d.grounding.shortlist import shortlist
from vantage3d.grounding.viewpoint import estimate_viewpoint
from vantage3d.inference.padding import present_fields, stack
from vantage3d.inference.sessions import Network
from vantage3d.inference.store import Entry
from vantage3d.language.views import depends_on_view
from vantage3d.scene.labeller import Labeller
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.scene import KeptPoints
from vantage3d.scene.table import ObjectTable


@dataclass(frozen=True)
class Question:
    """One utterance about one room, ready for a model's networks."""

    room: Room
    objects: ObjectFeatures
    """Those of the room's that are read."""
    inputs: dict[Featurizer, Inputs]
    """Networks that read the same share them."""
    view_dependent: bool

    @property
    def common_inputs(self) -> Inputs:
        """For the fields that all networks read alike."""
        return next(iter(self.inputs.values()))


@dataclass(frozen=True)
class Member:
    """One network of a model."""

    network: Network
    featurizer: Featurizer
    is_batched: bool
    """Otherwise its manifest fixes the batch at one question."""

    def run(self, questions: Sequence[Question]) -> list[Outputs]:
        inputs = [question.inputs[self.featurizer] for question in questions]
        outputs = []
        for batch in [inputs] if self.is_batched else [[one] for one in inputs]:
            arrays = self.network(present_fields(stack(batch)))
            outputs += [
                NetworkOutputs(**{name: array[row] for name, array in arrays.items()}) for row in range(len(batch))
            ]
        return outputs


@dataclass(frozen=True, eq=False)
class GroundingModel:
    """From an object table and texts to predictions. Safe to share between threads."""

    entry: Entry
    members: dict[str, Member]
    calibration: Calibration
    labeller: Labeller
    room_key: str
    """Models with one key prepare a scene alike."""

    def prepare(
        self, table: ObjectTable, structure: ObjectTable | None = None, points: KeptPoints | None = None
    ) -> Room:
        samplings = {member.featurizer.sampling for member in self.members.values()}
        return Room.prepare(self.labeller, table, structure, points, filter(None, samplings))

    def question(self, room: Room, texts: Sequence[str], pose: Pose | None = None) -> Question:
        """`texts` are the expansion of an utterance that passed `check_utterance`, and `pose` is in the room frame."""
        featurizers = list(dict.fromkeys(member.featurizer for member in self.members.values()))
        most = min(featurizer.most_objects for featurizer in featurizers)
        rows = shortlist(featurizers[0].lexicon, room.objects, texts[0], pose, most)
        objects = room.objects if len(rows) == len(room.objects) else room.objects.take(rows)
        inputs = {}
        for featurizer in featurizers:
            points = None
            if featurizer.sampling is not None:
                if not room.point_sets:
                    raise InvalidInput(
                        f"The model '{self.entry.name}' reads points, and this scene has none.", "points_needed"
                    )
                points = room.point_sets[featurizer.sampling].take(rows)
            inputs[featurizer] = featurizer(objects, texts, pose, points)
        return Question(room, objects, inputs, depends_on_view(texts[0]))

    def run(self, questions: Sequence[Question]) -> list[dict[str, Outputs]]:
        """For each question, each network's outputs."""
        by_member = [member.run(questions) for member in self.members.values()]
        return [dict(zip(self.members, outputs, strict=True)) for outputs in zip(*by_member, strict=True)]

    def predict(self, questions: Sequence[Question]) -> list[Prediction]:
        return list(map(self.decode, questions, self.run(questions)))

    def decode(self, question: Question, outputs: Mapping[str, Outputs]) -> Prediction:
        room = question.room
        axes = room.objects.axes
        combined = combine(outputs, self.calibration, len(question.objects), room.unsure_share)
        viewpoint = estimate_viewpoint(combined, question.common_inputs, room.free_floor)
        is_candidate = ~question.objects.table.is_context
        confidences = np.zeros(len(room.table))
        confidences[question.objects.table.source_rows[is_candidate]] = combined.confidences[is_candidate]
        left_out = int((~room.objects.table.is_context).sum() - is_candidate.sum())
        return Prediction(
            confidences=confidences,
            found=combined.found_margin > 0,
            pose=axes.pose_out(viewpoint.pose),
            pose_given=bool(question.common_inputs.pose[3]),
            view_dependent=question.view_dependent,
            view_headings=viewpoint.view_headings + axes.heading,
            view_scores=viewpoint.view_scores,
            objects_read=len(room.table) - left_out,
            table=_refined(question, combined) if room.is_detected else room.table,
        )


def _refined(question: Question, outputs: CombinedOutputs) -> ObjectTable:
    """The room's table, with the boxes that were read moved and resized."""
    table = question.room.table.take(np.arange(len(question.room.table)))
    heading = question.objects.axes.heading
    read = ~question.objects.table.is_context
    rows = question.objects.table.source_rows[read]
    scales = outputs.scales[read]
    along = np.cos(table.yaws[rows] - heading)[:, None] ** 2
    table.centers[rows] += turn(outputs.shifts[read], heading)
    table.sizes[rows] *= np.exp(along * scales + (1 - along) * scales[:, [1, 0, 2]])
    return table
