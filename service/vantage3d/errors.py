"""Every failure that a caller can meet. `code` is stable; the message names the cause.

VantageError
├── InvalidInput
│   ├── UnknownFormat
│   └── TooLarge
├── NotFound
├── Overloaded
├── DeadlineExceeded
├── CallerLeft
├── Unavailable
├── InternalError
└── ModelStoreError
    └── NoCuda
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any


class VantageError(Exception):
    """A failure whose message is fit to show to the caller."""

    code = "error"

    def __init__(self, detail: str, code: str | None = None) -> None:
        super().__init__(detail)
        if code is not None:
            self.code = code


class InvalidInput(VantageError):
    """The request cannot be answered as it stands."""

    code = "invalid_input"


class UnknownFormat(InvalidInput):
    """The file is in no format that we read."""

    code = "unknown_format"


class TooLarge(InvalidInput):
    """The input is past a limit, whose setting the message names."""

    code = "too_large"


class NotFound(VantageError):
    """The scene is unknown, expired or deleted, or lacks the part that was asked for."""

    code = "scene_not_found"


class Overloaded(VantageError):
    """A queue is full. The same request can be sent again shortly."""

    code = "overloaded"


class DeadlineExceeded(VantageError):
    """The work took longer than a setting allows, and was dropped."""

    code = "deadline_exceeded"


class CallerLeft(VantageError):
    """Nobody is left to read the answer. It is seen only in a server's logs and metrics."""

    code = "caller_left"


class Unavailable(VantageError):
    """Something that the request needs is not working at the moment."""

    code = "unavailable"


class InternalError(VantageError):
    """A fault of the server's own."""

    code = "internal_error"

    def __init__(
        self,
        detail: str = "The server failed. Its log has the cause, under this X-Request-ID.",
        code: str | None = None,
    ) -> None:
        super().__init__(detail, code)


class ModelStoreError(VantageError):
    """A model is missing, corrupt, too new, or cannot run on the chosen device."""

    code = "model_unavailable"


class NoCuda(ModelStoreError):
    """This machine cannot run a network on CUDA, whatever the store."""


def describe_fault(fault: Mapping[str, Any]) -> str:
    """One of pydantic's errors as a sentence that starts with its field, such as `objects[2].size`."""
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:64]}" for step in fault["loc"]).lstrip(".")
    reason = {"missing": "is missing", "extra_forbidden": "is an unknown field"}.get(fault["type"], fault["msg"])
    return f"`{path or 'body'}`: {reason.removeprefix('Value error, ').rstrip('.')}."


def in_figures(number: float) -> str:
    """To three digits, with no exponent where a person can do without: 7,200 or 0.00045."""
    rounded = Decimal(f"{number:.3g}")
    return f"{rounded:,f}" if 1e-9 <= abs(number) < 1e13 else f"{number:.3g}"
