"""Where a speaker stands and looks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pose:
    """A speaker in the room frame."""

    x: float
    y: float
    heading: float
    """The gaze, in radians counter-clockwise from +x."""
    z: float | None = None
    """Where it is known. It tells the storey."""
