"""Which of the six directions along a room's axes is up.

No one cue holds in every scan: floors are cut away, ceilings are flatter than floors, and closets are higher than
they are wide. So each direction gets a weighted sum of cues. `vantage3d train up-cues` fits them.
"""

import json
from pathlib import Path

import numpy as np

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.geometry.boxes import Vector
from vantage3d.scene.orientation.standing import Standing
from vantage3d.scene.orientation.units import height_fit

_SIDES = np.array([np.roll(np.eye(3), 2 - up, axis=0) * [[1], [sign], [sign]] for up in range(3) for sign in (1, -1)])
"""Six rotations, whose last rows are +x, -x, +y, -y, +z and -z."""

WEIGHTS_FILE = Path(__file__).with_name("up_weights.json")
_WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
_CUSTOM = {(0, 0, 1): 2.3, (0, 1, 0): 1.8, (0, 0, -1): 0.7, (0, -1, 0): 0.7}
"""The log-odds in favour of a direction near one that scanners call up."""
_DECLARED = 2.5
"""More, for the one that the file's format prescribes."""
_NEAR = np.cos(np.radians(25))
_CERTAIN = 0.8
_LAYERS = 12
_BANDS = (0.05, 0.13, 0.23, 0.36, 0.5, 0.64, 0.77, 0.87, 0.95)
PROFILE = [
    f"{kind}, {place}, from {start}"
    for kind in ("level", "askew and plumb", "sloping", "along a wall")
    for place in ("outer", "inner")
    for start in (0, *_BANDS)
]


def find_up(room: Standing, axes: Floats, metres_per_unit: float | None, declared_up: Vector | None) -> Floats:
    """Up, in the caller's frame, of a room that is surveyed along the rows of `axes`."""
    ups = _SIDES[:, 2] @ axes
    scores = np.array(
        [sum(_WEIGHTS[name] * cue for name, cue in cues.items()) for cues in side_cues(room, metres_per_unit)]
    )
    scores += (ups @ np.array(list(_CUSTOM)).T > _NEAR) @ list(_CUSTOM.values())
    if declared_up is not None:
        scores += _DECLARED * (ups @ declared_up > _NEAR)
    if not 1 / np.exp(scores - scores.max()).sum() > _CERTAIN:
        raise InvalidInput(
            "Which way is up cannot be told from the scan: it may be an empty room, part of one, or no room. "
            "Give `up`: x, y, z, -x, -y, -z or a vector.",
            code="up_unclear",
        )
    return np.asarray(ups[scores.argmax()])


def side_cues(room: Standing, metres_per_unit: float | None) -> list[dict[str, float]]:
    """The cues of the room with its +x, -x, +y, -y, +z and -z taken as up."""
    return [_cues(room.turned(side), metres_per_unit) for side in _SIDES]


