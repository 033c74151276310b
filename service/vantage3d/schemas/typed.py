"""A short value as a person types it in a form or a flag."""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json


def typed_value(text: str) -> Any:
    """JSON, or a number such as `.001`, or numbers between commas. A word stays text, for the request's own check."""
    with suppress(ValueError):
        return from_json(text.encode(errors="replace"))
    with suppress(ValueError):
        numbers = [float(part) for part in text.split(",")]
        return numbers if len(numbers) > 1 else numbers[0]
    return text.strip()
