"""The arguments of `Grounder`'s methods as the fields of a request."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from vantage3d.errors import InvalidInput
from vantage3d.geometry.frames import AxisName, Handedness, UnitName
from vantage3d.schemas.answers import SceneInfo
from vantage3d.storage.scenes import SCENE_ID

Source = str | os.PathLike[str] | ArrayLike | Sequence[Mapping[str, Any]] | SceneInfo | None
"""A scan's path, an `(N, 3)` or `(N, 6)` array, a list of objects, a stored scene or its id."""


class SceneFields(TypedDict, total=False):
    """The fields of `POST /scenes`."""

    point_cloud: str | os.PathLike[str] | None
    points: ArrayLike | None
    objects: Sequence[Mapping[str, Any]] | None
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
    return "objects" if isinstance(scene, list | tuple) and (not scene or isinstance(scene[0], Mapping)) else "points"