def _cues(room: Standing, metres_per_unit: float | None) -> dict[str, float]:
    levels, shares, is_level = room.levels, room.shares, room.is_level
    centred, lightness = levels - 0.5, room.survey.lightness
    facing = np.abs(room.survey.normals)
    is_askew = np.maximum(np.maximum(facing[:, 0], facing[:, 1]), facing[:, 2]) < np.cos(np.radians(20))
    is_between = np.abs(centred) < 0.4
    width, length = np.sort((room.high - room.low)[:2])

    # The footprint is cut into columns, and each column into layers.
    side = max(min(room.height, width) / _LAYERS, 1.5 * float(np.sqrt(room.survey.areas.mean())))
    x, y = ((room.survey.points[:, :2] - room.low[:2]) / side + 0.5).astype(np.int64).T
    _, column = np.unique(x * (1 << 32) + y, return_inverse=True)
    layer = np.minimum(levels * _LAYERS, _LAYERS - 1).astype(int)

    def cells(chosen: Bools) -> Bools:
        grid = np.zeros((column.max() + 1, _LAYERS), bool)
        grid[column[chosen], layer[chosen]] = True
        return grid

    def mean(values: Floats | Bools, chosen: Bools) -> float:
        """Drawn toward zero where few patches are chosen."""
        return float((shares * chosen) @ values / (shares @ chosen + 0.01))

    level, upright = cells(is_level), cells(~is_level)
    has_floor, has_ceiling, has_top = level[:, 0], level[:, -1], level[:, 2:-2].any(axis=1)
    is_wall = upright.sum(axis=1) > 0.6 * _LAYERS
    outline = upright.sum(axis=0) + 0.02 * upright.sum() / _LAYERS + 1
    tops = np.histogram(levels, 24, (0.1, 0.9), weights=shares * is_level)[0]
    free_tops = (level & ~is_wall[:, None])[:, 1:-1]
    more_under = np.sign(2 * upright.cumsum(axis=1) - upright - upright.sum(axis=1, keepdims=True))[:, 1:-1]
    cues = {
        # Furniture and clutter are low.
        "level of all": float(shares @ centred),
        "level of tops": mean(centred, is_level & is_between),
        "level of askew": mean(centred, is_askew & is_between),
        "level of upright": mean(centred, ~is_level),
        "spread of askew": mean(np.abs(centred), is_askew),
        "spread of furniture": mean(np.abs(levels - 0.25), ~is_wall[column] & is_between),
        "narrowing": float(np.log(outline[1:4].sum() / outline[-4:-1].sum())),
        # Tops stand on something, over the floor.
        "supported tops": float(more_under[free_tops].sum() / (free_tops.sum() + 5)),
        "shared top": float(np.convolve(tops, [1, 1]).max() / (tops.sum() + 0.01)),
        "floor under tops": float((has_floor & has_top).sum() / (has_top.sum() + 3)),
        # What is turned or round is still plumb, and so are walls.
        "askew and plumb": float(np.sqrt(shares @ (is_askew * (facing[:, 2] < 0.15) * room.survey.flatness))),
        "walls": float(shares @ is_wall[column]),
        # A scan peters out upward, unless a ceiling closes it.
        "ragged top": float(np.log(outline[-2:].sum() / outline[-5:-3].sum())),
        "hanging": mean((level | upright)[column, -1], ~is_level),
        "some ceiling": float(np.sqrt(has_ceiling.mean())),
        "floor and ceiling": float((has_floor & has_ceiling).mean()),
        # Walls and ceilings are lighter than floors and furniture.
        "lighter above": float(np.tanh(30 * shares @ (centred * (lightness - shares @ lightness)))),
        # Rooms are of about one height, and seldom higher than they are wide.
        "height to length": float(np.log(room.height / length).clip(-1.5, 2)),
        "higher than wide": float(np.log(room.height / width).clip(0.4, 2)),
        "size": height_fit(room.height, metres_per_unit),
    }
    for name in ("level of all", "level of upright", "level of tops"):
        cues[f"{name}, if closed"] = cues[name] * (cues["hanging"] - 0.5)
    cues["floor under tops, if high"] = (cues["floor under tops"] - 0.4) * (cues["height to length"] + 0.2)
    return cues | _profile(room, is_askew)


def _profile(room: Standing, is_askew: Bools) -> dict[str, float]:
    """How much surface of each kind lies in each band of height, near the room's sides and away from them."""
    points, is_plumb = room.survey.points[:, :2], np.abs(room.survey.normals[:, 2]) < 0.25
    from_sides = np.minimum(points - room.low[:2], room.high[:2] - points).min(axis=1)
    kinds = np.where(room.is_level, 0, np.where(is_askew, np.where(is_plumb, 1, 2), 3))
    places = 2 * kinds + (from_sides > 0.1 * (room.high - room.low).min())
    shares = np.bincount(places * (len(_BANDS) + 1) + np.searchsorted(_BANDS, room.levels), room.shares, len(PROFILE))
    return dict(zip(PROFILE, np.sqrt(shares).tolist(), strict=True))
