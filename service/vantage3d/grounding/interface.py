"""What every grounding network may read and may give. A manifest declares its own by these names.

Each field is annotated with its axes. A batch has one axis more, zeros pad it, and masks say what is not padding.
The same types hold NumPy arrays in serving and tensors in training.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from numpy.typing import NDArray

Array = TypeVar("Array")


@dataclass(frozen=True)
class GroundingInputs(Generic[Array]):
    """One question, in the room's own axes."""

    words: Annotated[Array, "texts words vector"]
    """The first text is the utterance."""
    word_mask: Annotated[Array, "texts words"]
    text_views: Annotated[Array, "texts"]
    """1 for a text from the opposite view."""
    names: Annotated[Array, "names vector"]
    name_mask: Annotated[Array, "names"]
    probabilities: Annotated[Array, "objects names"]
    """That an object has a name."""
    boxes: Annotated[Array, "objects box"]
    features: Annotated[Array, "objects features"]
    object_mask: Annotated[Array, "objects"]
    candidates: Annotated[Array, "objects"]
    """1 for an object that can be the answer."""
    half_extent: Annotated[Array, "xy"]
    pose: Annotated[Array, "pose"]
    """x, y and heading of a pose that decides the view, then 1; zeros where there is none."""
    tokens: Annotated[Array | None, "texts tokens"] = None
    """By the network's own tokenizer."""
    token_mask: Annotated[Array | None, "texts tokens"] = None
    points: Annotated[Array | None, "sets points xyzrgb"] = None
    """As `PointSets` holds them."""
    groups: Annotated[Array | None, "sets centres neighbours"] = None


@dataclass(frozen=True)
class NetworkOutputs(Generic[Array]):
    """What one network says of one question. Only `objects` is needed: `ensemble.combine` has the defaults."""

    objects: Annotated[Array, "objects"]
    """Log-probabilities of being the target."""
    found: Annotated[Array | None, ""] = None
    """The logit that something fits."""
    views: Annotated[Array | None, "views objects"] = None
    """Joint log-probabilities of the view and the target. View 0 faces +x, and each next one a quarter turn on."""
    block_views: Annotated[Array | None, "blocks views"] = None
    """The views' logits after each block, for inspection."""
    headings: Annotated[Array | None, "headings"] = None
    """Logits over the viewpoint grid's headings."""
    cells: Annotated[Array | None, "objects cells"] = None
    """Log-probabilities over the grid's cells of where the speaker stood, were each object the target."""
    shifts: Annotated[Array | None, "objects xyz"] = None
    """How to move the centre of each detected box."""
    scales: Annotated[Array | None, "objects xyz"] = None
    """The logarithm of a factor on each of its sizes."""


Inputs = GroundingInputs[NDArray[Any]]
Outputs = NetworkOutputs[NDArray[Any]]
