"""From a model's outputs to where the speaker stood."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from vantage3d.geometry.arrays import Floats, softmax
from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import turn
from vantage3d.grounding.ensemble import CombinedOutputs
from vantage3d.grounding.interface import Inputs
from vantage3d.grounding.viewpoint_grid import GRID, HEADINGS, FreeFloor

_VIEW_HEADINGS = np.arange(4) * np.pi / 2
_IN_VIEW = 1.0 * (np.arange(4)[:, None] == np.round(HEADINGS / (np.pi / 2)).astype(int) % 4)
"""`(4, 36)` which headings each view takes in."""
_GAZES_IN_VIEW = _IN_VIEW * np.exp(1j * HEADINGS)
_WEIGHT_OF_VIEWS = 0.7
_WEIGHT_OF_HEADINGS = 0.3
_WIDEST_CELL = 1.6
_STANDING_DISTANCE = 1.4
_AROUND = np.stack(np.meshgrid(np.arange(-0.75, 4, 0.25), np.arange(-1.5, 1.6, 0.25)), axis=-1).reshape(-1, 2)
"""Places about a target: metres back from it, and aside."""


class ViewpointEstimate(NamedTuple):
    pose: Pose
    view_headings: Floats
    view_scores: Floats


def estimate_viewpoint(outputs: CombinedOutputs, inputs: Inputs, floor: FreeFloor, target: int) -> ViewpointEstimate:
    """The speaker's pose, in the inputs' axes. Its heading lies in the best-scored view, so the two never disagree.

    With no `headings` it is that view's own, and with no `cells` the place is a few steps before the target.
    """
    x, y, heading, is_given = inputs.pose.tolist()
    if is_given:
        return ViewpointEstimate(Pose(x, y, heading), heading + _VIEW_HEADINGS, np.array([1.0, 0, 0, 0]))
    scores = _view_scores(outputs, target)
    best = int(scores.argmax())
    heading = float(_VIEW_HEADINGS[best])
    if outputs.headings is not None:
        heading = cmath.phase(outputs.headings @ _GAZES_IN_VIEW[best])
    box = inputs.boxes[target]
    place = None if outputs.cells is None else _likeliest_place(floor, outputs.cells, box, heading)
    x, y = (_place_before(floor, box, heading) if place is None else place).tolist()
    return ViewpointEstimate(Pose(x, y, heading), _VIEW_HEADINGS, scores)


def _view_scores(outputs: CombinedOutputs, target: int) -> Floats:
    """A weighted mean of log-probabilities; all four are equal where no network scores views or headings."""
    logits = np.zeros(4)
    total_weight = 0.0
    if outputs.views is not None:
        logits += _WEIGHT_OF_VIEWS * outputs.views[:, target]
        total_weight += _WEIGHT_OF_VIEWS
    if outputs.headings is not None:
        logits += _WEIGHT_OF_HEADINGS * np.log(_IN_VIEW @ outputs.headings + 1e-9)
        total_weight += _WEIGHT_OF_HEADINGS
    return softmax(logits / (total_weight or 1))


def _likeliest_place(floor: FreeFloor, cells: Floats, target: Floats, heading: float) -> Floats | None:
    """The free place with the target ahead that is likeliest to be near the speaker; `None` where the grid has none."""
    if 2 * max(floor.half_extent.tolist()) / GRID > _WIDEST_CELL:
        return None
    gaze = np.array([math.cos(heading), math.sin(heading)])
    to_target = complex(*target[:2].tolist()) - floor.cells
    weights = cells * np.exp((to_target * cmath.rect(1, -heading)).real / (np.abs(to_target) + 0.3))
    scores = floor.nearness[0].dot(weights.reshape(GRID, GRID)).dot(floor.nearness[1].T).ravel()
    allowed = floor.free & (floor.places.dot(gaze) < gaze.dot(target[:2]) - 0.3)
    best = (scores * allowed).argmax()
    if not floor.sees(floor.places[best, None], target)[0]:  # seldom, and looking from every place takes long
        allowed[allowed] = floor.sees(floor.places[allowed], target)
        best = (scores * allowed).argmax()
    return floor.places[best] if allowed[best] else None


def _place_before(floor: FreeFloor, target: Floats, heading: float) -> Floats:
    """Free floor from which the target lies ahead, a few steps away and within the room if that can be."""
    depth = np.abs([math.cos(heading), math.sin(heading)]) @ target[3:5] / 2
    places = target[:2] - turn(_AROUND + np.array([_STANDING_DISTANCE + depth, 0]), heading)
    outside = np.linalg.norm(np.maximum(np.abs(places) - floor.half_extent, 0), axis=1)
    can_stand = floor.has_room_at(places) & floor.sees(places, target)
    costs = np.hypot(*_AROUND.T) + 0.01 * _AROUND[:, 1] + 2 * outside + 10 * ~can_stand
    return np.asarray(places[costs.argmin()])
