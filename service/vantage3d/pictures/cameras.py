"""From the room frame to pixels: a plan from above, and a speaker's eyes."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats

NEAR = 0.15
"""Nothing nearer to a camera than this, in metres, is drawn."""

_PLAN_FILL = 0.9
_HALF_ANGLES = math.radians(35), math.radians(55)


@dataclass(frozen=True)
class Camera:
    """It sees a square, `side` pixels wide."""

    position: Floats
    axes: Floats
    """Right, down and forward, as rows."""
    scale: float
    """Pixels to a metre; with perspective, at a distance of one metre."""
    has_perspective: bool
    side: int

    @classmethod
    def from_above(cls, places: Floats, side: int) -> Self:
        """The plan that holds all of `(n, 3)` places, with the room's +x to the right."""
        low, high = places.min(axis=0), places.max(axis=0)
        position = np.array([*(low + high)[:2] / 2, high[2] + 1])
        return cls(position, np.diag([1.0, -1, -1]), _PLAN_FILL * side / max(*(high - low)[:2], 1), False, side)

    @classmethod
    def from_eyes(cls, position: Floats, direction: Floats, subject: Floats, side: int) -> Self:
        """Facing along `direction`, with the head lowered and the view widened to take in the `(n, 3)` subject."""
        x, y, rise = subject.mean(axis=0) - position
        heading, pitch = math.atan2(direction[1], direction[0]), 0.8 * math.atan2(rise, math.hypot(x, y))
        right = np.array([math.sin(heading), -math.cos(heading), 0])
        forward = np.array([-right[1] * math.cos(pitch), right[0] * math.cos(pitch), math.sin(pitch)])
        axes = np.stack([right, np.cross(forward, right), forward])
        seen = (subject - position) @ axes.T
        half_angle = np.clip(np.arctan2(np.abs(seen[:, :2]).max(axis=1), seen[:, 2]).max() + 0.05, *_HALF_ANGLES)
        return cls(position, axes, side / 2 / math.tan(half_angle), True, side)

    def see(self, points: Floats) -> Floats:
        """`(..., 3)` points as metres right, down and ahead of the camera."""
        return np.asarray((points - self.position) @ self.axes.T)

    def pixels_per_metre(self, seen: Floats) -> Floats:
        return self.scale / (seen[..., 2] if self.has_perspective else np.ones(seen.shape[:-1]))

    def pixels(self, seen: Floats) -> Floats:
        """The `(..., 2)` column and row of seen points that lie ahead."""
        return np.asarray(seen[..., :2] * self.pixels_per_metre(seen)[..., None] + self.side / 2)

    def outline(self, polygon: Floats) -> list[tuple[float, float]]:
        """The pixels of the part of a polygon, or of a line between two points, that lies ahead."""
        seen, kept = self.see(polygon), []
        for start, end in zip(seen, np.roll(seen, -1, axis=0), strict=True):
            if start[2] >= NEAR:
                kept.append(start)
            if (start[2] >= NEAR) != (end[2] >= NEAR):
                kept.append(start + (end - start) * (NEAR - start[2]) / (end[2] - start[2]))
        return [(column, row) for column, row in self.pixels(np.reshape(kept, (-1, 3))).tolist()]
