"""The grounders' architectures: every folder beside this file that has an `ARCHITECTURE`."""

import pkgutil
from importlib import import_module
from typing import Any

import torch
from torch import nn

from vantage3d.errors import InvalidInput
from vantage3d.inference.sessions import NETWORK
from vantage3d.inference.store import Entry
from vantage3d_training.export.to_onnx import load_weights
from vantage3d_training.models.architecture import Architecture

_PACKAGE = __name__.rpartition(".")[0]


def architectures() -> dict[str, Architecture[Any]]:
    """By name."""
    folders = [each.name for each in pkgutil.iter_modules(import_module(_PACKAGE).__path__) if each.ispkg]
    found = [getattr(import_module(f"{_PACKAGE}.{folder}"), "ARCHITECTURE", None) for folder in folders]
    return {each.name: each for each in found if each is not None}


def architecture_of(entry: Entry) -> Architecture[Any]:
    known = architectures()
    if entry.manifest.architecture not in known:
        raise InvalidInput(f"{entry.folder} is none of the architectures that can be rebuilt: {', '.join(known)}.")
    return known[entry.manifest.architecture]


def rebuild(entry: Entry) -> nn.Module:
    """A grounder's PyTorch network, from its ONNX file. The weights that only training reads are seeded anew."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = architecture_of(entry).build(entry.manifest.config)
    load_weights(network, entry, NETWORK)
    return network.eval()
