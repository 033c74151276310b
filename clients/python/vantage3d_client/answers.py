"""What the server returns. Every coordinate and direction is in the caller's own frame and units."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

Value = TypeVar("Value")
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Box:
    center: Vector
    size: Vector
    wxyz: tuple[float, float, float, float]
    corners: list[Vector]
    """Eight; bits 0, 1 and 2 of the index choose +x, +y and +z."""


@dataclass(frozen=True)
class Frame:
    up: Vector
    metres_per_unit: float
    scale: Literal["given", "recognised", "estimated"]
    handedness: Literal["right", "left"]


@dataclass(frozen=True)
class SceneObject:
    id: int | str
    label: str
    confidence: float
    box: Box
    room: str | None
    color: Vector | None


@dataclass(frozen=True)
class Structure:
    label: str
    box: Box


@dataclass(frozen=True)
class SceneInfo:
    scene_id: str
    expires_at: datetime
    frame: Frame
    floors: list[float]
    objects: list[SceneObject]
    structure: list[Structure]


@dataclass(frozen=True)
class Candidate:
    object_id: int | str
    label: str
    confidence: float
    box: Box


@dataclass(frozen=True)
class Match(Candidate):
    description: str | None
    """Of a rival: a phrase that, sent back as an utterance, finds it."""


@dataclass(frozen=True)
class Mention:
    text: str
    start: int
    end: int
    role: Literal["target", "landmark", "destination", "excluded"]
    object_ids: list[int | str]


@dataclass(frozen=True)
class Viewpoint:
    position: Vector
    direction: Vector
    confidence: float
    source: Literal["given", "predicted"]
    view_dependent: bool


@dataclass(frozen=True)
class ViewScore:
    direction: Vector
    score: float


@dataclass(frozen=True)
class ModelVersion:
    name: str
    version: str


@dataclass(frozen=True)
class Answer(Candidate):
    status: Literal["found", "ambiguous", "not_found", "needs_viewpoint"]
    """The one field to read before acting."""
    found: bool
    """False for `not_found` alone; `box` is then only the best guess."""
    matches: list[Match]
    mentions: list[Mention]
    message: str
    viewpoint: Viewpoint
    view_scores: list[ViewScore]
    candidates: list[Candidate]
    expanded_texts: list[str]
    expanded_by: Literal["dictionary", "llm", "fallback"]
    objects_in_scene: int
    objects_read: int
    frame: Frame
    scene_id: str | None
    model: ModelVersion
    timing_ms: dict[str, float]


@dataclass(frozen=True)
class Model(ModelVersion):
    licence: str
    runtime: str
    accuracy: dict[str, float]
    device: str


@dataclass(frozen=True)
class Models:
    default: str
    device: str
    models: list[Model]


def decode(kind: type[Value], body: object) -> Value:
    """Parsed JSON as one of the types above. Fields that a newer server adds are passed over."""
    hint: Any = kind
    value: Value = _decoder(hint)(body)
    return value


@cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    if isinstance(kind, type) and is_dataclass(kind):
        parts = {name: _decoder(hint) for name, hint in get_type_hints(kind).items()}
        return lambda body: kind(**{name: part(body[name]) for name, part in parts.items()})
    if get_origin(kind) is list:
        item = _decoder(get_args(kind)[0])
        return lambda body: list(map(item, body))
    if kind == Vector | None:
        return lambda body: body and tuple(body)
    if kind is datetime:
        return lambda text: datetime.fromisoformat(text.replace("Z", "+00:00"))
    return tuple if get_origin(kind) is tuple else lambda body: body
