"""The detector's two networks. Both look only at neighbours, so their cost is linear in the size of a scan."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from jaxtyping import Float, Int
from pydantic import TypeAdapter
from torch import Tensor, nn

from vantage3d.scene.detection.proposals import LINKED_RANGES

_SLACK = 0.02
"""Metres added to each side's length, so that flat boxes have a volume."""


@dataclass(frozen=True)
class DetectorConfig:
    labels: tuple[str, ...]
    """The vocabulary: walls, floor and ceiling first."""
    width: int = 96
    """Of a patch's state."""
    message_width: int = 64
    pair_width: int = 32
    """Of the encoded geometry of a pair of patches."""
    ranges: tuple[int, ...] = (0, 1, 0, 2, 1, 0, 2, 1)
    """The range of neighbours that each block reads."""
    first_vote_after: int | None = None
    """Patches vote after so many blocks too, and the later blocks see which neighbours agree."""
    completes_boxes: bool = False
    """A box may reach out to what its patches vote for: a table's top stands for the legs that a sensor lost."""
    block_dropout: float = 0
    """The chance that, in training, a patch goes without what a block adds to it."""
    is_quantized: bool = False
    """Whether its weights are stored in eight bits."""


def config_of(stored: Mapping[str, Any]) -> DetectorConfig:
    """That of a checkpoint's or a manifest's `config`."""
    return TypeAdapter(DetectorConfig).validate_python(stored["network"])


class PatchOutputs(NamedTuple):
    states: Float[Tensor, "n width"]
    patch_labels: Float[Tensor, "n labels"]
    """Logits."""
    votes: Float[Tensor, "n 6"]
    """The bounds of the object that each patch believes itself part of."""
    affinities: Float[Tensor, "n ranges k"]
    """Logits that a patch and its neighbour are of one object."""
    first_votes: Float[Tensor, "n 6"]
    """The votes themselves where there are no earlier ones."""


class ProposalOutputs(NamedTuple):
    qualities: Float[Tensor, "p 3"]
    """Logits that the refined box has an IoU of 0.25 and of 0.5 with a true one, and of that IoU."""
    labels: Float[Tensor, "p labels"]
    refined: Float[Tensor, "p 6"]


def bounds_iou(one: Float[Tensor, "... 6"], other: Float[Tensor, "... 6"], slack: float = _SLACK) -> Tensor:
    """The IoU of boxes given as their least and greatest corners."""
    overlap = volume = its_volume = one.new_ones(())
    for axis in range(3):  # a CPU is slow along an axis of three
        low, high, its_low, its_high = one[..., axis], one[..., axis + 3], other[..., axis], other[..., axis + 3]
        overlap = overlap * (torch.minimum(high, its_high) - torch.maximum(low, its_low) + slack).clamp(min=0.0)
        volume = volume * (high - low + slack).clamp(min=0.0)
        its_volume = its_volume * (its_high - its_low + slack).clamp(min=0.0)
    return overlap / (volume + its_volume - overlap + 1e-9)


def _squash(lengths: Tensor, scale: float) -> Tensor:
    """Fine near zero, logarithmic beyond `scale`."""
    return lengths.sign() * torch.log(1 + lengths.abs() / scale) / 2


def _gather(values: Tensor, rows: Tensor) -> Tensor:
    return torch.unflatten(values.index_select(0, rows.flatten()), 0, rows.shape)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs))


def _greatest(values: Float[Tensor, "n k c"]) -> Float[Tensor, "n c"]:
    """The maximum over `k`. On a CPU pooling is several times as fast to train through as `amax`."""
    if torch.compiler.is_exporting():
        return values.amax(dim=1)
    return nn.functional.max_pool2d(values[:, None].permute(0, 3, 1, 2), (1, values.shape[1])).flatten(1)


class _Block(nn.Module):
    """Each patch hears from its neighbours at one range."""

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.before, self.between = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        self.ends = nn.Linear(config.width, 2 * config.message_width)
        self.pair = nn.Linear(config.pair_width, config.message_width, bias=False)
        self.heard = nn.Linear(config.message_width, config.width)
        self.feed_forward = _mlp(config.width, 2 * config.width, config.width)
        self.dropout = nn.Dropout1d(config.block_dropout) if config.block_dropout else nn.Identity()

    def forward(self, states: Tensor, neighbours: Tensor, pairs: Tensor) -> Tensor:
        sender, receiver = self.ends(self.before(states)).chunk(2, dim=-1)
        messages = self.pair(pairs).add_(_gather(sender.contiguous(), neighbours))
        states = states + self.dropout(self.heard((_greatest(messages) + receiver).relu_()))
        return states + self.dropout(self.feed_forward(self.between(states)))  # type: ignore[no-any-return]


