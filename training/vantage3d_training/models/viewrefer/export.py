"""ViewRefer as it is served."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from vantage3d.grounding.interface import NetworkOutputs
from vantage3d_training.models.layers.prototypes import VIEWS
from vantage3d_training.models.viewrefer.network import ViewRefer, ViewReferConfig, ViewReferOutput
from vantage3d_training.samples.batches import TensorInputs


def build(config: Mapping[str, Any]) -> ViewRefer:
    return ViewRefer(ViewReferConfig(**config["network"]))


def predict(network: ViewRefer, inputs: TensorInputs) -> NetworkOutputs[Tensor]:
    return served(network(inputs))


def served(output: ViewReferOutput) -> NetworkOutputs[Tensor]:
    return NetworkOutputs(
        objects=output.joint.logsumexp(dim=1),
        found=output.found,
        views=output.joint.expand(-1, VIEWS, -1),
        block_views=output.block_views,
    )
