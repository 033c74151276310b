"""What the room prior learns from: surveys of upright rooms in metres, as scanners and editors leave them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from vantage3d.clouds import Cloud
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.own_axes import OwnAxes
from vantage3d.scene.orientation.axes import axes_with_vertical
from vantage3d.scene.orientation.standing import Standing
from vantage3d.scene.orientation.survey import Survey, survey_surfaces
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.data.scans import Row, bounds
from vantage3d_training.synthesis.rooms.kinds import LEGGED, SEATS, kind_of

_PATCHES = 7000


def surveyed(cloud: Cloud) -> Survey:
    """The survey of an upright scan, with its walls along the axes and its floor at zero."""
    survey = survey_surfaces(cloud, OwnAxes.of(cloud.points))
    survey = thinned(survey.along(axes_with_vertical(survey, np.array([0.0, 0, 1]))))
    return moved(survey, (0, 0, -Standing.of(survey).floor))


def thinned(survey: Survey) -> Survey:
    kept = survey.take(slice(None, None, 1 + len(survey.areas) // _PATCHES))
    return replace(kept, areas=kept.areas * len(survey.areas) / len(kept.areas))


def box_room(rng: np.random.Generator, rows: Sequence[Row]) -> Cloud:
    """A layout as a simulator or a sketch has it: made of plain boxes, none hidden, inside a floor and four walls."""
    lows, highs = bounds(rows)
    low, high = np.r_[lows.min(axis=0)[:2], 0], np.r_[highs.max(axis=0)[:2], rng.uniform(2.3, 3)]
    furniture = [at for at, row in enumerate(rows) if row["label"] not in STRUCTURE]
    things = sorted(furniture, key=lambda at: (highs - lows)[at].prod() * rng.lognormal(0, 1.5))[-rng.integers(4, 25) :]
    is_solid, has_bottoms = rng.random(2) < (0.25, 0.5)
    boxes = [box for at in things for box in _parts(rng, "" if is_solid else rows[at]["label"], lows[at], highs[at])]
    patch = (high - low)[:2].prod() / 4000
    sides = [(axis, end) for axis in range(3) for end in range(2)]
    faces = [sheet(rng, low, high, axis, (low, high)[end][axis], patch) for axis, end in sides[: rng.choice([5, 6])]]
    shown = sides if has_bottoms else [*sides[:4], sides[5]]
    faces += [sheet(rng, *box, axis, box[end][axis], patch) for box in boxes for axis, end in shown]
    points = joined(*faces).points
    return Cloud(points + rng.normal(0, rng.choice([0, 0.004]), points.shape))


def _parts(rng: np.random.Generator, label: str, low: Floats, high: Floats) -> list[tuple[Floats, Floats]]:
    """A box as it is, or as a top or a seat on legs or on a base."""
    kind = kind_of(label)
    if kind not in LEGGED:
        return [(low, high)]
    usual = 0.74 if kind in ("table", "desk") else 0.55 if kind == "bed" else 0.44
    top = usual * rng.uniform(0.94, 1.06)
    is_padded = kind in ("bed", "couch", "armchair")
    parts = [(np.r_[low[:2], 0 if is_padded else top - 0.04], np.r_[high[:2], top])]
    if kind in SEATS | {"couch"} and high[2] > top:
        parts.append((np.r_[low[:2], top], np.r_[high[0], low[1] + 0.06, high[2]]))
    feet = [] if is_padded else [(x, y) for x in (low[0], high[0] - 0.05) for y in (low[1], high[1] - 0.05)]
    return parts + [(np.array([x, y, 0]), np.array([x + 0.05, y + 0.05, top])) for x, y in feet]


def moved(survey: Survey, shift: ArrayLike) -> Survey:
    return replace(survey, points=survey.points + np.asarray(shift))


def joined(*surveys: Survey) -> Survey:
    return Survey(*map(np.concatenate, zip(*(vars(survey).values() for survey in surveys), strict=True)))


def sheet(rng: np.random.Generator, low: Floats, high: Floats, axis: int, place: float, patch_area: float) -> Survey:
    """A flat rectangle across `axis`."""
    count = int(np.delete(high - low, axis).prod() / patch_area)
    points = rng.uniform(low, high, (count, 3))
    points[:, axis] = place
    is_floor = axis == 2 and place < high[2]
    lightness = np.full(count, rng.uniform(0.15, 0.7) if is_floor else rng.uniform(0.4, 0.9))
    return Survey(points, np.tile(np.eye(3)[axis], (count, 1)), np.full(count, patch_area), np.ones(count), lightness)


def variants(rng: np.random.Generator, survey: Survey, others: Sequence[Survey]) -> Iterator[tuple[str, Survey]]:
    """A room as scanned, and with some edits. `others` are the rooms that it may be joined to."""
    if rng.random() < 0.25:  # some rooms are dark above and light below
        survey = replace(
            survey, lightness=survey.lightness * rng.uniform(-1, 1) + rng.normal(0, 0.1) * survey.points[:, 2]
        )
    room = Standing.of(survey)
    z, patch = survey.points[:, 2], survey.areas.mean()
    is_floor = (z < rng.uniform(0.05, 0.15)) & (room.is_level | (rng.random() < 0.5))
    high = np.array([*room.high[:2], max(room.high[2], 2.2 + rng.exponential(0.6))])
    ceiling = sheet(rng, room.low, high, 2, high[2], patch)
    yield "as scanned", survey
    if rng.random() < 0.3:
        yield "no floor", survey.take(~is_floor)
    if rng.random() < 0.3:
        yield "ceiling", joined(survey.take(~is_floor) if rng.random() < 0.2 else survey, ceiling)
    if rng.random() < 0.5:
        inside = ((survey.points > room.low + 0.15) & (survey.points < high - 0.15)).all(axis=1)
        shell = [sheet(rng, room.low, high, axis, end[axis], patch) for axis in range(3) for end in (room.low, high)]
        yield "closed", joined(survey.take(inside), *shell[: 5 + (rng.random() < 0.7)])
    if rng.random() < 0.6:
        along = survey.points[:, rng.integers(2)] * rng.choice([-1, 1])
        yield "cropped", survey.take((along < np.quantile(along, rng.uniform(0.45, 0.9))) & (z < rng.uniform(1.4, 3.5)))
    if rng.random() < 0.15:
        per_row, pitch = rng.choice([2, 3, 5]), rng.uniform(5, 10)
        rooms = [*(others[at] for at in rng.integers(len(others), size=rng.integers(1, 10))), survey]
        placed = [moved(part, (pitch * (at % per_row), pitch * (at // per_row), 0)) for at, part in enumerate(rooms)]
        yield "several rooms", thinned(joined(*placed))
    if rng.random() < 0.5:
        storeys, is_repeated = [survey], rng.random() < 0.4
        for at in rng.integers(len(others), size=rng.choice([1, 1, 1, 2, 2, 3, 4, 6])):
            rise = max(storeys[-1].span(2)[1] + rng.uniform(0.05, 0.7), rng.uniform(2.5, 3.3))
            storeys.append(
                moved(survey, (0, 0, rise)) if is_repeated else moved(others[at], (*rng.normal(0, 0.7, 2), rise))
            )
        yield "storeys", thinned(joined(*storeys))
