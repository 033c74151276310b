"""What a caller gets. Every coordinate and direction is in the caller's own frame and units."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from vantage3d.geometry.boxes import Box, Quaternion, Vector, box_corners
from vantage3d.geometry.frames import ScaleSource
from vantage3d.language.expansion import ExpandedBy

Status = Literal["found", "ambiguous", "not_found", "needs_viewpoint"]
MentionRole = Literal["target", "landmark", "destination", "excluded"]


class _Returned(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class BoxInfo(_Returned):
    """An oriented box."""

    center: Vector
    size: Vector
    """Full lengths along the box's own x, y and z."""
    wxyz: Quaternion
    """Box to scene."""
    corners: list[Vector]
    """Eight; bits 0, 1 and 2 of the index choose +x, +y and +z."""

    @classmethod
    def of(cls, box: Box, corners: list[Vector]) -> Self:
        return cls(center=box.center, size=box.size, wxyz=box.wxyz, corners=corners)

    @classmethod
    def from_boxes(cls, boxes: Sequence[Box]) -> list[Self]:
        return list(map(cls.of, boxes, box_corners(boxes).tolist()))


class FrameInfo(_Returned):
    """The caller's frame, as it was used."""

    up: Vector
    metres_per_unit: float
    scale: ScaleSource
    """Whether that was `given`, `recognised` as a known unit, or `estimated` from the furniture."""
    handedness: Literal["right", "left"]


class SceneObject(_Returned):
    """A detected object, or one of the caller's. It can be sent back as it is."""

    id: int | str
    label: str
    confidence: float
    """The detector's confidence in it."""
    box: BoxInfo
    room: str | None
    """As the caller or the platform named it."""
    color: Vector | None
    """Mean RGB, 0-255."""


class Structure(_Returned):
    """A wall or a floor. It is context for a sentence, and never an answer."""

    label: str
    box: BoxInfo


class SceneInfo(_Returned):
    """A stored scene. It never changes."""

    scene_id: str
    expires_at: datetime
    frame: FrameInfo
    floors: list[float]
    """How far along `frame.up` the floor of each storey is, rising. Empty for a scene without points."""
    objects: list[SceneObject]
    """Of a scan, each object once. An answer may also be a doubtful detection that is not listed."""
    structure: list[Structure]
    """Those that were detected, or that a platform marked."""


class Candidate(_Returned):
    """An object that the utterance may mean."""

    object_id: int | str
    label: str
    confidence: float
    """The calibrated probability that it is the one meant."""
    box: BoxInfo


class Match(Candidate):
    """An object that fits the utterance."""

    description: str | None
    """Of a rival: a phrase that, sent back as an utterance, finds it. Null where no phrase does."""


class MentionInfo(_Returned):
    """A phrase of the utterance that names something."""

    text: str
    start: int
    """With `end`, its characters in the utterance, counted in code points."""
    end: int
    role: MentionRole
    object_ids: list[int | str]
    """Empty if the scene has no such thing."""


class Viewpoint(_Returned):
    """Where the speaker stands and looks."""

    position: Vector
    direction: Vector
    """The unit vector that the speaker faces."""
    confidence: float
    source: Literal["given", "predicted"]
    view_dependent: bool
    """Whether the answer depends on the viewpoint."""


class ViewScore(_Returned):
    """How well the utterance fits a speaker who faces `direction`."""

    direction: Vector
    score: float


class ModelVersion(_Returned):
    name: str
    version: str


class Answer(Candidate):
    """The object that the utterance means, and the speaker's viewpoint."""

    status: Status
    """The one field to read before acting. Unless it is `found`, `confidence` is at most 0.5."""
    found: bool
    """False for `not_found` alone; `box` is then only the best guess."""
    matches: list[Match]
    """Every object that fits, best first: the set that was asked for, or the rivals. `top_k` does not cut it."""
    mentions: list[MentionInfo]
    message: str
    """One sentence that a robot can say."""
    viewpoint: Viewpoint
    view_scores: list[ViewScore]
    """One for each view; the scores sum to 1."""
    candidates: list[Candidate]
    """Best first."""
    expanded_texts: list[str]
    """The texts that were grounded, the utterance first."""
    expanded_by: ExpandedBy
    """`fallback` is the dictionary, where an LLM is set but gave nothing of use in time."""
    objects_in_scene: int
    objects_read: int
    """Fewer than `objects_in_scene` where the networks read only those that matter most to the utterance."""
    frame: FrameInfo
    scene_id: str | None
    """For the next question. Null for objects without points, unless they were stored."""
    model: ModelVersion
    timing_ms: dict[str, float]
    """Time per stage, and the `total`."""


class ModelInfo(ModelVersion):
    """A model that is in use."""

    licence: str
    runtime: Literal["onnx", "torchscript"]
    accuracy: dict[str, float]
    """As measured and recorded in its manifest."""
    device: Literal["cpu", "cuda"]


class ModelsInfo(_Returned):
    """The models that are in use."""

    default: str
    device: Literal["cpu", "cuda"]
    """Where the grounding models really run."""
    models: list[ModelInfo]
