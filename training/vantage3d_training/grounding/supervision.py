"""What is known of an utterance's viewpoint, as shares of VPP-Net's headings and cells. Zeros where nothing is."""

import math
import random
from dataclasses import replace

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.upright import turn
from vantage3d.language.views import depends_on_view
from vantage3d.runtime.floor import CELLS, GRID, HEADINGS
from vantage3d.runtime.layout import Axes
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.synthesis.sentences import Facts

_CAMERA_SPREAD = 0.4
_HEADING_CONCENTRATION = 12


def with_camera(said: Utterance, facts: Facts, rng: random.Random) -> Utterance:
    """For want of its own, the camera of someone who described the same object from a heading that fits."""
    if said.camera is not None or said.target is None:
        return said
    cameras = facts.cameras[said.target]
    if said.headings:
        cameras = [pose for pose in cameras if any(math.cos(pose.heading - each) > 0.6 for each in said.headings)]
    return replace(said, camera=rng.choice(cameras) if cameras else None)


def heading_map(said: Utterance, axes: Axes, *, mirror: bool) -> Floats:
    """`(36,)` summing to 1 where the heading matters and is known, and to less where it is only a camera's."""
    headings, weight = said.headings, 1.0
    if not headings and said.camera is not None:
        headings, weight = (said.camera.heading,), 0.6 if depends_on_view(said.text) else 0.15
    if not headings:
        return np.zeros(len(HEADINGS), dtype=np.float32)
    inside = (math.pi - np.array(headings) if mirror else np.array(headings)) - axes.heading
    shares = np.exp(_HEADING_CONCENTRATION * np.cos(HEADINGS - inside[:, None])).sum(axis=0)
    return np.asarray(weight * shares / shares.sum(), dtype=np.float32)


def cell_map(said: Utterance, facts: Facts | None, axes: Axes, *, mirror: bool) -> Floats:
    """`(100,)` around a real camera, or over the places from which a synthetic sentence is true."""
    if said.camera is None or said.speaker is not None or facts is None:
        return np.zeros(GRID * GRID, dtype=np.float32)
    places, weight = np.array([[said.camera.x, said.camera.y]]), 1.0
    if said.valid_cells is not None:
        places, weight = facts.middle + CELLS[said.valid_cells.ravel()] * (facts.bounds[1] - facts.bounds[0]) / 2, 0.3
    inside = turn(places * (-1 if mirror else 1, 1) - axes.origin[:2], -axes.heading)
    squares = np.square(CELLS * axes.reach - inside[:, None]).sum(axis=-1)
    shares = np.exp((squares.min() - squares) / (2 * _CAMERA_SPREAD**2)).sum(axis=0)
    return np.asarray(weight * shares / shares.sum(), dtype=np.float32)
