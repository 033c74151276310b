"""Receive a request's body. A scan, and any large part, goes to disk as it arrives."""

import io
import re
import tempfile
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from vantage3d.api.problems import MalformedBody
from vantage3d.api.uploads.parts import INLINE_BYTES, SCAN, WHOLE, Parts
from vantage3d.errors import InvalidInput, UnknownFormat


class Receiver:
    """Takes a body chunk by chunk. Closing it deletes whatever it wrote to disk."""

    def __init__(self, content_type: str, fields: Collection[str]) -> None:
        self._fields = fields
        self._parts = Parts()
        self.is_on_disk = False
        self._cleanup = ExitStack()
        self._name, self._size = WHOLE, 0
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
        if self._name not in self._fields:
            raise InvalidInput(f"`{self._name[:64]}`: is an unknown field.")
        if self._name in self._parts.contents:
            raise InvalidInput(f"`{self._name}`: was sent twice.")
        if self._name == SCAN and options.get(b"filename"):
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
