"""The geometry of objects and of their pairs, as features. Nothing here is learned.

A rival is an object of the kind that the utterance asks for. Sentences compare rivals ("closest", "second from the
left", "taller"), so many features count the rivals that lie beyond an object in some order.
"""

from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor

from vantage3d.runtime.layout import TRAITS

PAIR_FEATURES = 15
RIVAL_PAIR_FEATURES = 9
VIEW_PAIR_FEATURES = 9
VIEW_FEATURES = 14 + 3 * 9

_RANKED = [
    TRAITS.index(trait)
    for trait in (
        *("length", "height", "volume", "elongation", "middle", "top"),
        *("from_centre", "from_wall", "from_corner", "brightness", "redness", "blueness"),
    )
]
STANDING_FEATURES = 4 * (len(_RANKED) + 3) + 5


class Views(NamedTuple):
    """Where an observer stands and looks, in each view."""

    origins: Float[Tensor, "b v 2"]
    headings: Float[Tensor, "b v"]

    def axes(self) -> Float[Tensor, "b v 2 2"]:
        """Columns: the observer's right, and straight ahead."""
        cos, sin = self.headings.cos(), self.headings.sin()
        return torch.stack([torch.stack([sin, cos], dim=-1), torch.stack([-cos, sin], dim=-1)], dim=-2)


def _squash(metres: Tensor) -> Tensor:
    return metres.sign() * metres.abs().log1p()


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(dim=-1) + 1e-6).sqrt()


def _offsets(values: Float[Tensor, "*b n k"]) -> Float[Tensor, "*b n n k"]:
    """`[i, j]` is the value of j less that of i."""
    return values.unsqueeze(-3) - values.unsqueeze(-2)


def _sums(values: Float[Tensor, "*b n k"]) -> Float[Tensor, "*b n n k"]:
    return values.unsqueeze(-3) + values.unsqueeze(-2)


def _others(weights: Float[Tensor, "b n"]) -> Float[Tensor, "b n n"]:
    """`[i, j]` is the weight of j, or 0 where j is i."""
    index = torch.arange(weights.shape[1], device=weights.device)
    return weights[:, None] * (index[:, None] != index).float()


def gaps(boxes: Float[Tensor, "b n 6"]) -> Float[Tensor, "b n n"]:
    """The shortest distance between two boxes, and a little of that between their centres to order those that touch."""
    offsets = _offsets(boxes[..., :3])
    return _length((offsets.abs() - _sums(boxes[..., 3:]) / 2).relu()) + 0.05 * _length(offsets)


def pair_features(boxes: Float[Tensor, "b n 6"]) -> Float[Tensor, "b n n f"]:
    """What holds between two objects from any view."""
    centers, sizes = boxes[..., :3], boxes[..., 3:].clamp(min=0.02)
    offsets = _offsets(centers)
    apart = offsets.abs() - _sums(sizes) / 2
    gap, distance, rise = _length(apart.relu()), _length(offsets[..., :2]), offsets[..., 2]
    shared = torch.minimum((-apart).relu(), torch.minimum(sizes[:, None], sizes[:, :, None]))
    covered = shared[..., 0] * shared[..., 1] / (sizes[..., 0] * sizes[..., 1])[:, :, None]
    tops, bottoms = centers[..., 2] + sizes[..., 2] / 2, centers[..., 2] - sizes[..., 2] / 2
    clearance = bottoms[:, :, None] - tops[:, None]
    outward = centers[..., :2] / (_length(centers[..., :2])[..., None] + 0.2)
    turning = outward[:, :, None, 0] * outward[:, None, :, 1] - outward[:, :, None, 1] * outward[:, None, :, 0]
    features = [
        *(gap.log1p(), (-4 * gap).exp(), distance.log1p(), (-distance).exp(), _squash(2 * rise)),
        *(
            (4 * clearance).tanh(),
            (4 * clearance.mT).tanh(),
            covered,
            covered.mT,
            shared[..., 2] / sizes[:, :, None, 2],
        ),
        (_offsets(sizes.log().sum(dim=-1, keepdim=True))[..., 0] / 2).tanh(),
        *(turning, (4 * turning).tanh(), outward @ outward.mT, (-3 * offsets[..., :2].abs().amin(dim=-1)).exp()),
    ]
    return torch.stack(features, dim=-1)


