"""A reader with fewer heads and hidden units, cut from a trained one."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import torch
from torch import Tensor, nn

from vantage3d_training.models.reader.network import BertLayer, ReaderNetwork
from vantage3d_training.samples.batches import Batch

_RIDGE = 1e-4
"""Of a unit's mean square."""


def narrowed(
    wide: ReaderNetwork, heads: int, units: int, probes: Sequence[Batch], loss: Callable[[Batch], Tensor]
) -> ReaderNetwork:
    """Each layer keeps what `loss` would miss most on the probes, and that stands in for the rest as best it can."""
    size = wide.config.head_size
    heads, units = min(heads, wide.config.heads), min(units, wide.config.size.feed_forward)
    values, effects = _probed(wide, probes, loss)
    narrow = copy.deepcopy(wide)
    narrow.config = replace(wide.config, heads=heads, size=replace(wide.config.size, feed_forward=units))
    for source, layer in zip(_layers(wide), _layers(narrow), strict=True):
        kept_heads = _greatest(torch.unflatten(effects[source.out], 1, (-1, size)).sum(dim=-1), heads)
        columns = (size * kept_heads[:, None] + torch.arange(size).to(kept_heads)).flatten()
        rows = torch.cat([columns + part * source.out.in_features for part in range(3)])
        kept_units = _greatest(effects[source.down], units)
        layer.heads = heads
        layer.query_key_value = _linear(source.query_key_value.weight[rows], source.query_key_value.bias[rows])
        layer.out = _from_fewer(source.out, values[source.out], columns)
        layer.up = _linear(source.up.weight[kept_units], source.up.bias[kept_units])
        layer.down = _from_fewer(source.down, values[source.down], kept_units)
    return narrow


def _probed(
    network: ReaderNetwork, probes: Sequence[Batch], loss: Callable[[Batch], Tensor]
) -> tuple[dict[nn.Module, Tensor], dict[nn.Module, Tensor]]:
    """By layer: its inputs, `(pieces, inputs)`, and each one's first-order effect, `(sentences, inputs)`."""
    seen: dict[nn.Module, Tensor] = {}
    values, effects = defaultdict[nn.Module, list[Tensor]](list), defaultdict[nn.Module, list[Tensor]](list)
    hooks = [
        each.register_forward_pre_hook(lambda module, given: seen.update({module: given[0]}))
        for layer in _layers(network)
        for each in (layer.out, layer.down)
    ]
    for batch in probes:
        gradients = torch.autograd.grad(loss(batch), list(seen.values()))
        for (module, given), gradient in zip(seen.items(), gradients, strict=True):
            values[module].append(given.detach()[batch.tensors()[0].piece_mask].float())
            effects[module].append((given.detach() * gradient).sum(dim=1).float())
    for hook in hooks:
        hook.remove()
    return {each: torch.cat(values[each]) for each in seen}, {each: torch.cat(effects[each]) for each in seen}


def _greatest(effects: Tensor, count: int) -> Tensor:
    return effects.abs().mean(dim=0).topk(count).indices.sort().values


@torch.no_grad()
def _from_fewer(layer: nn.Linear, values: Tensor, kept: Tensor) -> nn.Linear:
    """By least squares."""
    mean = values.mean(dim=0)
    covariance = torch.cov(values.T.double())
    ridge = _RIDGE * values.square().mean() * torch.eye(len(kept)).to(values)
    weight = layer.weight @ torch.linalg.solve(covariance[kept][:, kept] + ridge, covariance[kept]).T.float()
    return _linear(weight, layer(mean) - weight @ mean[kept])


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


def _layers(network: ReaderNetwork) -> list[BertLayer]:
    return cast(list[BertLayer], list(network.layers))
