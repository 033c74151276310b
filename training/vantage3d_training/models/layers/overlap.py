"""The overlap of axis-aligned boxes, each a centre and a size, with gradients."""

import torch
from jaxtyping import Float
from torch import Tensor

_TINY = 1e-9
_SIZE_WEIGHT = 0.2


def generalised_iou(one: Float[Tensor, "*a 6"], other: Float[Tensor, "*b 6"]) -> Tensor:
    """From -1 to 1: the IoU, less the share of the two boxes' hull that neither fills (Rezatofighi et al., 2019)."""
    lows = one[..., :3] - one[..., 3:] / 2, other[..., :3] - other[..., 3:] / 2
    highs = one[..., :3] + one[..., 3:] / 2, other[..., :3] + other[..., 3:] / 2
    shared = _volume((torch.minimum(*highs) - torch.maximum(*lows)).relu())
    union = _volume(one[..., 3:]) + _volume(other[..., 3:]) - shared + _TINY
    return shared / union + union / (_volume(torch.maximum(*highs) - torch.minimum(*lows)) + _TINY) - 1


def _volume(sizes: Tensor) -> Tensor:
    return sizes[..., 0] * sizes[..., 1] * sizes[..., 2]


def box_l1(one: Float[Tensor, "*a 6"], other: Float[Tensor, "*b 6"]) -> Tensor:
    """BUTD-DETR's distance, in which sizes count for less than centres."""
    offsets = (one - other).abs()
    return offsets[..., :3].sum(dim=-1) + _SIZE_WEIGHT * offsets[..., 3:].sum(dim=-1)