def rival_pair_features(
    gap: Float[Tensor, "b n n"], rivals: Float[Tensor, "b n"], chances: Float[Tensor, "b n names"]
) -> Float[Tensor, "b n n f"]:
    """Whether i is the rival closest to j, the farthest or the second of either, and whether both are of one kind."""
    others = _others(rivals)
    weights = others[:, :, :, None] * _others(torch.ones_like(rivals))[:, None]  # i, rival, j
    closer = (torch.sigmoid(20 * (gap[:, :, None] - gap[:, None])) * weights).sum(dim=2)
    farther = weights.sum(dim=2) - closer
    ranks = [(-1.5 * closer).exp(), (-1.5 * farther).exp(), _bump(closer, 1), _bump(farther, 1)]
    return torch.stack([*ranks, *(rank.mT for rank in ranks), chances @ chances.mT], dim=-1)


def _bump(count: Tensor, at: int) -> Tensor:
    return (1 - (count - at).abs()).relu()


def standing_features(
    boxes: Float[Tensor, "b n 6"],
    traits: Float[Tensor, "b n t"],
    gap: Float[Tensor, "b n n"],
    rivals: Float[Tensor, "b n"],
    landmarks: Float[Tensor, "b n"],
) -> Float[Tensor, "b n f"]:
    """How each object ranks among the rivals: in its traits, in being alone, and in lying amid the named landmarks."""
    others, marks = _others(rivals), _others(landmarks)
    marks = marks / (marks.sum(dim=-1, keepdim=True) + 0.05)
    offsets = _offsets(boxes[..., :2])
    directions = offsets / (_length(offsets)[..., None] + 0.05)
    pull = _length((marks[..., None] * directions).sum(dim=2))
    company = ((others * (-gap).exp()).sum(dim=-1) + 0.02).log() / 2
    own = torch.stack([pull, (marks * gap).sum(dim=-1).log1p(), company], dim=-1)
    values = torch.cat([traits[..., _RANKED], own], dim=-1)

    steps, count = _offsets(values), others.sum(dim=-1, keepdim=True)
    above = (torch.sigmoid(20 * steps) * others[..., None]).sum(dim=2)
    lead = (steps * others[..., None]).sum(dim=2) / (count + 0.1)
    ranks = [(-1.5 * above).exp(), (-1.5 * (count - above)).exp(), _bump(above, 1) - _bump(count - above, 1)]
    return torch.cat([*ranks, (3 * lead).tanh(), own, count.log1p(), rivals[..., None]], dim=-1)


def view_features(
    boxes: Float[Tensor, "b n 6"], reach: Float[Tensor, "b 2"], rivals: Float[Tensor, "b n"], views: Views
) -> tuple[Float[Tensor, "b v n f"], Float[Tensor, "b v n n g"]]:
    """Objects and pairs in each observer's frame. Unlike VPP-Net's Eq. 1 as printed, it translates and then turns."""
    axes = views.axes()
    places = (boxes[:, None, :, :2] - views.origins[:, :, None]) @ axes
    central = boxes[:, None, :, :2] @ axes
    halves = boxes[:, None, :, 3:5] @ axes.abs() / 2 + 0.01
    bounds = reach[:, None, None] @ axes.abs()
    bearing = places / (_length(places)[..., None] + 0.05)

    others = _others(rivals)[:, None, :, :, None]
    count = others.sum(dim=3)
    orders = torch.cat([places, 3 * bearing[..., :1]], dim=-1)
    after = (torch.sigmoid(15 * _offsets(orders)) * others).sum(dim=3)
    before = count - after
    ranks = [_bump(side, place) for side in (before, after) for place in range(4)]
    objects = [
        *(_squash(places), bearing, central / bounds, halves.log() / 2 + 0.5),
        *((-2 * (bounds - central - halves).relu()).exp(), (-2 * (bounds + central - halves).relu()).exp()),
        _squash(places - (places.unsqueeze(2) * others).sum(dim=3) / (count + 1e-3)) * count.clamp(max=1),
        *(*ranks, (after - before) / (count + 0.5)),
    ]

    offsets, spans = _offsets(places), _sums(halves)
    turning = _offsets(bearing[..., :1])
    pairs = [offsets / (_length(offsets)[..., None] + 0.05), _squash(offsets), (offsets / spans).tanh()]
    return torch.cat(objects, dim=-1), torch.cat(
        [*pairs, (-(offsets / spans).square()).exp(), (3 * turning).tanh()], dim=-1
    )
