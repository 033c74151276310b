from dataclasses import dataclass

import numpy as np
import pytest
from scipy.spatial.transform import Rotation


@dataclass(frozen=True)
class Motion:
    """From a room in metres with z up to a caller's frame."""

    axes: np.ndarray
    shift: np.ndarray
    metres_per_unit: float

    @property
    def options(self):
        handedness = "right" if np.linalg.det(self.axes) > 0 else "left"
        return {"up": tuple(self.axes[:, 2]), "units": self.metres_per_unit, "handedness": handedness}

    def directions(self, directions):
        return np.asarray(directions) @ self.axes.T

    def points(self, points):
        return self.directions(points) / self.metres_per_unit + self.shift

    def box(self, center, size, rotation, spelling=0):
        """The moved box's centre, size and rotation, with its own axes renamed in one of the 24 ways."""
        renaming = np.rint(Rotation.create_group("O")[spelling].as_matrix())
        turned = self.axes @ rotation.as_matrix() @ renaming * np.linalg.det(self.axes)
        return self.points(center), np.abs(renaming.T) @ size / self.metres_per_unit, Rotation.from_matrix(turned)


@pytest.fixture(params=range(4))
def motion(request):
    """Any rotation, far from the origin, in another unit; every other one is left-handed."""
    rng = np.random.default_rng(request.param)
    axes = Rotation.random(rng=rng).as_matrix() * [1, (-1) ** request.param, 1]
    metres_per_unit = (1.0, 0.001, 0.3048, 0.01)[request.param]
    return Motion(axes, rng.uniform(-5e5, 5e5, 3) / metres_per_unit, metres_per_unit)
