"""The published VPP-Net as it is served."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from vantage3d.geometry.axes import LEAST_SIDE
from vantage3d.grounding.interface import NetworkOutputs
from vantage3d_training.models.layers.attention import bounded_logit, mask_bias
from vantage3d_training.models.layers.overlap import generalised_iou
from vantage3d_training.models.layers.pretrained import PretrainedEncoder
from vantage3d_training.models.paper_vppnet.network import PaperVppNet, PaperVppNetConfig
from vantage3d_training.samples.batches import TensorInputs

_SAME_BOX_SHARPNESS = 12


def build(config: Mapping[str, Any]) -> PaperVppNet:
    text = PretrainedEncoder.blank(config["text_encoder"])
    return PaperVppNet(PaperVppNetConfig(**config["network"]), text, config["classes"])


def predict(network: PaperVppNet, inputs: TensorInputs) -> NetworkOutputs[Tensor]:
    """A query's probability goes to the objects whose boxes are most like its own, and its box refines theirs."""
    output = network(inputs)
    boxes = output.queries.boxes[:, -1]
    is_meant = output.queries.token_logits[:, -1].log_softmax(dim=-1)[..., 0]
    likeness = _SAME_BOX_SHARPNESS * generalised_iou(boxes[:, :, None], inputs.boxes[:, None])
    joint = is_meant[..., None] + (likeness + mask_bias(inputs.candidates > 0)[:, None]).log_softmax(dim=-1)
    refined = (joint + likeness).softmax(dim=1).mT @ boxes
    return NetworkOutputs(
        objects=joint.logsumexp(dim=1).log_softmax(dim=-1),
        found=bounded_logit(2 * is_meant.exp().amax(dim=-1)),  # a target shares its query between token 0 and its name
        headings=output.heading_logits[:, -1],
        cells=output.cell_logits[:, -1:].log_softmax(dim=-1).expand(-1, refined.shape[1], -1),
        shifts=refined[..., :3] - inputs.boxes[..., :3],
        scales=(refined[..., 3:] / inputs.boxes[..., 3:].clamp(min=LEAST_SIDE)).log(),
    )
