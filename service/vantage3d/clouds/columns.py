"""Which columns of a table are the position and the colour, and the cloud that they make."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Bytes
from vantage3d.geometry.boxes import FARTHEST

Numbers = NDArray[Any]
Block = tuple[Numbers, Numbers | None]
"""Some `(n, 3)` points, and their colours on the file's own scale."""

_POSITIONS = ("x y z", "easting northing elevation", "easting northing height", "points0 points1 points2")
_COLORS = ("red green blue", "r g b", "rf gf bf")
_DECORATION = re.compile(
    r"^(?:pos|position|point|coord|colou?r|diffuse|field)(?=[a-z])(?!s\d)|(?<=^[xyz])(?:coord.*|pos.*|[mc]?m|ft)$"
)


def position_columns(names: Sequence[str]) -> list[int] | None:
    """The places of x, y and z among the names, in any case and with or without a prefix such as `pos_`."""
    return _find(names, _POSITIONS)


def color_columns(names: Sequence[str]) -> list[int] | None:
    return _find(names, _COLORS)


def guess_columns(table: Numbers) -> list[int]:
    """The columns of x, y and z, then of red, green and blue if there are any, in a table without names.

    Writers put a running number first, and an intensity, an alpha or a normal on either side of the colour.
    """
    is_numbered = table.shape[1] > 3 and len(table) > 9 and bool((np.diff(table[:, 0]) == 1).all())
    first = int(is_numbered)
    extras = table[np.isfinite(table[:, first : first + 3]).all(axis=1), first + 3 : first + 15].astype(np.float64)
    starts = [start for start in range(extras.shape[1] - 2) if _looks_like_color(extras, start)]
    columns = [first, first + 1, first + 2]
    if not starts:
        return columns
    # A colour's bands move together. Where that tells nothing, the order is PTS's: the intensity, then the colour.
    start = min(starts, key=lambda at: _band_spread(extras[:, at : at + 3]) * (0.8 if at == 1 else 1))
    return columns + [first + 3 + start + band for band in range(3)]


def split_table(table: Numbers) -> Block:
    """The block of a table of three or six columns."""
    return table[:, :3], table[:, 3:] if table.shape[1] > 3 else None


def gather(blocks: Iterable[Block]) -> Cloud:
    """One cloud of the finite points of all the blocks."""
    points, colors = [], []
    for block_points, block_colors in blocks:
        finite = np.abs(block_points) <= FARTHEST
        rows = slice(None) if finite.all() else finite.all(axis=1)
        points.append(np.array(block_points[rows], dtype=np.result_type(block_points, np.float32), order="C"))
        if block_colors is not None:
            colors.append(np.array(block_colors[rows], np.uint8 if block_colors.dtype == np.uint8 else np.float32))
    if not sum(map(len, points)):
        raise InvalidInput("The scan holds no point with three finite coordinates.", code="no_points")
    rgb = color_bytes(np.concatenate(colors)) if colors else None
    del colors
    return Cloud(np.concatenate(points), rgb)


def color_bytes(values: Numbers) -> Bytes | None:
    """Colours of 0-1, 0-255 or 0-65535 as bytes. All black is how a file with colour fields says that it has none."""
    if values.dtype == np.uint8:
        return values if values.any() else None
    scaled = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    top = float(scaled.max(initial=0))
    if top == 0:
        return None
    # Filtering and blending leave float colours a little past 1.
    scaled *= 255 if top < 1.5 else 1 if top < 256 else 1 / 257
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def join_clouds(clouds: Sequence[Cloud]) -> Cloud:
    """Several parts as one. Parts without colour take the others' mean, unless they are most of the points."""
    if len(clouds) == 1:
        return clouds[0]
    points = np.concatenate([cloud.points for cloud in clouds])
    known = [cloud.colors for cloud in clouds if cloud.colors is not None]
    if 2 * sum(map(len, known)) <= len(points):
        return Cloud(points)
    mean = np.concatenate(known).mean(axis=0).astype(np.uint8)
    colors = [np.broadcast_to(mean, part.points.shape) if part.colors is None else part.colors for part in clouds]
    return Cloud(points, np.concatenate(colors))


def _find(names: Sequence[str], spellings: Sequence[str]) -> list[int] | None:
    plain = [_DECORATION.sub("", re.sub(r"[\W_]", "", name[:100].lower())) for name in names]
    for spelling in spellings:
        if all(name in plain for name in spelling.split()):
            return [plain.index(name) for name in spelling.split()]
    return None


def _looks_like_color(extras: Numbers, start: int) -> bool:
    bands = extras[:, start : start + 3]
    if not bands.size or not 0 <= bands.min() <= bands.max() < 65536:
        return False
    if bands.max() > 1:
        is_whole = (bands == np.rint(bands)).all(axis=0)
        return bool(is_whole.all() or (not is_whole.any() and bands.max(axis=0).min() > 1))
    lengths = np.linalg.norm(bands, axis=1)
    return bool(((np.abs(lengths - 1) > 0.01) & (lengths > 0)).any())


def _band_spread(bands: Numbers) -> float:
    """How far the bands are from each other. A band that never changes beside two that do is no band."""
    is_constant = np.ptp(bands, axis=0) == 0
    return float(np.ptp(bands, axis=1).mean()) * (10 if is_constant.any() and not is_constant.all() else 1) + 1e-9
