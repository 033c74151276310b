"""Platforms' own descriptions of a room, as JSON."""

from vantage3d.captures.capture import Capture
from vantage3d.captures.reading import is_capture, is_json_file, read_capture, read_json_file

__all__ = ["Capture", "is_capture", "is_json_file", "read_capture", "read_json_file"]
