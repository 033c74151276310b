"""What a model says about one question, in the room frame."""

from dataclasses import dataclass

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.pose import Pose
from vantage3d.scene.table import ObjectTable


@dataclass(frozen=True)
class Prediction:
    """Rows are those of the object table that the question was asked about."""

    confidences: Floats
    """`(n,)` the calibrated probability that each object is the one meant; 0 for one that was not read."""
    found: bool
    pose: Pose
    pose_given: bool
    """Whether `pose` is the caller's own."""
    view_dependent: bool
    view_headings: Floats
    """`(4,)` radians counter-clockwise from +x."""
    view_scores: Floats
    """`(4,)` summing to 1."""
    objects_read: int
    """Less than `n` in a scene too large for a model to read whole."""
    table: ObjectTable
    """With the boxes of detected objects as the model refined them."""
