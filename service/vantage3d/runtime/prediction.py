"""What the models say about one question, in the room frame."""

from dataclasses import dataclass

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.pose import Pose


@dataclass(frozen=True)
class Prediction:
    """Rows are those of the object table that the question was asked about."""

    confidences: Floats
    """`(n,)` the calibrated chance that each object is the one meant; 0 for one that was not read."""
    found: bool
    pose: Pose
    pose_confidence: float
    pose_given: bool
    """Whether `pose` is the caller's own."""
    view_dependent: bool
    view_headings: tuple[float, ...]
    """Four, in radians counter-clockwise from +x."""
    view_scores: tuple[float, ...]
    """Four, summing to 1."""
    objects_read: int
    """Less than `n` in a scene too large for a model to read whole."""
    refined_centers: Floats
    """`(n, 3)` by VPP-Net's box head, for detected objects; the table's own where it did not run."""
    refined_sizes: Floats
    """`(n, 3)` likewise, along each box's own axes."""
