"""The floors of a building."""

import numpy as np
from scipy.spatial import KDTree

from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.scene.orientation.prior import HEIGHT_STEP, RoomPrior
from vantage3d.scene.orientation.profile import Profile
from vantage3d.scene.orientation.standing import Standing
from vantage3d.scene.orientation.survey import Survey

_LEAST_STOREY = 2.0
"""Metres from floor to floor."""
_LEAST_HEADROOM = 1.0
_LEAST_FLOOR = 1.5
"""Square metres."""
_FLATNESS = 0.1
"""Metres by which a floor may rise or sag."""
_SLAB = 0.7
"""A level surface with another less than this above it is a ceiling, or lies under furniture."""
_STEP = 0.01
_LEAST_ODDS = 0.1
_NEAR_SIZES = np.exp(np.arange(-4, 5) * HEIGHT_STEP)


def find_floors(survey: Survey, prior: RoomPrior) -> Floats:
    """The rising heights of the floors of a survey in the room frame. The first is 0.

    A floor is broad, level and open, and what stands on it looks like a room: a high shelf's or a ceiling's does not.
    """
    heights = survey.points[:, 2]
    top = survey.span(2)[1]
    floors = [0.0]
    if top < _LEAST_STOREY + _LEAST_HEADROOM:
        return np.array(floors)
    is_open = _is_open(survey)
    levels = np.arange(_LEAST_STOREY, top - _LEAST_HEADROOM + _STEP, _STEP)
    order = np.argsort(heights[is_open])
    ordered, running = heights[is_open][order], np.r_[0, survey.areas[is_open][order].cumsum()]
    areas = (
        running[np.searchsorted(ordered, levels + _FLATNESS)] - running[np.searchsorted(ordered, levels - _FLATNESS)]
    )
    while areas.max() > _LEAST_FLOOR:
        # From the top down, so that each storey is judged without the ones above it.
        level = levels[(areas * (levels > levels[areas > _LEAST_FLOOR][-1] - _LEAST_STOREY)).argmax()]
        floor = float(np.round(np.median(ordered[np.abs(ordered - level) <= _FLATNESS]) / _STEP) * _STEP)
        ceiling = min((other - _FLATNESS for other in floors if other > floor), default=np.inf)
        is_storey = _is_room(survey.take((heights > floor - 2 * _FLATNESS) & (heights < ceiling)), floor, prior)
        floors += [floor] * is_storey
        areas[np.abs(levels - level) < (_LEAST_STOREY if is_storey else 2 * _FLATNESS)] = 0
    return np.sort(floors)


def _is_open(survey: Survey) -> Bools:
    """Which patches are level, with no other level one close above."""
    is_open = np.abs(survey.normals[:, 2]) > 0.9
    level = survey.points[is_open]
    reach = max(0.2, 2 * float(np.sqrt(survey.areas.mean())))
    half = np.array([reach, reach, (_SLAB - _FLATNESS) / 2])
    above = level + np.array([0, 0, _FLATNESS + half[2]])
    is_open[is_open] = KDTree(level / half).query(above / half, p=np.inf, distance_upper_bound=1)[0] > 1
    return np.asarray(is_open)


def _is_room(survey: Survey, floor: float, prior: RoomPrior) -> bool:
    room = Standing.of(survey)
    if room.headroom < _LEAST_HEADROOM or abs(room.floor - floor) > 2 * _FLATNESS:
        return False
    heights, plan = survey.points[:, 2] - floor, survey.points[:, :2]
    above = plan[heights > 3 * _FLATNESS]
    is_within = ((plan > above.min(axis=0) + _FLATNESS) & (plan < above.max(axis=0) - _FLATNESS)).all(axis=1)
    if survey.areas @ (is_within & room.is_level & (heights < _FLATNESS)) < _LEAST_FLOOR / 2:
        return False  # it is a low ceiling, and the room is a high one beside it
    return bool(prior.odds(Profile.of(room), room.headroom * _NEAR_SIZES).sum() > _LEAST_ODDS)
