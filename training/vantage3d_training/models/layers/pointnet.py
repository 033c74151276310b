"""PointNet++ (Qi et al., 2017) in plain PyTorch. Its sampling comes as an input: see `grounding.point_sets`."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from vantage3d.grounding.point_sets import Sampling


class PointwiseMlp(nn.Module):
    """Linear, batch norm and ReLU for each width after the first, along the last axis."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        steps = ((nn.Linear(a, b, bias=False), nn.BatchNorm1d(b), nn.ReLU()) for a, b in pairwise(widths))
        self.layers = nn.Sequential(*(layer for step in steps for layer in step))

    def forward(self, values: Tensor) -> Tensor:
        rows: Tensor = self.layers(values.flatten(0, -2))
        return rows.reshape(*values.shape[:-1], -1)


def gathered(values: Float[Tensor, "b n c"], index: Int[Tensor, "b m k"]) -> Float[Tensor, "b m k c"]:
    flat = index.flatten(1)[..., None].expand(-1, -1, values.shape[-1])
    return values.gather(1, flat).reshape(*index.shape, -1)


class SetAbstractions(nn.Module):
    """Each level pools a ball of the level before around each of its centres."""

    def __init__(self, sampling: Sampling, widths: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.levels = sampling.levels
        arriving = [3, *(level[-1] for level in widths)]
        self.mlps = nn.ModuleList(
            PointwiseMlp([3 + first, *rest]) for first, rest in zip(arriving, widths, strict=False)
        )

    def forward(self, points: Float[Tensor, "b count 6"], groups: Int[Tensor, "b centres k"]) -> list[Tensor]:
        """The features of each level's centres."""
        places, features = points[..., :3], [points[..., 3:]]
        ends = accumulate(centres for centres, _, _ in self.levels)
        for mlp, end, (centres, radius, neighbours) in zip(self.mlps, ends, self.levels, strict=True):
            index = groups[:, end - centres : end, :neighbours]
            offsets = (gathered(places, index) - places[:, :centres, None]) / radius
            around = gathered(features[-1], index)
            features.append(mlp(torch.cat([offsets.to(around.dtype), around], dim=-1)).amax(dim=2))
        return features[1:]


class ObjectEncoder(nn.Module):
    """One vector for an object's points, as in ReferIt3D."""

    def __init__(self, sampling: Sampling, channels: int, width: int) -> None:
        super().__init__()
        c = channels
        self.abstractions = SetAbstractions(sampling, [(c, c, 2 * c), (2 * c, 2 * c, 4 * c)])
        self.whole = PointwiseMlp([3 + 4 * c, 4 * c, 8 * c, width])
        self.out = nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width))

    def forward(self, points: Float[Tensor, "b count 6"], groups: Int[Tensor, "b centres k"]) -> Float[Tensor, "b w"]:
        last = self.abstractions(points, groups)[-1]
        places = points[:, : last.shape[1], :3].to(last.dtype)
        return torch.as_tensor(self.out(self.whole(torch.cat([places, last], dim=-1)).amax(dim=1)))


class SceneEncoder(nn.Module):
    """VoteNet's backbone: four levels down, and two back up to the seeds, which are the second level's centres."""

    def __init__(self, sampling: Sampling, channels: int, width: int) -> None:
        super().__init__()
        c = channels
        self.abstractions = SetAbstractions(sampling, [(c, c, 2 * c), *3 * [(2 * c, 2 * c, 4 * c)]])
        self.up = nn.ModuleList([PointwiseMlp([8 * c, 4 * c, 4 * c]), PointwiseMlp([8 * c, 4 * c, width])])

    def forward(
        self, points: Float[Tensor, "b count 6"], groups: Int[Tensor, "b centres k"]
    ) -> tuple[Float[Tensor, "b seeds 3"], Float[Tensor, "b seeds w"]]:
        *_, seeds, finer, features = self.abstractions(points, groups)
        places = points[..., :3]
        for mlp, skipped in zip(self.up, (finer, seeds), strict=True):
            offsets = places[:, : skipped.shape[1], None] - places[:, None, : features.shape[1]]
            squares, nearest = offsets.square().sum(dim=-1).topk(3, largest=False)
            weights = (-(squares + 1e-6).log() / 2).softmax(dim=-1)
            spread = (gathered(features, nearest) * weights[..., None]).sum(dim=2)
            features = mlp(torch.cat([spread.to(skipped.dtype), skipped], dim=-1))
        return places[:, : seeds.shape[1]], features
