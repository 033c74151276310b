"""One lounge in each platform's format, and a person in it, written from each platform's own conventions.

Seen from above with north up, the person stands in the middle and faces north. A table is to the west, and so on their
left; another is to the east. The whole room is then turned, as a capture's is.
"""

import base64

import numpy as np
from scipy.spatial.transform import Rotation

FURNITURE = {
    "west": ("table", (-1.5, 1, 0.25), (0.5, 0.7, 0.5)),
    "east": ("table", (1.5, 1, 0.25), (0.5, 0.7, 0.5)),
    "couch": ("couch", (0, 2, 0.4), (2, 0.9, 0.8)),
}
"""Each one's label, and its centre and size along east, north and up."""
WALLS = [((0, 2.5), 0), ((0, -2.5), 180), ((-2.5, 0), 90), ((2.5, 0), 270)]
"""Each one's middle, and its turn from the north one's. All are 5 m long and 2.5 m high."""
_FLOOR_MESH = np.array([(-2.5, -2.5, 0), (2.5, -2.5, 0), (2.5, 2.5, 0), (-2.5, 2.5, 0)]), [0, 1, 2, 0, 2, 3]

_TO_PLATFORM = {
    "roomplan": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),  # x right, y up, and forward is -z
    "webxr": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "mruk": np.array([[1, 0, 0], [0, 0, 1], [0, 1, 0]]),  # x right, y up, and forward is +z
    "ros": np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]),  # x forward, y left
}
PLATFORMS = list(_TO_PLATFORM)


class Lounge:
    def __init__(self, platform, turn_deg=0, shift=(0, 0, 0)):
        self.platform, self.turn_deg, self.shift = platform, turn_deg, np.array(shift)
        self._axes = _TO_PLATFORM[platform] @ Rotation.from_euler("z", turn_deg, degrees=True).as_matrix()

    def point(self, east_north_up):
        return (self._axes @ east_north_up + self.shift).tolist()

    @property
    def viewpoint(self):
        return {"position": self.point((0, 0, 1.6)), "direction": (self._axes @ (0, 1, 0)).tolist()}

    @property
    def file(self):
        return getattr(self, f"_{self.platform}")()

    def _walls(self):
        for (east, north), turn in WALLS:
            yield (east, north, 1.25), Rotation.from_euler("z", turn, degrees=True).as_matrix()

    def _roomplan(self):
        def part(name, category, center, dimensions, axes, **more):
            matrix = np.eye(4)
            matrix[:3, :3], matrix[:3, 3] = self._axes @ axes, self.point(center)
            fields = {"dimensions": list(dimensions), "transform": matrix.T.ravel().tolist(), "story": 0}
            return {"identifier": name, "category": {category: {}}, "confidence": {"high": {}}, **fields, **more}

        upright = _TO_PLATFORM["roomplan"].T
        return {
            "version": 2,
            "coreModel": "A" * 300_000,
            "sections": [{"label": "livingRoom", "story": 0, "center": self.point((0, 0, 1))}],
            "walls": [
                part(f"w{at}", "wall", middle, (5, 2.5, 0), turn @ upright)
                for at, (middle, turn) in enumerate(self._walls())
            ],
            "floors": [part("floor", "floor", (0, 0, 0), (5, 5, 0), np.eye(3))],
            "doors": [],
            "objects": [
                part(name, {"couch": "sofa"}.get(label, label), center, (width, height, depth), upright, attributes={})
                for name, (label, center, (width, depth, height)) in FURNITURE.items()
            ],
        }

    def _mruk(self):
        def anchor(name, label, origin, pitch, turn=0, **shape):
            # Unity's yaw is clockwise seen from above.
            transform = {
                "Translation": self.point(origin),
                "Rotation": [pitch, -self.turn_deg - turn, 0],
                "Scale": [1, 1, 1],
            }
            return {"UUID": name, "SemanticClassifications": [label], "Transform": transform, **shape}

        wall = {"Min": [-2.5, -1.25], "Max": [2.5, 1.25]}
        anchors = [
            anchor(f"w{turn}", "WALL_FACE", (*middle, 1.25), 0, turn + 180, PlaneBounds=wall) for middle, turn in WALLS
        ]
        anchors.append(anchor("floor", "FLOOR", (0, 0, 0), 270, PlaneBounds={"Min": [-2.5, -2.5], "Max": [2.5, 2.5]}))
        for name, (label, (east, north, _), (width, depth, height)) in FURNITURE.items():
            bounds = {"Min": [-width / 2, -depth / 2, -height], "Max": [width / 2, depth / 2, 0]}
            anchors.append(anchor(name, label.upper(), (east, north, height), 270, VolumeBounds=bounds))
        mesh = {"Positions": _FLOOR_MESH[0].tolist(), "Indices": _FLOOR_MESH[1]}
        anchors.append(anchor("mesh", "GLOBAL_MESH", (0, 0, 0), 270, GlobalMesh=mesh))
        return {"CoordinateSystem": "Unity", "Rooms": [{"UUID": "room", "Anchors": anchors}]}

    def _webxr(self):
        def entity(name, label, origin, axes, **shape):
            pose = {
                "position": _xyz(self.point(origin)),
                "orientation": _xyz(Rotation.from_matrix(self._axes @ axes).as_quat()),
            }
            return {"uuid": name, "semanticLabel_META": label, "locatable_META": pose, **shape}

        def plane(width, height):
            return {"offset": {"x": -width / 2, "y": -height / 2}, "extent": {"width": width, "height": height}}

        level = _TO_PLATFORM["webxr"].T
        entities = [
            entity(f"w{at}", "WALL_FACE", *wall, bounded2D_META=plane(5, 2.5)) for at, wall in enumerate(self._walls())
        ]
        entities.append(entity("floor", "FLOOR", (0, 0, 0), level, bounded2D_META=plane(5, 5)))
        for name, (label, (east, north, _), (width, depth, height)) in FURNITURE.items():
            top = east, north, height
            volume = {
                "offset": _xyz((-width / 2, -depth / 2, -height)),
                "extent": {"width": width, "height": depth, "depth": height},
            }
            entities.append(entity(f"top of {name}", label.upper(), top, level, bounded2D_META=plane(width, depth)))
            entities.append(entity(name, label.upper(), top, np.eye(3), bounded3D_META=volume))
        arrays = {"vertices": np.array(_FLOOR_MESH[0], "<f4"), "indices": np.array(_FLOOR_MESH[1], "<u4")}
        mesh = {name: base64.b64encode(array).decode() for name, array in arrays.items()}
        entities.append(entity("mesh", "GLOBAL_MESH", (0, 0, 0), np.eye(3), triangleMesh_META=mesh))
        return {"type": "scene", "version": 1, "spatialEntities": entities}

    def _ros(self):
        orientation = _xyz(Rotation.from_matrix(self._axes).as_quat())
        detections = [
            {
                "id": name,
                "results": [
                    {"hypothesis": {"class_id": guess, "score": score}} for guess, score in (("box", 0.1), (label, 0.9))
                ],
                "bbox": {
                    "center": {"position": _xyz(self.point(center)), "orientation": orientation},
                    "size": _xyz(size),
                },
            }
            for name, (label, center, size) in FURNITURE.items()
        ]
        return {"header": {"frame_id": "map"}, "detections": detections}


def _xyz(numbers):
    return dict(zip("xyzw", map(float, numbers), strict=False))
