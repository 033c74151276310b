"""Both papers as heads on one trunk: VPP-Net's encoders, whose objects ViewRefer's views then look at too."""

from dataclasses import dataclass, field
from typing import NamedTuple

from torch import nn

from vantage3d_training.models.viewrefer.network import ViewRefer, ViewReferConfig, ViewReferOutput
from vantage3d_training.models.vppnet.network import Encoding, VppNet, VppNetConfig, VppNetOutput
from vantage3d_training.samples.batches import TensorInputs


@dataclass(frozen=True)
class ReasonerConfig:
    vppnet: VppNetConfig = field(default_factory=lambda: VppNetConfig(text_layers=2))
    viewrefer: ViewReferConfig = field(default_factory=lambda: ViewReferConfig(own_trunk=False, view_blocks=1))
    """Its width must be VPP-Net's."""


class ReasonerOutput(NamedTuple):
    viewrefer: ViewReferOutput
    vppnet: VppNetOutput


class Reasoner(nn.Module):
    def __init__(self, config: ReasonerConfig) -> None:
        super().__init__()
        self.config = config
        self.vppnet = VppNet(config.vppnet)
        self.viewrefer = ViewRefer(config.viewrefer)

    def forward(self, inputs: TensorInputs) -> ReasonerOutput:
        encoding = self.trunk(inputs)
        by_vppnet = self.vppnet.decode(inputs, encoding, *self.vppnet.hypotheses(encoding))
        return ReasonerOutput(self.in_views(inputs, encoding), by_vppnet)

    def trunk(self, inputs: TensorInputs) -> Encoding:
        return self.vppnet.encode(inputs, self.vppnet.reader(inputs))

    def in_views(self, inputs: TensorInputs, encoding: Encoding, *, one_view: bool = False) -> ViewReferOutput:
        memory = self.viewrefer.memory(encoding.reading, inputs)
        return self.viewrefer.in_views(inputs, encoding.reading, memory, encoding.objects[:, None], one_view=one_view)
