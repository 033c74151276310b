"""The checked values of which requests are made."""

import re
from typing import Annotated, Any

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.boxes import FARTHEST
from vantage3d.geometry.frames import AXES, METRES_PER_UNIT, AxisName, UnitName

SCENE_ID = re.compile(r"[0-9a-f]{32}")


def _explained(message: str) -> WrapValidator:
    """One message for a value that fits no member of a union, in place of one for each member."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(message) from None

    return WrapValidator(validate)


def plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _noun(label: object) -> object:
    if not isinstance(label, str | int | float | np.number):
        return label
    if isinstance(label, str) and not label.strip():
        return None
    if not isinstance(label, str) or not any(map(str.isalpha, label)):
        raise ValueError("should be an English noun such as 'chair', not a class number")
    return label


def _rows(value: Any) -> Floats:
    try:
        rows = np.asarray(value)
    except ValueError:
        raise ValueError("every row should have the same length, 3 or 6") from None
    if rows.size == 0:
        raise ValueError("holds no point")
    if rows.dtype.kind not in "iuf" or rows.ndim != 2 or rows.shape[1] not in (3, 6):
        raise ValueError("should be rows of numbers, [x, y, z] or [x, y, z, r, g, b]")
    return rows


Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-FARTHEST, le=FARTHEST)]
Triple = tuple[Number, Number, Number]
Quadruple = tuple[Number, Number, Number, Number]
Channel = Annotated[float, Field(strict=True, ge=0, le=255)]
ObjectId = Annotated[
    Annotated[int, Field(strict=True)] | Annotated[str, Field(strict=True, max_length=256)],
    BeforeValidator(plain),
    _explained("should be an integer or a string of at most 256 characters"),
    AfterValidator(lambda value: None if value == "" else value),
]
Label = Annotated[Annotated[str, Field(max_length=256)] | None, BeforeValidator(_noun)]
Up = Annotated[AxisName | Triple, BeforeValidator(plain), _explained(f"should be auto, {', '.join(AXES)} or a vector")]
Units = Annotated[UnitName | Number, _explained(f"should be auto, {', '.join(METRES_PER_UNIT)} or a number")]
_ROW = {"type": "array", "items": {"type": "number"}, "minItems": 3, "maxItems": 6}
Rows = Annotated[Any, PlainValidator(_rows), WithJsonSchema({"type": "array", "items": _ROW, "minItems": 1})]


class Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
