"""One frame of a depth camera, as a robot has it."""

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d_training.synthesis.rooms.sensor import ripples, visible
from vantage3d_training.synthesis.sensors.cameras import camera_places

_PLACES = 3
_HEADINGS = 6


def depth_frame(rng: np.random.Generator, cloud: Cloud, is_object: Bools) -> tuple[Cloud, Ints]:
    """The points that one camera sees, with noise that grows along its rays, and their rows in `cloud`.

    Of a few views, it is the one that shows most of the objects.
    """
    cameras = camera_places(rng, cloud.points, _PLACES, (0.5, 1.7))
    views = [(camera, rows) for camera in cameras for rows in _views(rng, cloud.points, camera)]
    camera, rows = max(views, key=lambda view: is_object[view[1]].sum() + 0.2 * len(view[1]))
    seen = cloud.take(rows)
    rays = seen.points - camera
    depths = np.linalg.norm(rays, axis=1, keepdims=True)
    noise = rng.normal(0, 0.6, depths.shape) + ripples(rng, rays / depths, 0.08)
    return Cloud(seen.points + rays * depths * noise * rng.uniform(0.0003, 0.002), seen.colors), rows


def _views(rng: np.random.Generator, points: Floats, camera: Floats) -> list[Ints]:
    """The points in sight at each of some headings."""
    rows = np.flatnonzero(visible(points, camera[None]))
    x, y, z = (points[rows] - camera).T
    half_width, pitch = np.radians(rng.uniform((29, -28), (50, -3)))
    is_ahead = np.cos(np.arctan2(y, x) - rng.uniform(0, 2 * np.pi, (_HEADINGS, 1))) > np.cos(half_width)
    is_level = np.abs(np.arctan2(z, np.hypot(x, y)) - pitch) < 0.75 * half_width
    return [rows[ahead & is_level] for ahead in is_ahead]
