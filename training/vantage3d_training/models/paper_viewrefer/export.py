"""The published ViewRefer as it is served."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from vantage3d.grounding.interface import NetworkOutputs
from vantage3d_training.models.layers.attention import bounded_logit
from vantage3d_training.models.layers.pretrained import PretrainedEncoder
from vantage3d_training.models.layers.prototypes import VIEWS
from vantage3d_training.models.paper_viewrefer.network import PaperViewRefer, PaperViewReferConfig
from vantage3d_training.samples.batches import TensorInputs


def build(config: Mapping[str, Any]) -> PaperViewRefer:
    text = PretrainedEncoder.blank(config["text_encoder"])
    return PaperViewRefer(PaperViewReferConfig(**config["network"]), text, config["classes"])


def predict(network: PaperViewRefer, inputs: TensorInputs) -> NetworkOutputs[Tensor]:
    """The paper has no `found`. Ours is the probability that the text's class is that of some object."""
    output = network(inputs)
    classes = (output.shape_classes.softmax(dim=-1) * inputs.candidates[..., None]).amax(dim=1)
    found = (output.text_classes.softmax(dim=-1) * classes).sum(dim=-1)
    views = output.views[..., None] + output.objects[:, None]
    return NetworkOutputs(
        objects=output.objects,
        found=bounded_logit(found),
        views=views.expand(-1, VIEWS, -1),
        block_views=output.block_views,
    )
