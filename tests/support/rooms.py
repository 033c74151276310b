"""A plain furnished room made of boxes, as objects, as a mesh or as any number of points. Metres, z up."""

import numpy as np
import trimesh

from vantage3d.clouds import Cloud

SIZE = np.array([5.2, 4.0, 2.6])
FURNITURE = [
    # label, centre, size, colour
    ("bed", (1.05, 3.1, 0.28), (2.0, 1.6, 0.56), (60, 80, 160)),
    ("nightstand", (0.3, 1.95, 0.27), (0.45, 0.45, 0.54), (130, 90, 50)),
    ("table", (3.6, 1.3, 0.375), (1.4, 0.8, 0.75), (150, 110, 70)),
    ("chair", (3.2, 0.55, 0.45), (0.45, 0.45, 0.9), (180, 40, 40)),
    ("chair", (4.0, 2.05, 0.45), (0.45, 0.45, 0.9), (180, 40, 40)),
    ("cabinet", (4.6, 3.7, 0.9), (1.0, 0.5, 1.8), (220, 215, 200)),
    ("trash can", (1.6, 0.25, 0.2), (0.3, 0.3, 0.4), (40, 40, 40)),
]
_LEGS = [((x, y, 0), (x + 0.08, y + 0.08, 0.5)) for x in (0, 0.92) for y in (0, 0.92)]
_PARTS = {
    "table": [((0, 0, 0.94), (1, 1, 1)), *((low, (*high[:2], 0.94)) for low, high in _LEGS)],
    "chair": [((0, 0, 0.45), (1, 1, 0.5)), ((0, 0, 0.5), (1, 0.1, 1)), *_LEGS],
}


def room_mesh(*, floor=True, ceiling=False):
    shell = _box(np.zeros(3), SIZE, (205, 200, 190))
    rise = shell.face_normals[:, 2]
    shell.update_faces((rise == 0) | (floor & (rise < 0)) | (ceiling & (rise > 0)))
    parts = [shell]
    for label, center, size, color in FURNITURE:
        corner = np.array(center) - np.array(size) / 2
        for low, high in _PARTS.get(label, [((0, 0, 0), (1, 1, 1))]):
            part = _box(corner + np.multiply(low, size), corner + np.multiply(high, size), color)
            part.update_faces(part.face_normals[:, 2] >= 0)
            parts.append(part)
    return trimesh.util.concatenate(parts)


def room_cloud(count=30_000, *, noise=0.004, **shell):
    mesh = room_mesh(**shell)
    points, faces = trimesh.sample.sample_surface(mesh, count, seed=0)
    points += np.random.default_rng(0).normal(0, noise, points.shape)
    return Cloud(np.asarray(points), np.asarray(mesh.visual.vertex_colors)[mesh.faces[faces, 0], :3])


def _box(low, high, color):
    box = trimesh.creation.box(bounds=[low, high])
    box.visual.vertex_colors = color
    return box
