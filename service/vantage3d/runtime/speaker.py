"""From the networks' outputs to where the speaker stood."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import turn
from vantage3d.runtime.floor import CELLS, GRID, HEADINGS, is_free, is_unwalled
from vantage3d.runtime.layout import Layout
from vantage3d.runtime.question import Inputs
from vantage3d.runtime.verdict import Outputs, softmax

_QUARTERS = tuple(quarter * math.pi / 2 for quarter in range(4))
_QUARTER_OF = np.round(HEADINGS / (math.pi / 2)).astype(int) % 4
_BY_VIEW = np.stack([np.ones(36), np.sin(HEADINGS), np.cos(HEADINGS)]) * (np.arange(4)[:, None, None] == _QUARTER_OF)
"""`(4, 3, 36)` times the headings' chances, each view's chance and the y and x of its mean gaze."""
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


@dataclass(frozen=True)
class Floor:
    """Where in a room a speaker can stand, whatever is said."""

    reach: Floats
    furniture: Floats
    walls: Floats
    places: Floats
    free: Bools
    """Whether each place is clear of the furniture."""
    nearness: Floats
    """`(2, steps, GRID)` of the places to the cells, along x and along y."""

    @classmethod
    def of(cls, layout: Layout) -> Self:
        """By shape, since a caller's labels may be any words: whatever is tall, long and thin is a wall.

        A box as large as an uneven floor's, or as that of walls round a corner, is mostly air.
        """
        boxes, reach = layout.boxes, layout.axes.reach
        short, long, is_tall = boxes[:, 3:5].min(axis=1), boxes[:, 3:5].max(axis=1), boxes[:, 5] > 1.5
        walls = boxes[is_tall & (short < 0.5) & (long > 1)]
        furniture, places = boxes[(short < 2.5) & ~(is_tall & (short > 0.9) & (long > 2))], _PLACES * reach
        nearness = np.exp(-np.square(reach[:, None, None] * _TO_CELLS / _NEAR) / 2)
        return cls(reach, furniture, walls, places, is_free(places, furniture, _CLEARANCE), nearness)

    def sees(self, places: Floats, target: Floats) -> Bools:
        """Whether each place is on the same side of the walls as a box."""
        return is_unwalled(places, target[None, :2], self.walls)[:, 0]


class Viewpoint(NamedTuple):
    """In the axes of the question's inputs."""

    pose: Pose
    view_headings: tuple[float, ...]
    view_scores: tuple[float, ...]


def viewpoint(outputs: Outputs, inputs: Inputs, chances: Floats, floor: Floor) -> Viewpoint:
    """The speaker's pose. Its heading lies in the best-scored view, so that the two never contradict each other."""
    x, y, heading, is_given = inputs.pose.tolist()
    if is_given:
        return Viewpoint(Pose(x, y, heading), tuple(heading + quarter for quarter in _QUARTERS), (1, 0, 0, 0))
    target, by_network = int(chances.argmax()), {}
    if "viewrefer" in outputs:
        by_network["viewrefer"] = outputs["viewrefer"]["views"][:, target].tolist()
    if "vppnet" in outputs:
        views = (_BY_VIEW @ softmax(outputs["vppnet"]["headings"].astype(float))).tolist()
        by_network["vppnet"] = [math.log(chance + 1e-9) for chance, _, _ in views]
    scores = _agreed_scores(by_network)
    best = scores.index(max(scores))
    heading, place = _QUARTERS[best], None
    if "vppnet" in outputs:
        heading = math.atan2(*views[best][1:])
        cells = chances @ np.exp(outputs["vppnet"]["cells"][: len(chances)])
        place = _likeliest_place(floor, cells, inputs.boxes[target], heading)
    x, y = (_place_before(floor, inputs.boxes[target], heading) if place is None else place).tolist()
    return Viewpoint(Pose(x, y, heading), _QUARTERS, scores)


def _agreed_scores(by_network: dict[str, list[float]]) -> tuple[float, ...]:
    """From each network's log-chances of the views. On four numbers, plain floats are quicker than NumPy."""
    total = sum(_VIEW_WEIGHTS[name] for name in by_network)
    means = [sum(_VIEW_WEIGHTS[name] * logs[view] for name, logs in by_network.items()) / total for view in range(4)]
    powers = [math.exp(mean - max(means)) for mean in means]
    return tuple(power / sum(powers) for power in powers)


def _likeliest_place(floor: Floor, cells: Floats, target: Floats, heading: float) -> Floats | None:
    """The free place with the target ahead that is likeliest to be near the speaker; `None` where the grid has none."""
    if 2 * floor.reach.max() / GRID > _WIDEST_CELL:
        return None
    gaze, to_target = np.array([math.cos(heading), math.sin(heading)]), target[:2] - CELLS * floor.reach
    weights = (cells * np.exp(to_target @ gaze / (np.hypot(*to_target.T) + 0.3))).reshape(GRID, GRID)
    scores = (floor.nearness[0] @ weights @ floor.nearness[1].T).ravel()
    allowed = floor.free & (floor.places @ gaze < target[:2] @ gaze - 0.3)
    best = (scores * allowed).argmax()
    if not floor.sees(floor.places[best, None], target)[0]:  # seldom, and looking from every place takes long
        allowed[allowed] = floor.sees(floor.places[allowed], target)
        best = (scores * allowed).argmax()
    return floor.places[best] if allowed[best] else None


def _place_before(floor: Floor, target: Floats, heading: float) -> Floats:
    """Free floor from which the target lies ahead, a few steps away and within the room if that can be."""
    depth = np.abs([math.cos(heading), math.sin(heading)]) @ target[3:5] / 2
    places = target[:2] - turn(_AROUND + np.array([_STANDING_DISTANCE + depth, 0]), heading)
    outside = np.linalg.norm(np.maximum(np.abs(places) - floor.reach, 0), axis=1)
    can_stand = is_free(places, floor.furniture, _CLEARANCE) & floor.sees(places, target)
    costs = np.hypot(*_AROUND.T) + 0.01 * _AROUND[:, 1] + 2 * outside + 10 * ~can_stand
    return np.asarray(places[costs.argmin()])
