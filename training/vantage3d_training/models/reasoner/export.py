"""The reasoner as it is served."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter
from torch import Tensor

from vantage3d.grounding.interface import NetworkOutputs
from vantage3d_training.models.reasoner.network import Reasoner, ReasonerConfig
from vantage3d_training.models.viewrefer import export as viewrefer
from vantage3d_training.models.vppnet import export as vppnet
from vantage3d_training.samples.batches import TensorInputs


def build(config: Mapping[str, Any]) -> Reasoner:
    return Reasoner(TypeAdapter(ReasonerConfig).validate_python(config["network"]))


def predict(network: Reasoner, inputs: TensorInputs) -> tuple[NetworkOutputs[Tensor], NetworkOutputs[Tensor]]:
    output = network(inputs)
    return viewrefer.served(output.viewrefer), vppnet.served(output.vppnet)
