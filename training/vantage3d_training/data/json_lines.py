"""Files with one JSON value a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from vantage3d.errors import InvalidInput


def read_lines(path: Path, shape: type[BaseModel], *, whole_only: bool = False) -> Iterator[dict[str, Any]]:
    """Each line as it is written, once it fits `shape`. `whole_only` passes over a last line with no end."""
    for number, line in enumerate(path.read_bytes().split(b"\n")[: -1 if whole_only else None], start=1):
        if not line.strip():
            continue
        try:
            shape.model_validate(value := json.loads(line))
        except ValidationError as error:
            fault = error.errors()[0]
            raise InvalidInput(f"{path}, line {number}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
        except ValueError as error:
            raise InvalidInput(f"{path}, line {number} is not one JSON value in UTF-8: {error}.") from None
        yield value
