"""VPP-Net as it is served."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from vantage3d.grounding.interface import NetworkOutputs
from vantage3d_training.models.vppnet.network import VppNet, VppNetConfig, VppNetOutput
from vantage3d_training.samples.batches import TensorInputs


def build(config: Mapping[str, Any]) -> VppNet:
    return VppNet(VppNetConfig(**config["network"]))


def predict(network: VppNet, inputs: TensorInputs) -> NetworkOutputs[Tensor]:
    return served(network(inputs))


def served(output: VppNetOutput) -> NetworkOutputs[Tensor]:
    return NetworkOutputs(
        objects=output.objects,
        found=output.found,
        headings=output.encoding.heading_logits[:, -1],
        cells=output.encoding.cells_by_object,
        shifts=output.shifts,
        scales=output.scales,
    )
