"""The arguments of `Grounder`'s methods as the fields of a request."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from vantage3d.errors import InvalidInput
from vantage3d.geometry.frames import AxisName, Handedness, UnitName
from vantage3d.schemas.answers import SceneInfo, SceneObject
from vantage3d.schemas.values import SCENE_ID

Objects = Sequence[Mapping[str, Any] | SceneObject]
Source = str | os.PathLike[str] | ArrayLike | Objects | Mapping[str, Any] | SceneInfo | None
"""A file's path, an `(N, 3)` or `(N, 6)` array, a list of objects, a platform's JSON, a stored scene or its id."""


class SceneFields(TypedDict, total=False):
    """The fields of `POST /scenes`."""

    point_cloud: str | os.PathLike[str] | None
    points: ArrayLike | None
    objects: Objects | Mapping[str, Any] | None
    up: AxisName | ArrayLike | None
    units: UnitName | float | None
    handedness: Handedness | None


class GroundFields(SceneFields, total=False):
    """The fields of `POST /ground`, but for the utterance."""

    scene_id: str | None
    viewpoint: Mapping[str, ArrayLike] | None
    model: str | None
    top_k: int | None
    exclude: Sequence[int | str] | None


class EditFields(TypedDict, total=False):
    """The fields of `POST /scenes/{id}/edits`."""

    add: Objects | None
    update: Objects | None
    remove: Sequence[int | str] | None


def id_of(scene: SceneInfo | str) -> str:
    return scene.scene_id if isinstance(scene, SceneInfo) else scene


def request_fields(scene: Source, given: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: value for name, value in given.items() if value is not None}
    if scene is not None:
        name = _field_for(scene)
        if name in fields:
            raise InvalidInput(f"`{name}` was given twice: as the first argument and by name.")
        fields[name] = scene.scene_id if isinstance(scene, SceneInfo) else scene
    if isinstance(fields.get("point_cloud"), str | os.PathLike):
        fields["point_cloud"] = Path(fields["point_cloud"])
    return fields


def _field_for(scene: Source) -> str:
    if isinstance(scene, SceneInfo) or (isinstance(scene, str) and SCENE_ID.fullmatch(scene)):
        return "scene_id"
    if isinstance(scene, str | os.PathLike):
        return "point_cloud"
    is_listing = isinstance(scene, list | tuple) and (not scene or isinstance(scene[0], Mapping | SceneObject))
    return "objects" if is_listing or isinstance(scene, Mapping) else "points"
