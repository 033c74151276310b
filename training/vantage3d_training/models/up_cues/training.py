"""Fit the weights of the cues for which way is up. The service reads them from `scene/orientation/up_weights.json`."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import log_softmax

from vantage3d.clouds import Cloud, read_cloud
from vantage3d.geometry.arrays import Floats
from vantage3d.scene.orientation.axes import axes_with_vertical, surface_axes
from vantage3d.scene.orientation.gravity import PROFILE, side_cues
from vantage3d.scene.orientation.standing import Standing
from vantage3d.scene.orientation.survey import Survey, survey_surfaces
from vantage3d_training.data.scans import Row
from vantage3d_training.data.tables import read_rows, room_of

UP = 4
"""The side whose up is +z."""
REAL_SHARE = 0.35
"""Of the loss, however many generated rooms there are."""
SHRINKAGE = 1e-3
SMALL_ROOMS, OTHER_ROOMS, BOX_ROOMS = 170, 90, 50
"""Most are drawn from the smallest third, since a closet is harder than a lounge."""
PATCHES = 10_000
SURE = 0.8


def levelled(cloud: Cloud) -> Survey:
    """The survey of a scan, exactly upright and with its floor at zero."""
    survey = survey_surfaces(cloud)
    axes = surface_axes(survey)
    up = axes[np.abs(axes[:, 2]).argmax()]
    survey = survey.along(axes_with_vertical(survey, up * np.sign(up[2])))
    survey = replace(only(survey, slice(PATCHES)), areas=survey.areas[:PATCHES] * max(1, len(survey.areas) / PATCHES))
    return moved(survey, (0, 0, -Standing.of(survey).floor))


def box_room(rng: np.random.Generator, rows: Sequence[Row]) -> Cloud:
    """A layout as a simulator or a sketch has it: plain boxes, with every face, inside a floor and four walls."""
    centers, halves = (np.array([row[name] for row in rows]) for name in ("center", "size"))
    halves /= 2
    low, high = (centers - halves).min(axis=0), (centers + halves).max(axis=0)
    high[2] = low[2] + rng.uniform(2.3, 3)
    furniture = [at for at, row in enumerate(rows) if row["label"] not in ("wall", "floor", "ceiling")]
    things = rng.permutation(furniture)[: rng.integers(4, 25)]
    boxes = [(low, high), *zip((centers - halves)[things], (centers + halves)[things], strict=True)]
    patch = (high - low)[:2].prod() / 6000
    faces = [
        sheet(rng, box[0], box[1], axis, end[axis], patch).points for box in boxes for axis in range(3) for end in box
    ]
    points = np.concatenate(faces[:5] + faces[6:])
    return Cloud(points + rng.normal(0, rng.choice([0, 0.004]), points.shape))


def moved(survey: Survey, shift: ArrayLike) -> Survey:
    return replace(survey, points=survey.points + np.asarray(shift))


def only(survey: Survey, kept: Any) -> Survey:
    return Survey(*(getattr(survey, field.name)[kept] for field in fields(survey)))


def joined(*surveys: Survey) -> Survey:
    return Survey(*map(np.concatenate, zip(*map(astuple, surveys), strict=True)))


def sheet(rng: np.random.Generator, low: Floats, high: Floats, axis: int, place: float, patch_area: float) -> Survey:
    """A flat rectangle across `axis`."""
    count = int(np.delete(high - low, axis).prod() / patch_area)
    points = rng.uniform(low, high, (count, 3))
    points[:, axis] = place
    is_floor = axis == 2 and place < high[2]
    lightness = np.full(count, rng.uniform(0.15, 0.7) if is_floor else rng.uniform(0.4, 0.9))
    return Survey(points, np.tile(np.eye(3)[axis], (count, 1)), np.full(count, patch_area), np.ones(count), lightness)


def variants(rng: np.random.Generator, survey: Survey, others: Sequence[Survey]) -> Iterator[tuple[str, Survey]]:
    """A room as scanned, and as other scanners and editors leave such rooms."""
    room = Standing.of(survey)
    z, patch = survey.points[:, 2], survey.areas.mean()
    yield "as scanned", survey
    is_floor = (z < rng.uniform(0.05, 0.15)) & (room.is_level | (rng.random() < 0.5))
    yield "no floor", only(survey, ~is_floor)
    high = np.array([*room.high[:2], max(room.high[2], rng.uniform(2.2, 3))])
    ceiling = sheet(rng, room.low, high, 2, high[2], patch)
    yield "ceiling", joined(survey, ceiling)
    inside = ((survey.points > room.low + 0.15) & (survey.points < high - 0.15)).all(axis=1)
    shell = [sheet(rng, room.low, high, axis, end[axis], patch) for axis in range(3) for end in (room.low, high)]
    yield "closed", joined(only(survey, inside), *shell[: 5 + (rng.random() < 0.7)])
    along = survey.points[:, rng.integers(2)] * rng.choice([-1, 1])
    yield "cropped", only(survey, (along < np.quantile(along, rng.uniform(0.45, 0.8))) & (z < rng.uniform(1.4, 3)))
    if rng.random() < 0.3:
        yield "ceiling, no floor", joined(only(survey, ~is_floor), ceiling)
    if rng.random() < 0.25:
        count, per_row = rng.integers(2, 11), rng.choice([2, 5, 10])
        rooms = [others[at] for at in rng.integers(len(others), size=count - 1)] + [survey]
        pitch = rng.uniform(6, 10)
        rooms = [moved(part, (pitch * (at % per_row), pitch * (at // per_row), 0)) for at, part in enumerate(rooms)]
        floor = only(joined(*rooms), rng.permutation(sum(len(part.points) for part in rooms))[: len(z)])
        yield "several rooms", replace(floor, areas=floor.areas * count)


def fit(cues: Floats, weights: Floats, shrinkage: float) -> Floats:
    """The weights under which the softmax over `(scans, 6, cues)` best picks `UP`."""
    scale = (cues - cues.mean(axis=1, keepdims=True)).std(axis=(0, 1)) + 1e-3
    cues, weights = cues / scale, weights / weights.sum()

    def loss(theta: Floats) -> tuple[Floats, Floats]:
        logs = log_softmax(cues @ theta, axis=1)
        slope = np.einsum("n,ns,nsc->c", weights, np.exp(logs), cues) - weights @ cues[:, UP]
        return -weights @ logs[:, UP] + shrinkage * theta @ theta, slope + 2 * shrinkage * theta

    return np.asarray(minimize(loss, np.zeros(cues.shape[2]), jac=True, method="L-BFGS-B").x / scale)


def blend(cues: Floats, weights: Floats) -> Floats:
    """The mean of a fit with the height profile and one without, which go wrong in different rooms."""
    without = np.pad(fit(cues[..., : -len(PROFILE)], weights, SHRINKAGE / 2.5), (0, len(PROFILE)))
    return 0.6 * fit(cues, weights, SHRINKAGE) + 0.4 * without


def clouds(rng: np.random.Generator, data: Path, generated: Path) -> Iterator[tuple[str, bool, Cloud]]:
    """Each room's name, whether it is real, and its cloud."""
    for path in sorted(data.glob("scans/train/*.ply")):
        yield room_of(path.stem), True, read_cloud(path)
    small, *larger = np.array_split(
        np.array(sorted(generated.glob("scans/train/*.ply"), key=lambda path: path.stat().st_size)), 3
    )
    for path in *rng.permutation(small)[:SMALL_ROOMS], *rng.permutation(np.concatenate(larger))[:OTHER_ROOMS]:
        yield path.stem, False, read_cloud(path)
    tables = {name: rows for name, rows in read_rows(data / "objects/train.jsonl").items() if len(rows) > 12}
    for name in rng.permutation(sorted(tables))[:BOX_ROOMS]:
        yield room_of(name), False, box_room(rng, tables[name])


