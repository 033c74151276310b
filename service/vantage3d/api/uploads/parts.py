"""The parts of a received body, JSON or multipart, as a request."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import from_json

from vantage3d.api.problems import MalformedBody
from vantage3d.captures import is_capture, is_json_file
from vantage3d.clouds import cloud_from_rows, write_ply
from vantage3d.errors import InvalidInput
from vantage3d.schemas.requests import Request, SceneRequest
from vantage3d.schemas.typed import typed_value
from vantage3d.settings import Settings

AnyRequest = TypeVar("AnyRequest", bound=Request)

INLINE_BYTES = 256 * 1024
"""Up to this much, a body is parsed on the event loop, in a few milliseconds at most."""
SCAN = "point_cloud"
WHOLE = ""
"""The name of a JSON body's one part."""
_TEXT_FIELDS = {"utterance", "scene_id", "model", "handedness"}
_SHORT_FIELDS = {"up", "units", "top_k"}


@dataclass(frozen=True)
class Parts:
    """A received body: each part's bytes or the file that holds them. It can be sent to a child process."""

    contents: dict[str, bytes | Path] = field(default_factory=dict)

    @property
    def is_large(self) -> bool:
        """Whether there is more to parse, a scan aside, than the event loop should."""
        files = {name: content for name, content in self.contents.items() if isinstance(content, Path)}
        return any(
            name != SCAN or (path.stat().st_size > INLINE_BYTES and is_json_file(path)) for name, path in files.items()
        )

    def parse(self, kind: type[AnyRequest], settings: Settings) -> AnyRequest:
        request = kind.parse(self._fields(), max_objects=settings.max_objects)
        spooled = self.contents.get("points", self.contents.get(WHOLE))
        if not isinstance(request, SceneRequest) or request.points is None or not isinstance(spooled, Path):
            return request
        # Many points stay on disk, out of the memory of the process that serves.
        path = spooled.with_name("points.ply")
        path.write_bytes(write_ply(cloud_from_rows(request.points, max_points=settings.max_points)))
        return request.model_copy(update={"points": None, SCAN: path})

    def _fields(self) -> Mapping[str, Any]:
        if WHOLE in self.contents:
            fields = _json_body(_bytes(self.contents[WHOLE]))
            if not isinstance(fields, dict):
                raise InvalidInput("The body should be a JSON object.")
            return {"objects": fields} if is_capture(fields) else fields
        return {name: _value(name, content) for name, content in self.contents.items() if content != b""}


def _bytes(content: bytes | Path) -> bytes:
    return content.read_bytes() if isinstance(content, Path) else content


def _json_file(text: bytes, name: str) -> Any:
    """A part is often a file, in whichever of Unicode's encodings an editor or a shell chose."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise MalformedBody(f"`{name}` is not valid JSON: {error}.") from None


def _json_body(text: bytes) -> Any:
    try:
        return from_json(text.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise MalformedBody(f"The body is not valid JSON: {error}.") from None


def _value(name: str, content: bytes | Path) -> Any:
    if name == SCAN:
        return content
    text = _bytes(content)
    if name in _SHORT_FIELDS:
        return typed_value(text.decode(errors="replace"))
    if name not in _TEXT_FIELDS:
        return _json_file(text, name)
    try:
        return text.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise MalformedBody(f"`{name}` is not UTF-8.") from None
