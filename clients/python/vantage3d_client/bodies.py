"""A call's arguments as a request's body."""

import copy
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypedDict

from vantage3d_client.answers import Box, SceneInfo, SceneObject
from vantage3d_client.errors import VantageError

Source = Any
"""A file's path, an `(N, 3)` or `(N, 6)` array or list of rows, a list of objects, a platform's JSON, or `None`."""
Objects = Sequence[Mapping[str, Any] | SceneObject]


class SceneFields(TypedDict, total=False):
    objects: Objects | Mapping[str, Any] | None
    up: str | Sequence[float] | None
    units: str | float | None
    handedness: Literal["right", "left"] | None


class EditFields(TypedDict, total=False):
    add: Objects | None
    update: Objects | None
    remove: Sequence[int | str] | None


class QuestionFields(TypedDict, total=False):
    viewpoint: Mapping[str, Sequence[float]] | None
    model: str | None
    top_k: int | None
    exclude: Sequence[int | str] | None


class GroundFields(SceneFields, QuestionFields, total=False):
    scene_id: str | None


class Body:
    """The same request as often as it is needed, whatever the caller does to its arguments afterwards."""

    def __init__(self, source: Source, fields: Mapping[str, Any]) -> None:
        given = {name: value for name, value in fields.items() if value is not None}
        self._path: Path | None = None
        self._file: tuple[str, bytes] | None = None
        if isinstance(source, str | os.PathLike) and (path := Path(source)).suffix.lower() == ".json":
            self._file = path.name, path.read_bytes()
        elif isinstance(source, str | os.PathLike):
            self._path = Path(source).absolute()
            self._stamp = _stamp(self._path)
        elif hasattr(source, "__array__"):
            self._file = "points.npy", _npy(source)
        elif source is not None:
            is_objects = isinstance(source, Mapping) or not source or isinstance(source[0], Mapping | SceneObject)
            name = "objects" if is_objects else "points"
            if given.setdefault(name, source) is not source:
                raise TypeError(f"`{name}` was given twice: as the first argument and by name.")
        self._fields = {name: _json(value) for name, value in given.items()}

    def as_it_stands(self, scene: SceneInfo) -> "Body":
        """The same points or platform's file, with the objects and the frame that a scene of them has now."""
        body, frame = copy.copy(self), scene.frame
        now = {"objects": scene.objects, "up": frame.up, "units": frame.metres_per_unit, "handedness": frame.handedness}
        body._fields = self._fields | {name: _json(value) for name, value in now.items()}
        first = self._fields.get("objects", "")
        if self._file is not None and self._file[0].lower().endswith(".json"):
            body._file = None if isinstance(json.loads(self._file[1]), list) else self._file
        elif first.startswith("{") and not (self._path or self._file or "points" in self._fields):
            body._file = "capture.json", first.encode()
        return body

    @contextmanager
    def opened(self) -> Iterator[dict[str, Any]]:
        """The arguments of `httpx2.Client.request`. A scan is streamed, not read into memory."""
        if self._path is None and self._file is None:
            members = ",".join(f"{_json(name)}:{text}" for name, text in self._fields.items())
            yield {"content": f"{{{members}}}", "headers": {"Content-Type": "application/json"}}
            return
        form = {name: json.loads(text) if text.startswith('"') else text for name, text in self._fields.items()}
        if self._path is None:
            yield {"data": form, "files": {"point_cloud": self._file}}
            return
        if _stamp(self._path) != self._stamp:
            raise VantageError(f"{self._path} has changed since it was first sent, so it is another scene now.")
        with self._path.open("rb") as file:
            yield {"data": form, "files": {"point_cloud": (self._path.name, file)}}


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _npy(array: Any) -> bytes:
    import numpy as np  # whoever has an array has NumPy

    file = io.BytesIO()
    np.save(file, np.asarray(array), allow_pickle=False)
    return file.getvalue()


def _json(value: object) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, SceneObject | Box):
        return {name: part for name, part in vars(value).items() if name != "corners"}
    if not hasattr(value, "tolist"):
        raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")
    return value.tolist()
