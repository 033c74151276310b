"""The geometry of objects and of their pairs, as features. Nothing here is learned.

The distractors are the objects of the kind that the utterance asks for. Sentences compare them ("closest", "second from
the left", "taller"), so many features count the distractors that lie beyond an object in some order.

Inside each function the objects are the last axes and the features come before them: ONNX Runtime broadcasts one
row of the last axis at a time, and rows of two or three numbers take it ten times as long.
"""

import math
from typing import NamedTuple, Self

import torch
from jaxtyping import Float
from torch import Tensor

from vantage3d.geometry.axes import LEAST_SIDE
from vantage3d.scene.object_features import FEATURES

PAIR_FEATURES = 15
DISTRACTOR_PAIR_FEATURES = 9
VIEW_PAIR_FEATURES = 9
VIEW_FEATURES = 14 + 3 * 9

_RANKED = [
    FEATURES.index(feature)
    for feature in (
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
        return (self.headings[..., None, None] + self.headings.new_tensor([[0, 1], [-1, 0]]) * (math.pi / 2)).sin()


def _squash(metres: Tensor) -> Tensor:
    return metres.sign() * metres.abs().log1p()


def _length(vectors: Tensor, dim: int) -> Tensor:
    return ((vectors * vectors).sum(dim=dim, keepdim=True) + 1e-6).sqrt()


def _offsets(values: Float[Tensor, "*b n"]) -> Float[Tensor, "*b n n"]:
    """`[i, j]` is the value of j less that of i."""
    return values.unsqueeze(-2) - values.unsqueeze(-1)


def _sums(values: Float[Tensor, "*b n"]) -> Float[Tensor, "*b n n"]:
    return values.unsqueeze(-2) + values.unsqueeze(-1)


def _others(weights: Float[Tensor, "b n"]) -> Float[Tensor, "b 1 n n"]:
    """`[i, j]` is the weight of j, or 0 where j is i."""
    index = torch.arange(weights.shape[1], device=weights.device)
    return weights[:, None, None] * (index[:, None] != index).float()


def _bump(count: Tensor, at: Tensor | int) -> Tensor:
    return (1 - (count - at).abs()).relu()


class Spacing(NamedTuple):
    """How the boxes lie to each other. `[i, j]` is from i to j."""

    centers: Float[Tensor, "b 3 n"]
    sizes: Float[Tensor, "b 3 n"]
    level: Float[Tensor, "b 2 n n"]
    """The offset in x and y."""
    rise: Float[Tensor, "b 1 n n"]
    distance: Float[Tensor, "b 1 n n"]
    """The length of `level`."""
    reach: Float[Tensor, "b 3 n n"]
    """The offset at which they would touch."""
    apart: Float[Tensor, "b 3 n n"]
    gap: Float[Tensor, "b 1 n n"]
    """The shortest distance between them."""
    ranked_gap: Float[Tensor, "b 1 n n"]
    """With a little of the distance between their centres, to order those that touch."""

    @classmethod
    def of(cls, boxes: Float[Tensor, "b n 6"]) -> Self:
        centers, sizes = boxes.mT.chunk(2, dim=1)
        offsets, sizes = _offsets(centers), sizes.clamp(min=LEAST_SIDE)
        (level, rise), reach = torch.split(offsets, [2, 1], dim=1), _sums(sizes / 2)
        apart = offsets.abs() - reach
        gap = _length(apart.relu(), 1)
        return cls(centers, sizes, level, rise, _length(level, 1), reach, apart, gap, gap + 0.05 * _length(offsets, 1))


def pair_features(spacing: Spacing) -> Float[Tensor, "b n n f"]:
    """What holds between two objects from any view."""
    centers, sizes, level, rise, distance, reach, apart, gap, _ = spacing
    shared = torch.minimum((-apart).relu(), torch.minimum(sizes[:, :, None], sizes[..., None]))
    along_x, along_y, along_z = (shared / sizes[..., None]).chunk(3, dim=1)
    covered, clearance = along_x * along_y, (-4 * (rise + reach[:, 2:])).tanh()
    outward = centers[:, :2] / (_length(centers[:, :2], 1) + 0.2)
    crossed = outward[:, :1, :, None] * outward[:, 1:, None]
    turning = crossed - crossed.mT
    features = [
        *(gap.log1p(), (-4 * gap).exp(), distance.log1p(), (-distance).exp(), _squash(2 * rise)),
        *(clearance, clearance.mT, covered, covered.mT, along_z),
        _offsets(sizes.log().sum(dim=1, keepdim=True) / 2).tanh(),
        *(turning, (4 * turning).tanh(), (outward.mT @ outward)[:, None]),
        (-3 * level.abs().amin(dim=1, keepdim=True)).exp(),
    ]
    return torch.cat(features, dim=1).movedim(1, -1)


def distractor_pair_features(
    spacing: Spacing, distractors: Float[Tensor, "b n"], probabilities: Float[Tensor, "b n names"]
) -> Float[Tensor, "b n n f"]:
    """Whether i is the distractor closest to j, the farthest or the second of either, and whether both are alike."""
    others, sharp = _others(distractors), 20 * spacing.ranked_gap
    # `[j, i]`: the distractors other than j that are closer to j than i is. The sum takes in i itself, as a half.
    closer = (others[..., None, :] @ _offsets(sharp).sigmoid())[..., 0, :] - others / 2
    counts = torch.cat([closer, others.sum(dim=-1, keepdim=True) - others - closer], dim=1)
    ranks = torch.cat([(-1.5 * counts).exp(), _bump(counts, 1)], dim=1)
    return torch.cat([ranks.mT, ranks, (probabilities @ probabilities.mT)[:, None]], dim=1).movedim(1, -1)


def standing_features(
    spacing: Spacing,
    features: Float[Tensor, "b n t"],
    distractors: Float[Tensor, "b n"],
    landmarks: Float[Tensor, "b n"],
) -> Float[Tensor, "b n f"]:
    """How each object ranks among the distractors: in its features, in being alone, and in lying amid landmarks."""
    others, marks, gap = _others(distractors), _others(landmarks), spacing.ranked_gap
    marks = marks / (marks.sum(dim=-1, keepdim=True) + 0.05)
    pull = _length((spacing.level * (marks / (spacing.distance + 0.05))).sum(dim=-1), 1)
    company = ((others * (-gap).exp()).sum(dim=-1) + 0.02).log() / 2
    own = torch.cat([pull, (marks * gap).sum(dim=-1).log1p(), company], dim=1)
    ranked = features.mT.index_select(1, torch.tensor(_RANKED, device=features.device))
    values, count = torch.cat([ranked, own], dim=1), others.sum(dim=-1)

    above = (_offsets(20 * values).sigmoid() * others).sum(dim=-1)
    lead = (values @ others[:, 0].mT - values * count) / (count + 0.1)
    ranks = [(-1.5 * above).exp(), (-1.5 * (count - above)).exp(), _bump(above, 1) - _bump(count - above, 1)]
    return torch.cat([*ranks, (3 * lead).tanh(), own, count.log1p(), distractors[:, None]], dim=1).mT


def view_features(
    boxes: Float[Tensor, "b n 6"], half_extent: Float[Tensor, "b 2"], distractors: Float[Tensor, "b n"], views: Views
) -> tuple[Float[Tensor, "b v n f"], Float[Tensor, "b v n n g"]]:
    """Objects and pairs in each observer's frame. Unlike VPP-Net's Eq. 1 as printed, it translates and then turns."""
    axes, columns = views.axes().mT, boxes.mT[:, None]
    central = axes @ columns[:, :, :2]
    places = central - axes @ views.origins[..., None]
    halves = axes.abs() @ columns[:, :, 3:5] / 2 + 0.01
    bounds = axes.abs() @ half_extent[:, None, :, None]
    bearing = places / (_length(places, 2) + 0.05)

    others = _others(distractors)
    count = others.sum(dim=-1)[:, None]
    steps = _offsets(torch.cat([places, 3 * bearing[:, :, :1]], dim=2))
    after = ((15 * steps).sigmoid() * others[:, None]).sum(dim=-1)
    before = count - after
    beyond = torch.unflatten(torch.cat([before, after], dim=2), 2, (2, 1, 3))
    ranks = _bump(beyond, torch.arange(4.0).to(after)[:, None, None])
    objects = [
        *(_squash(places), bearing, central / bounds, halves.log() / 2 + 0.5),
        (-2 * torch.cat([bounds - halves - central, bounds - halves + central], dim=2).relu()).exp(),
        _squash(places - places @ others.mT / (count + 1e-3)) * count.clamp(max=1),
        *(ranks.flatten(2, 4), (after - before) / (count + 0.5)),
    ]

    offsets, turns = torch.split(steps, [2, 1], dim=2)
    spanned = offsets / _sums(halves)
    pairs = [
        *(offsets / (_length(offsets, 2) + 0.05), _squash(offsets), spanned.tanh(), (-(spanned * spanned)).exp()),
        turns.tanh(),
    ]
    return torch.cat(objects, dim=2).mT, torch.cat(pairs, dim=2).movedim(2, -1)
