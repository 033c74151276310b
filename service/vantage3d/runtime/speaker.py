"""From the networks' outputs to where the speaker stood."""

import math
from typing import NamedTuple

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import turn
from vantage3d.runtime.floor import CELLS, GRID, HEADINGS, is_free, is_unwalled
from vantage3d.runtime.question import Inputs
from vantage3d.runtime.verdict import Outputs, softmax

QUARTERS = np.arange(4) * math.pi / 2
_QUARTER_OF = np.round(HEADINGS / (math.pi / 2)).astype(int) % 4
_GAZES = np.stack([np.sin(HEADINGS), np.cos(HEADINGS)]) * (np.arange(4)[:, None, None] == _QUARTER_OF)
"""`(4, 2, 36)` the y and x of each view's headings."""
_VIEW_WEIGHTS = {"viewrefer": 0.7, "vppnet": 0.3}
_STEPS = np.linspace(-0.95, 0.95, 2 * GRID)
_PLACES = np.stack(np.meshgrid(_STEPS, _STEPS, indexing="ij"), axis=-1).reshape(-1, 2)
"""Twice as fine as the cells, which may all fall on furniture."""
_TO_CELLS = _STEPS[:, None] - CELLS[:GRID, 1]
_NEAR = 0.9
_WIDEST_CELL = 1.6
_CLEARANCE = 0.12
_STANDING_DISTANCE = 1.4
_AROUND = np.stack(np.meshgrid(np.arange(-0.75, 4, 0.25), np.arange(-1.5, 1.6, 0.25)), axis=-1).reshape(-1, 2)
"""Places about a target: metres back from it, and aside."""


class Viewpoint(NamedTuple):
    """In the axes of the question's inputs."""

    pose: Pose
    view_headings: Floats
    view_scores: Floats


def viewpoint(outputs: Outputs, inputs: Inputs, chances: Floats) -> Viewpoint:
    """The speaker's pose. Its heading lies in the best-scored view, so that the two never contradict each other."""
    x, y, heading, is_given = inputs.pose.tolist()
    if is_given:
        return Viewpoint(Pose(x, y, heading), heading + QUARTERS, np.array([1.0, 0, 0, 0]))
    target, by_network = int(chances.argmax()), {}
    if "viewrefer" in outputs:
        by_network["viewrefer"] = outputs["viewrefer"]["views"][:, target].astype(float)
    if "vppnet" in outputs:
        headings = softmax(outputs["vppnet"]["headings"].astype(float))
        by_network["vppnet"] = np.log(np.bincount(_QUARTER_OF, headings) + 1e-9)
    total = sum(_VIEW_WEIGHTS[name] for name in by_network)
    scores = softmax(sum(_VIEW_WEIGHTS[name] / total * logs for name, logs in by_network.items()))
    heading, place = float(QUARTERS[scores.argmax()]), None
    boxes = inputs.boxes[: len(chances)]
    if "vppnet" in outputs:
        heading = math.atan2(*(_GAZES[scores.argmax()] @ headings))
        cells = chances @ np.exp(outputs["vppnet"]["cells"][: len(chances)])
        place = _likeliest_place(cells, inputs.reach, boxes, target, heading)
    x, y = (_place_before(boxes, target, heading, inputs.reach) if place is None else place).tolist()
    return Viewpoint(Pose(x, y, heading), QUARTERS, scores)


def _can_stand(places: Floats, boxes: Floats, target: int) -> Bools:
    """Clear of the furniture, and on the target's side of whatever is tall, long and thin.

    A box as large as an uneven floor's, or as that of walls round a corner, is mostly air.
    """
    short, long, is_tall = boxes[:, 3:5].min(axis=1), boxes[:, 3:5].max(axis=1), boxes[:, 5] > 1.5
    walls = boxes[is_tall & (short < 0.5) & (long > 1)]
    solid = boxes[(short < 2.5) & ~(is_tall & (short > 0.9) & (long > 2))]
    return is_free(places, solid, _CLEARANCE) & is_unwalled(places, boxes[[target], :2], walls)[:, 0]


def _likeliest_place(cells: Floats, reach: Floats, boxes: Floats, target: int, heading: float) -> Floats | None:
    """The free place with the target ahead that is likeliest to be near the speaker; `None` where the grid has none."""
    gaze, places, to_target = (math.cos(heading), math.sin(heading)), _PLACES * reach, boxes[target, :2] - CELLS * reach
    allowed = _can_stand(places, boxes, target) & ((boxes[target, :2] - places) @ gaze > 0.3)
    if not allowed.any() or 2 * reach.max() / GRID > _WIDEST_CELL:
        return None
    weights = (cells * np.exp(to_target @ gaze / (np.hypot(*to_target.T) + 0.3))).reshape(GRID, GRID)
    along_x, along_y = np.exp(-np.square(reach[:, None, None] * _TO_CELLS / _NEAR) / 2)
    return np.asarray(places[np.where(allowed, (along_x @ weights @ along_y.T).ravel(), -1).argmax()])


def _place_before(boxes: Floats, target: int, heading: float, reach: Floats) -> Floats:
    """Free floor from which the target lies ahead, a few steps away and within the room if that can be."""
    depth = np.abs([math.cos(heading), math.sin(heading)]) @ boxes[target, 3:5] / 2
    places = boxes[target, :2] - turn(_AROUND + np.array([_STANDING_DISTANCE + depth, 0]), heading)
    outside = np.linalg.norm(np.maximum(np.abs(places) - reach, 0), axis=1)
    costs = np.hypot(*_AROUND.T) + 0.01 * _AROUND[:, 1] + 2 * outside + 10 * ~_can_stand(places, boxes, target)
    return np.asarray(places[costs.argmin()])
