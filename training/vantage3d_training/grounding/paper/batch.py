"""What the `paper` networks read, and what they are taught."""

from typing import NamedTuple

from jaxtyping import Bool, Float, Int
from torch import Tensor


class PaperBatch(NamedTuple):
    """Questions as `vantage3d.runtime.paper_inputs` makes them, padded with zeros."""

    tokens: Int[Tensor, "b texts t"]
    token_mask: Float[Tensor, "b texts t"]
    points: Float[Tensor, "b sets count 6"]
    groups: Int[Tensor, "b sets centres k"]
    names: Float[Tensor, "b names d"]
    chances: Float[Tensor, "b n names"]
    boxes: Float[Tensor, "b n 6"]
    candidates: Float[Tensor, "b n"]
    reach: Float[Tensor, "b 2"]
    pose: Float[Tensor, "b 4"]

    @property
    def present(self) -> Bool[Tensor, "b n"]:
        return self.boxes[..., 5] > 0


class PaperTruth(NamedTuple):
    target: Float[Tensor, "b n"]
    classes: Int[Tensor, "b n"]
    """Counted from 1."""
    identity: Int[Tensor, "b 2"]
    """The target's class, and its number among all training objects."""
    headings: Float[Tensor, "b 36"]
    cells: Float[Tensor, "b 100"]
    mentioned: Float[Tensor, "b k 6"]
    """The boxes of the target and then of the anchors."""
    spans: Float[Tensor, "b k t"]
    """For each, the share of each token in naming it. The first token stands for "the one that is meant"."""
