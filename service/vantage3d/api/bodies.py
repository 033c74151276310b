"""A request's body, JSON or multipart, as fields. A large one goes to disk as it arrives and is parsed from there."""

import io
import re
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic_core import from_json
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from vantage3d.api.problems import MalformedBody
from vantage3d.clouds import cloud_from_rows, write_ply
from vantage3d.errors import InvalidInput, UnknownFormat
from vantage3d.schemas.requests import GroundRequest, SceneRequest
from vantage3d.settings import Settings

Request = TypeVar("Request", bound=SceneRequest)

INLINE_BYTES = 256 * 1024
"""Up to this much, a body is parsed on the event loop, in a few milliseconds at most."""

_SCAN = "point_cloud"
_TEXT_FIELDS = {"utterance", "scene_id", "model", "handedness"}
_WORD_OR_JSON_FIELDS = {"up", "units"}
_WHOLE = ""
"""The name of a JSON body's one part."""


@dataclass(frozen=True)
class Parts:
    """A received body: each part's bytes or the file that holds them. It can be sent to a child process."""

    contents: dict[str, bytes | Path] = field(default_factory=dict)

    @property
    def is_large(self) -> bool:
        """Whether there is more to parse, the scan aside, than the event loop should."""
        return any(isinstance(content, Path) for name, content in self.contents.items() if name != _SCAN)

    def parse(self, kind: type[Request], settings: Settings) -> Request:
        request = kind.parse(self._fields(), max_objects=settings.max_objects)
        spooled = self.contents.get("points", self.contents.get(_WHOLE))
        if request.points is None or not isinstance(spooled, Path):
            return request
        # Many points stay on disk, out of the memory of the process that serves.
        path = spooled.with_name("points.ply")
        path.write_bytes(write_ply(cloud_from_rows(request.points, max_points=settings.max_points)))
        return request.model_copy(update={"points": None, _SCAN: path})

    def _fields(self) -> Mapping[str, Any]:
        if _WHOLE in self.contents:
            fields = _json(_bytes(self.contents[_WHOLE]), "The body")
            if not isinstance(fields, dict):
                raise InvalidInput("The body should be a JSON object.")
            return fields
        return {name: _value(name, content) for name, content in self.contents.items() if content != b""}


class Receiver:
    """Takes a body chunk by chunk. Closing it deletes whatever it wrote to disk."""

    def __init__(self, content_type: str) -> None:
        self._parts = Parts()
        self.is_on_disk = False
        self._cleanup = ExitStack()
        self._name, self._size = _WHOLE, 0
        self._sink: IO[bytes] = io.BytesIO()
        self._path: Path | None = None
        self._multipart: MultipartParser | None = None
        self._header, self._disposition, self._is_whole = b"", b"", False
        media_type, options = parse_options_header(content_type)
        if media_type.lower() == b"multipart/form-data":
            self._start_multipart(options.get(b"boundary", b""))
        elif media_type.lower() != b"application/json":
            raise UnknownFormat(
                "The Content-Type should be application/json (curl --json) or multipart/form-data (curl -F).",
                "unsupported_media_type",
            )

    def write(self, chunk: bytes) -> None:
        if self._multipart is None:
            return self._add(chunk, 0, len(chunk))
        try:
            self._multipart.write(chunk)
        except FormParserError:
            raise MalformedBody("The body is not valid multipart.") from None

    def finish(self) -> Parts:
        if self._multipart is None:
            self._end_part()
        elif not self._is_whole:
            raise MalformedBody("The multipart body is cut off before its closing boundary.")
        return self._parts

    def close(self) -> None:
        with suppress(OSError):  # closing a file writes its last bytes, for which a full disk has no room
            self._cleanup.close()

    def _start_multipart(self, boundary: bytes) -> None:
        if not 0 < len(boundary) <= 200:
            raise MalformedBody("The multipart Content-Type has no valid boundary.")
        self._multipart = MultipartParser(
            boundary,
            {
                "on_header_field": self._add_to_header,
                "on_header_value": self._add_to_header,
                "on_header_end": self._end_header,
                "on_headers_finished": self._start_part,
                "on_part_data": self._add,
                "on_part_end": self._end_part,
                "on_end": lambda: setattr(self, "_is_whole", True),
            },
        )

    def _add_to_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _end_header(self) -> None:
        if self._header.lower().startswith(b"content-disposition"):
            self._disposition = self._header[len(b"content-disposition") :]
        self._header = b""

    def _start_part(self) -> None:
        _, options = parse_options_header(self._disposition)
        self._name, self._size = options.get(b"name", b"").decode(errors="replace"), 0
        self._sink, self._path, self._disposition = io.BytesIO(), None, b""
        if self._name not in GroundRequest.model_fields:
            raise InvalidInput(f"`{self._name[:64]}`: is an unknown field.")
        if self._name in self._parts.contents:
            raise InvalidInput(f"`{self._name}`: was sent twice.")
        if self._name == _SCAN and options.get(b"filename"):
            self._spool(_safe_name(options[b"filename"].decode(errors="replace")))

    def _add(self, data: bytes, start: int, end: int) -> None:
        self._size += end - start
        if self._path is None and self._size > INLINE_BYTES:
            self._spool("upload")
        self._sink.write(data[start:end])

    def _spool(self, filename: str) -> None:
        folder = tempfile.TemporaryDirectory(prefix="vantage3d-", ignore_cleanup_errors=True)
        self._path, self.is_on_disk = Path(self._cleanup.enter_context(folder), filename), True
        self._sink.seek(0)
        so_far, self._sink = self._sink.read(), self._cleanup.enter_context(self._path.open("wb"))
        self._sink.write(so_far)

    def _end_part(self) -> None:
        self._sink.seek(0)  # which also flushes a file
        self._parts.contents[self._name] = self._path or self._sink.read()


def _safe_name(filename: str) -> str:
    """The end of the caller's name for a file, which tells its format, with nothing that could lead elsewhere."""
    name = re.split(r"[/\\]", filename)[-1][-80:]
    return re.sub(r"[^A-Za-z0-9.-]", "_", name).rstrip(".") or "upload"


def _bytes(content: bytes | Path) -> bytes:
    return content.read_bytes() if isinstance(content, Path) else content


def _json(text: bytes, subject: str) -> Any:
    try:
        return from_json(text.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise MalformedBody(f"{subject} is not valid JSON: {error}.") from None


def _value(name: str, content: bytes | Path) -> Any:
    if name == _SCAN:
        return content
    text = _bytes(content)
    if name in _TEXT_FIELDS or (name in _WORD_OR_JSON_FIELDS and re.fullmatch(rb"-?[A-Za-z]+", text)):
        try:
            return text.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise MalformedBody(f"`{name}` is not UTF-8.") from None
    return _json(text, f"`{name}`")