class PatchNetwork(nn.Module):
    """Gives each patch a label, a vote for its object's bounds, and an affinity to each neighbour."""

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.ranges = config.ranges
        self.embed = _mlp(37, config.width, config.width)
        self.embed_pairs = nn.ModuleList(nn.Linear(16, config.pair_width) for _ in range(3))
        self.blocks = nn.ModuleList(_Block(config) for _ in config.ranges)
        self.norm = nn.LayerNorm(config.width)
        self.label = nn.Linear(config.width, len(config.labels))
        self.vote = _mlp(config.width, config.width, 6)
        self.link_ends = nn.Linear(config.width, 3 * config.pair_width)
        self.link_difference = nn.Linear(config.pair_width, config.pair_width, bias=False)
        self.link_pair = nn.Linear(config.pair_width, config.pair_width, bias=False)
        self.link_agreement = nn.Parameter(0.2 * torch.randn(config.pair_width))
        self.link = nn.Linear(config.pair_width, 1)
        self.first_vote_after = config.first_vote_after
        if config.first_vote_after is not None:
            self.first_vote = nn.Sequential(nn.LayerNorm(config.width), nn.Linear(config.width, 6))
            self.embed_votes = nn.Linear(3, config.pair_width)

    def forward(
        self,
        centers: Float[Tensor, "n 3"],
        lows: Float[Tensor, "n 3"],
        highs: Float[Tensor, "n 3"],
        normals: Float[Tensor, "n 3"],
        bends: Float[Tensor, "n 6"],
        areas: Float[Tensor, " n"],
        colors: Float[Tensor, "n 5"],
        sheet_lows: Float[Tensor, "n 3"],
        sheet_highs: Float[Tensor, "n 3"],
        neighbours: Int[Tensor, "n 3 k"],
        contacts: Float[Tensor, "n k"],
    ) -> PatchOutputs:
        heights = torch.stack([corner[:, 2] for corner in (centers, lows, highs, sheet_lows, sheet_highs)], dim=-1)
        extents = torch.cat([centers - lows, highs - centers, centers - sheet_lows, sheet_highs - centers], dim=-1)
        tints = torch.cat([colors[:, :3].sum(-1, keepdim=True), 6 * (colors[:, :2] - colors[:, 1:3])], dim=-1)
        features = [
            heights.clamp(-0.5, 3.0) - 1,
            _squash(heights[:, :2].clamp(-0.5, 3.0), 0.05),
            _squash(extents.clamp(max=4.0), 0.04) - 0.5,
            2 * bends,
            2 * normals * normals.roll(1, -1),
            normals.abs(),
            areas.log()[:, None] / 2 + 1.5,
            tints - tints.new_tensor([1.4, 0, 0]) * colors[:, 4:],
            8 * colors[:, 3:4],
            colors[:, 4:],
        ]
        states = self.embed(torch.cat(features, dim=-1))
        places = torch.cat([centers, lows, highs, normals, tints, sheet_lows], dim=-1)
        pairs = [
            embed(_pair_features(places, neighbours[:, scale_index], contacts * (scale_index == 0))).relu_()
            for scale_index, embed in enumerate(self.embed_pairs)
        ]
        first_votes = None
        for depth, (block, scale_index) in enumerate(zip(self.blocks, self.ranges, strict=True)):
            if depth == self.first_vote_after:
                first_votes = _box_around(centers, self.first_vote(states))
                agreements = self.embed_votes(_agreements(first_votes.detach(), centers, neighbours))
                pairs = [own + agreements[:, index] for index, own in enumerate(pairs)]
            states = block(states, neighbours[:, scale_index], pairs[scale_index])
        states = self.norm(states)
        votes = _box_around(centers, self.vote(states))
        affinities = [
            self._affinities(states, votes.detach(), neighbours[:, r], pairs[r]) for r in range(LINKED_RANGES)
        ]
        labels, linked = self.label(states).float(), torch.stack(affinities, dim=1).float()
        return PatchOutputs(states, labels, votes, linked, votes if first_votes is None else first_votes)

    def _affinities(self, states: Tensor, votes: Tensor, neighbours: Tensor, pairs: Tensor) -> Tensor:
        identity, sender, receiver = (part.contiguous() for part in self.link_ends(states).chunk(3, dim=-1))
        difference = (identity[:, None] - _gather(identity, neighbours)).abs()
        meeting = _gather(sender, neighbours) + receiver[:, None] + self.link_pair(pairs)
        agreement = 4 * bounds_iou(votes[:, None], _gather(votes, neighbours))[..., None].to(meeting.dtype)
        hidden = (
            self.link_difference(difference).add_(meeting).addcmul_(agreement, self.link_agreement.to(meeting.dtype))
        )
        return self.link(hidden.relu_())[..., 0]  # type: ignore[no-any-return]


def _box_around(centers: Tensor, logs: Tensor) -> Float[Tensor, "n 6"]:
    margins = 0.3 * logs.float().clamp(-8.0, 3.0).exp()
    return torch.cat([centers - margins[:, :3], centers + margins[:, 3:]], dim=-1)


