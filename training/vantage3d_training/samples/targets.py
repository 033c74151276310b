"""What a sample teaches, in the axes of its inputs. Zeros pad every array, and stand for "not known"."""

import math
import random
from dataclasses import dataclass, replace
from typing import Annotated, Generic, TypeVar

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.axes import RoomAxes
from vantage3d.grounding.viewpoint_grid import CELLS, HEADINGS
from vantage3d.language.views import depends_on_view
from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.utterances import Utterance

Array = TypeVar("Array")


@dataclass(frozen=True)
class ObjectTargets(Generic[Array]):
    """All that validation needs."""

    target: Annotated[Array, "objects"]
    """1 at the target; all zeros where the room has none."""


@dataclass(frozen=True)
class Targets(ObjectTargets[Array]):
    """What every grounder is taught."""

    classes: Annotated[Array, "objects"]
    """Each object's true class, counted from 1, where the inputs do not give that away."""
    identity: Annotated[Array, "pair"]
    """The target's class, and its number among all training objects; each counted from 1."""
    headings: Annotated[Array, "headings"]
    cells: Annotated[Array, "cells"]


@dataclass(frozen=True)
class TableTargets(Targets[Array]):
    """For the networks that read object tables."""

    anchors: Annotated[Array, "objects"]
    kinds: Annotated[Array, "names"]
    """1 at the target's true name."""
    noun: Annotated[Array, "words"]
    """1 at the words that are the target's name."""
    fronts: Annotated[Array, "objects xy"]
    """Unit vectors."""
    true_box: Annotated[Array, "box"]
    """The target's, where the sample has a detector's in its place."""
    needs_views: Annotated[Array, ""]
    """Whether the answer rests on a view that is not given."""


@dataclass(frozen=True)
class PointTargets(Targets[Array]):
    """For the networks that read points."""

    mentioned: Annotated[Array, "mentions box"]
    """The true boxes of the target and then of the anchors."""
    spans: Annotated[Array, "mentions tokens"]
    """For each, the share of each token in naming it. The first token stands for "the one that is meant"."""


@dataclass(frozen=True)
class ViewpointTargets:
    """How what is known of an utterance's viewpoint becomes soft targets over the viewpoint grid."""

    heading_concentration: float = 12
    camera_spread: float = 0.4
    """Metres."""
    camera_heading_weight: float = 0.6
    """Of a camera's heading, against a labelled one's, where the sentence depends on the view."""
    idle_camera_heading_weight: float = 0.15
    """Where it does not."""
    synthetic_place_weight: float = 0.3

    def headings(self, said: Utterance, axes: RoomAxes, *, mirror: bool = False) -> Floats:
        """`(36,)` summing to 1 where the heading matters and is known, and to less where it is only a camera's."""
        headings = said.headings
        weight = 1.0
        if not headings and said.camera is not None:
            headings = (said.camera.heading,)
            weight = self.camera_heading_weight if depends_on_view(said.text) else self.idle_camera_heading_weight
        if not headings:
            return np.zeros(len(HEADINGS), dtype=np.float32)
        inside = (math.pi - np.array(headings) if mirror else np.array(headings)) - axes.heading
        densities = np.exp(self.heading_concentration * np.cos(HEADINGS - inside[:, None])).sum(axis=0)
        return np.asarray(weight * densities / densities.sum(), dtype=np.float32)

    def cells(self, said: Utterance, graph: SceneGraph | None, axes: RoomAxes, *, mirror: bool = False) -> Floats:
        """`(100,)` around a real camera, or over the places from which a synthetic sentence is true."""
        if said.camera is None or said.speaker is not None or graph is None:
            return np.zeros(len(CELLS), dtype=np.float32)
        places = np.array([[said.camera.x, said.camera.y]])
        weight = 1.0
        if said.valid_cells is not None:
            places = graph.middle + CELLS[said.valid_cells.ravel()] * (graph.bounds[1] - graph.bounds[0]) / 2
            weight = self.synthetic_place_weight
        inside = axes.points_in(places * (-1 if mirror else 1, 1))
        squares = np.square(CELLS * axes.half_extent - inside[:, None]).sum(axis=-1)
        densities = np.exp((squares.min() - squares) / (2 * self.camera_spread**2)).sum(axis=0)
        return np.asarray(weight * densities / densities.sum(), dtype=np.float32)


def with_camera(said: Utterance, graph: SceneGraph, rng: random.Random) -> Utterance:
    """For want of its own, the camera of someone who described the same object from a heading that fits."""
    if said.camera is not None or said.target is None:
        return said
    cameras = graph.cameras[said.target]
    if said.headings:
        cameras = [pose for pose in cameras if any(math.cos(pose.heading - each) > 0.6 for each in said.headings)]
    return replace(said, camera=rng.choice(cameras) if cameras else None)
