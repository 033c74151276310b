"""A call's arguments as a request's body."""

import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypedDict

from vantage3d_client.errors import VantageError

Source = Any
"""A scan's path, an `(N, 3)` or `(N, 6)` array or list of rows, a list of objects, or `None`."""


class SceneFields(TypedDict, total=False):
    objects: Sequence[Mapping[str, Any]] | None
    up: str | Sequence[float] | None
    units: str | float | None
    handedness: Literal["right", "left"] | None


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
        self._array: bytes | None = None
        if isinstance(source, str | os.PathLike):
            self._path = Path(source).absolute()
            self._stamp = _stamp(self._path)
        elif hasattr(source, "__array__"):
            self._array = _npy(source)
        elif source is not None:
            name = "objects" if not source or isinstance(source[0], Mapping) else "points"
            if given.setdefault(name, source) is not source:
                raise TypeError(f"`{name}` was given twice: as the first argument and by name.")
        if self._path is None and self._array is None:
            self._json = _json(given)
        else:
            self._form = {name: value if isinstance(value, str) else _json(value) for name, value in given.items()}

    @contextmanager
    def opened(self) -> Iterator[dict[str, Any]]:
        """The arguments of `httpx2.Client.request`. A file is streamed, not read into memory."""
        if self._path is not None:
            if _stamp(self._path) != self._stamp:
                raise VantageError(f"{self._path} has changed since it was first sent, so it is another scene now.")
            with self._path.open("rb") as file:
                yield {"data": self._form, "files": {"point_cloud": (self._path.name, file)}}
        elif self._array is not None:
            yield {"data": self._form, "files": {"point_cloud": ("points.npy", self._array)}}
        else:
            yield {"content": self._json, "headers": {"Content-Type": "application/json"}}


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
    if not hasattr(value, "tolist"):
        raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")
    return value.tolist()
