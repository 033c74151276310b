"""From the points of an upright room to its objects."""

from dataclasses import dataclass

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.runtime.sessions import Device
from vantage3d.runtime.store import ModelStore
from vantage3d.scene.table import ObjectTable

NAME = "detector"


@dataclass(frozen=True)
class Detections:
    """What was found in a cloud, in the room frame."""

    objects: ObjectTable
    """Most confident first. May be empty."""
    confidences: Floats
    """`(n,)` the chance that each box is a real object's."""
    point_objects: Ints
    """`(points,)` the row of each point's object; -1 for none."""
    structure: ObjectTable
    """Walls and floor: context for a grounder, never objects."""


class Detector:
    """Finds and names objects. Safe to share between threads."""

    def __init__(self, store: ModelStore, *, device: Device = "cpu", threads: int = 1) -> None:
        self.entry = store.entry(NAME)
        self.version = f"{self.entry.version}-{self.entry.checksum[:12]}"

    def detect(self, cloud: Cloud) -> Detections:
        """The objects of a cloud in the room frame."""
        raise NotImplementedError

    def describe(self, cloud: Cloud, table: ObjectTable) -> tuple[ObjectTable, Ints]:
        """A caller's boxes with their missing labels and colours filled in, and the row of each point's box."""
        raise NotImplementedError
