"""The detector as it is served."""

import inspect
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from vantage3d.clouds.cloud import Cloud
from vantage3d.inference.store import Entry
from vantage3d.scene.detection.inference import PATCH_NETWORK, PROPOSAL_NETWORK
from vantage3d.scene.detection.patches import Patches
from vantage3d.scene.detection.proposals import Links, Proposals, membership
from vantage3d.scene.detection.surface import Surface
from vantage3d_training.engine.checkpoints import Checkpoint
from vantage3d_training.export.exportable import Exportable, Tensors
from vantage3d_training.export.forms import Networks
from vantage3d_training.export.to_onnx import load_weights
from vantage3d_training.models.detector.network import DetectorNetworks, PatchOutputs, ProposalOutputs, config_of
from vantage3d_training.models.layers.quantized import dequantize, quantize

_PER_PROPOSAL = ("members", "bounds", "cohesion", *ProposalOutputs._fields)
_FOR_TRAINING = ("first_votes",)
_EXAMPLE_SIZES = ((3000, 7), (9000, 40), (30, 1))
"""Points, and groups of their patches."""


def from_checkpoint(checkpoint: Checkpoint) -> DetectorNetworks:
    networks = DetectorNetworks(config_of(checkpoint.info.config))
    networks.load_state_dict(checkpoint.network_weights)
    return networks.eval()


def rebuild(entry: Entry) -> DetectorNetworks:
    networks = DetectorNetworks(config_of(entry.manifest.config))
    if networks.config.is_quantized:
        quantize(networks)
    load_weights(networks.patches, entry, PATCH_NETWORK)
    load_weights(networks.proposals, entry, PROPOSAL_NETWORK)
    dequantize(networks)
    return networks.eval()


def exportables(networks: DetectorNetworks) -> Networks:
    """It changes the networks."""
    if networks.config.is_quantized:
        quantize(networks)
    examples = [_example(networks, points, groups) for points, groups in _EXAMPLE_SIZES]
    return {
        PATCH_NETWORK: _exportable(networks.patches, examples),
        PROPOSAL_NETWORK: _exportable(networks.proposals, examples),
    }


def _exportable(network: nn.Module, examples: Sequence[Tensors]) -> Exportable:
    names = inspect.signature(network.forward).parameters
    own = [{name: example[name] for name in names} for example in examples]
    axes = {name: ["proposals" if name in _PER_PROPOSAL else "patches"] for name in (*examples[0], *_PER_PROPOSAL)}

    def run(tensors: Tensors) -> Tensors:
        return {name: each for name, each in network(**tensors)._asdict().items() if name not in _FOR_TRAINING}

    return Exportable(network, run, own, axes, axes)


def _example(networks: DetectorNetworks, points: int, groups: int) -> dict[str, Tensor]:
    """Inputs for both networks, from a wavy sheet of so many points."""
    rng = np.random.default_rng(points)
    plan = rng.uniform(0, np.sqrt(points) / 25, (points, 2))
    heights = np.abs(np.sin(3 * plan).sum(axis=1))
    cloud = Cloud(np.column_stack([plan, heights]), rng.integers(0, 255, (points, 3), np.uint8))
    patches, _ = Patches.cutter(Surface.from_cloud(cloud))(1)
    inputs = {name: torch.from_numpy(array) for name, array in patches.network_inputs().items()}
    with torch.no_grad():
        outputs: PatchOutputs = networks.patches(**inputs)
    rows = np.arange(len(patches))
    proposals = Proposals.from_members(patches, membership(rows % groups, rows, groups, len(patches)))
    given = proposals.network_inputs(patches, Links.from_affinities(patches, outputs.affinities.sigmoid().numpy()))
    return inputs | outputs._asdict() | {name: torch.from_numpy(array) for name, array in given.items()}