def fit_up_cues(data: Path, generated: Path) -> tuple[dict[str, float], list[dict[str, Any]]]:
    """The weights; and for each kind of scan, how weights that were fitted without its room do."""
    rng = np.random.default_rng(0)
    scans = [(name, is_real, levelled(cloud)) for name, is_real, cloud in clouds(rng, data, generated)]
    surveys = [survey for *_, survey in scans]
    rows = [
        (is_real, name, kind, side_cues(Standing.of(variant), None))
        for name, is_real, survey in scans
        for kind, variant in variants(rng, survey, surveys)
    ]
    is_real, rooms, kinds = (np.array([row[part] for row in rows]) for part in range(3))
    cues = np.array([[list(side.values()) for side in row[3]] for row in rows])
    weights = np.where(is_real, REAL_SHARE / is_real.sum(), (1 - REAL_SHARE) / (~is_real).sum())
    # Half of the scans lose their colour, so that the other cues can stand alone.
    cues[rng.random(len(rows)) < 1 / 2, :, list(rows[0][3][0]).index("lighter above")] = 0
    folds = np.unique(rooms, return_inverse=True)[1] % 8
    probabilities = np.zeros((len(rows), 6))
    for fold in range(8):
        held = folds == fold
        probabilities[held] = np.exp(log_softmax(cues[held] @ blend(cues[~held], weights[~held]), axis=1))
    figures = []
    for source, name in ((True, "real"), (False, "generated")):
        for kind in dict.fromkeys(kinds):
            part = probabilities[(is_real == source) & (kinds == kind)]
            right = int((part[:, UP] > SURE).sum())
            sure = int((part.max(axis=1) > SURE).sum())
            figures.append(
                {"rooms": name, "kind": kind, "right": right, "asks": len(part) - sure, "wrong": sure - right}
            )
    return dict(zip(rows[0][3][0], blend(cues, weights).round(2).tolist(), strict=True)), figures
