"""Both papers as heads on one trunk: VPP-Net's encoders, whose objects ViewRefer's views then look at too."""

from dataclasses import dataclass, field
from typing import NamedTuple

from torch import nn

from vantage3d_training.models.layers.blocks import sights
from vantage3d_training.models.viewrefer.network import ViewRefer, ViewReferConfig, ViewReferOutput
from vantage3d_training.models.vppnet.network import Encoding, VppNet, VppNetConfig, VppNetOutput, from_the_middle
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
        encoding, in_views = self.encode(inputs)
        return ReasonerOutput(in_views, self.vppnet.decode(inputs, encoding, *self.vppnet.hypotheses(encoding)))

    def encode(self, inputs: TensorInputs, *, one_view: bool = False) -> tuple[Encoding, ViewReferOutput]:
        """All but VPP-Net's decoder."""
        reading = self.vppnet.reader(inputs)
        from_middle, around = sights(inputs, reading, from_the_middle(inputs), self.viewrefer.views(inputs, one_view))
        encoding = self.vppnet.encode_read(inputs, reading, from_middle)
        memory = self.viewrefer.memory(reading, inputs)
        return encoding, self.viewrefer.in_views(inputs, reading, memory, encoding.objects[:, None], around)