def _agreements(votes: Tensor, centers: Tensor, neighbours: Tensor) -> Float[Tensor, "n 3 k 3"]:
    """How alike the votes of a patch and of each neighbour are, and how far each lies outside the other's."""
    own = torch.cat([votes, centers], dim=-1)
    mine, its = own.T[:, :, None, None], _gather(own, neighbours).permute(3, 0, 1, 2).contiguous()
    outside = [torch.maximum(a[:3] - b[6:], b[6:] - a[3:6]).amax(dim=0) for a, b in ((mine, its), (its, mine))]
    alike = bounds_iou(mine.permute(1, 2, 3, 0), its.permute(1, 2, 3, 0))
    return torch.stack([3 * alike - 1, *(_squash(each, 0.05) for each in outside)], dim=-1)


def _pair_features(places: Tensor, neighbours: Tensor, contacts: Tensor) -> Float[Tensor, "n k 16"]:
    """How each neighbour lies to a patch. Coordinates lead while it is worked out, which a CPU vectorises better."""
    center, low, high, normal, tint, sheet = places.T[:, :, None].chunk(6)
    its_center, its_low, its_high, its_normal, its_tint, its_sheet = (
        _gather(places, neighbours).permute(2, 0, 1).contiguous().chunk(6)
    )
    offset = its_center - center
    along, its_along = (offset * normal).sum(0), (offset * its_normal).sum(0)
    parallel = (normal * its_normal).sum(0)
    features = [
        _squash(offset, 0.1),
        _squash(torch.maximum(its_low - high, low - its_high), 0.03),
        _squash(torch.stack([along.abs(), its_along.abs()]), 0.01),
        torch.stack([2 * parallel.abs() - 1, 3 * contacts, ((its_sheet - sheet).abs().sum(0) == 0).float()]),
        _squash(its_tint - tint, 0.1),
        _squash((its_tint - tint).abs().sum(0, keepdim=True), 0.1),
        _squash((offset * offset).sum(0, keepdim=True).sqrt(), 0.1),
    ]
    return torch.cat(features).permute(1, 2, 0)


class ProposalNetwork(nn.Module):
    """Scores, names and refines each group of patches."""

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.state = nn.Linear(config.width, config.width)
        self.place = nn.Linear(16, config.width)
        self.whole = nn.Linear(20, config.width)
        self.trunk = _mlp(3 * config.width, 2 * config.width, 2 * config.width)
        self.dropout = nn.Dropout(0.15)
        self.quality = nn.Linear(2 * config.width, 3)
        self.label = nn.Linear(2 * config.width, len(config.labels))
        self.refine = nn.Linear(2 * config.width, 6)
        nn.init.zeros_(self.refine.weight)
        self.complete = nn.Linear(2 * config.width, 6) if config.completes_boxes else None

    def forward(
        self,
        states: Float[Tensor, "n width"],
        votes: Float[Tensor, "n 6"],
        lows: Float[Tensor, "n 3"],
        highs: Float[Tensor, "n 3"],
        members: Int[Tensor, "p m"],
        bounds: Float[Tensor, "p 6"],
        cohesion: Float[Tensor, "p 5"],
    ) -> ProposalOutputs:
        sizes = bounds[:, 3:] - bounds[:, :3]
        scale, middle = (sizes + 0.1).repeat(1, 2), (bounds[:, :3] + sizes / 2).repeat(1, 2)
        own, voted = _gather(torch.cat([lows, highs], dim=-1), members), _gather(votes.detach(), members)
        dissent = _squash((voted - bounds[:, None]) / scale[:, None], 0.2)
        agreement = 2 * bounds_iou(voted, bounds[:, None])[..., None]
        offsets = own - middle[:, None]
        places = torch.cat([2 * offsets / scale[:, None], offsets[..., :3] + offsets[..., 3:], dissent, agreement], -1)
        parts = (_gather(self.state(states), members) + self.place(places)).relu_()
        flat = sizes[:, :2]
        lengths = torch.cat([sizes, flat.amin(-1, keepdim=True), flat.amax(-1, keepdim=True)], dim=-1)
        whole = [(lengths + 0.03).log() + 0.7, bounds[:, 2::3].clamp(-0.5, 3.0) - 1, _squash(bounds[:, 2:3], 0.05)]
        whole += [2 * cohesion, dissent.mean(dim=1), agreement.mean(dim=1)]
        pooled = torch.cat([_greatest(parts), parts.mean(dim=1), self.whole(torch.cat(whole, dim=-1)).relu_()], dim=-1)
        hidden = self.trunk(self.dropout(pooled)).relu_()
        refined = bounds + 0.2 * scale * self.refine(hidden).float().clamp(-2.0, 2.0)
        if self.complete is not None:
            refined = refined + (self.complete(hidden).float() - 1).sigmoid() * (voted.mean(dim=1) - bounds)
        return ProposalOutputs(self.quality(hidden).float(), self.label(hidden).float(), refined)


class DetectorNetworks(nn.Module):
    """Both networks, which are trained together."""

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.config = config
        self.patches = PatchNetwork(config)
        self.proposals = ProposalNetwork(config)
