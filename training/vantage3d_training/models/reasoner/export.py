"""The reasoner as it is served."""

from collections.abc import Mapping
from dataclasses import replace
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


def predict(network: Reasoner, inputs: TensorInputs) -> NetworkOutputs[Tensor]:
    """The mean of what both heads give, and all that either gives alone."""
    output = network(inputs)
    by_views = viewrefer.served(output.viewrefer)
    by_pose = vppnet.served(output.vppnet)
    return replace(
        by_pose,
        objects=((by_views.objects + by_pose.objects) / 2).log_softmax(dim=-1),
        found=(output.viewrefer.found + output.vppnet.found) / 2,
        views=by_views.views,
    )
