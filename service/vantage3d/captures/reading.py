"""Tell which platform a JSON value is from, and read it."""

import json
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from vantage3d.captures import mruk, roomplan, ros, webxr
from vantage3d.captures.capture import Capture
from vantage3d.errors import InvalidInput, TooLarge, describe_fault

_PLATFORMS = (roomplan, mruk, webxr, ros)
_MOST_PARTS_AN_OBJECT = 4
"""A file also lists walls, and some things twice."""
_READABLE = (
    f"The JSON that can be read is {', '.join(platform.NAME for platform in _PLATFORMS)}, or a list of objects such as"
    ' [{"label": "chair", "center": [1, 0, 0.45], "size": [0.5, 0.5, 0.9]}].'
)


def is_capture(value: object) -> bool:
    return _platform_of(_unwrapped(value)) is not None


def read_capture(value: Any, max_objects: int) -> Capture:
    """Raises `InvalidInput` for JSON of no platform."""
    value = _unwrapped(value)
    platform = _platform_of(value)
    if platform is None:
        raise InvalidInput(f"This is no room that is known here. {_READABLE}")
    if (count := _parts_of(value)) > _MOST_PARTS_AN_OBJECT * max(max_objects, 100):
        raise TooLarge(f"The file has {count:,} parts, and a scene may have {max_objects:,} objects.")
    try:
        capture: Capture = platform.read(value)
    except ValidationError as error:
        raise InvalidInput(f"In {platform.NAME}, {describe_fault(error.errors()[0])}") from None
    except ValueError as error:
        raise InvalidInput(f"In {platform.NAME}, {error}.") from None
    return capture


def is_json_file(path: Path) -> bool:
    """By its name, or by its first character in any of Unicode's encodings."""
    if path.suffix.lower() == ".json":
        return True
    try:
        with path.open("rb") as file:
            return path.is_file() and file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")
    except OSError:
        return False  # whoever reads it as a scan says why not


def read_json_file(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path.name} is not valid JSON: {error}.", "damaged_file") from error


def _unwrapped(value: Any) -> Any:
    """rosbridge sends a message inside its own."""
    return value["msg"] if isinstance(value, Mapping) and "op" in value and "msg" in value else value


def _platform_of(value: object) -> ModuleType | None:
    if not isinstance(value, Mapping):
        return None
    return next((platform for platform in _PLATFORMS if all(key in value for key in platform.KEYS)), None)


def _parts_of(file: Mapping[str, Any]) -> int:
    rooms = file.get("Rooms")
    holders = [file, *(room for room in (rooms if isinstance(rooms, list) else ()) if isinstance(room, Mapping))]
    return sum(len(each) for holder in holders for each in holder.values() if isinstance(each, list))
