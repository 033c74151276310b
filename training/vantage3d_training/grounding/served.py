"""The networks as they are served: plain tensors in, and only what an answer needs out."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from vantage3d.errors import InvalidInput
from vantage3d.language.lexicon import WIDTH
from vantage3d.runtime.layout import TRAITS
from vantage3d.runtime.sessions import NETWORK
from vantage3d.runtime.store import Entry
from vantage3d_training.export.exportable import Shapes
from vantage3d_training.export.to_onnx import load_weights
from vantage3d_training.grounding.paper.served import ServedPaperViewRefer, ServedPaperVppNet
from vantage3d_training.models.labeller import LabellerConfig, LabellerNetwork
from vantage3d_training.models.reader import Batch
from vantage3d_training.models.viewrefer import ViewRefer, ViewReferConfig
from vantage3d_training.models.vppnet import VppNet, VppNetConfig


class ServedGrounder(nn.Module):
    SHAPES: ClassVar[Shapes] = {
        "words": ["batch", 4, "words", WIDTH],
        "text_views": ["batch", 4],
        "names": ["batch", "names", WIDTH],
        "chances": ["batch", "objects", "names"],
        "boxes": ["batch", "objects", 6],
        "traits": ["batch", "objects", len(TRAITS)],
        "candidates": ["batch", "objects"],
        "reach": ["batch", 2],
        "pose": ["batch", 4],
    }
    OUTPUTS: ClassVar[tuple[str, ...]]

    def forward(
        self,
        words: Tensor,
        text_views: Tensor,
        names: Tensor,
        chances: Tensor,
        boxes: Tensor,
        traits: Tensor,
        candidates: Tensor,
        reach: Tensor,
        pose: Tensor,
    ) -> tuple[Tensor, ...]:
        return self.answer(Batch(words, text_views, names, chances, boxes, traits, candidates, reach, pose))

    def answer(self, batch: Batch) -> tuple[Tensor, ...]:
        raise NotImplementedError


class ServedViewRefer(ServedGrounder):
    OUTPUTS = ("objects", "found", "views", "block_views")

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.network = ViewRefer(ViewReferConfig(**config))

    def answer(self, batch: Batch) -> tuple[Tensor, ...]:
        output = self.network(batch)
        return output.joint.logsumexp(dim=1), output.found, output.joint.expand(-1, 4, -1), output.block_views


class ServedVppNet(ServedGrounder):
    OUTPUTS = ("objects", "found", "headings", "cells", "shifts", "scales")

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.network = VppNet(VppNetConfig(**config))

    def answer(self, batch: Batch) -> tuple[Tensor, ...]:
        output = self.network(batch)
        headings, cells = output.encoding.heading_logits[:, -1], output.encoding.cells_by_object
        return output.objects, output.found, headings, cells, output.shifts, output.scales


class ServedLabeller(nn.Module):
    SHAPES: ClassVar[Shapes] = {
        "boxes": ["batch", "objects", 6],
        "traits": ["batch", "objects", len(TRAITS)],
        "given": ["batch", "objects"],
    }
    OUTPUTS = ("chances",)

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.network = LabellerNetwork(LabellerConfig(**config))

    def forward(self, boxes: Tensor, traits: Tensor, given: Tensor) -> Tensor:
        logits: Tensor = self.network(boxes, traits, given)
        return logits.softmax(dim=-1)


Served = ServedLabeller | ServedViewRefer | ServedVppNet | ServedPaperViewRefer | ServedPaperVppNet
_COMPACT: dict[str, Callable[..., Served]] = {
    "labeller": ServedLabeller,
    "viewrefer": ServedViewRefer,
    "vppnet": ServedVppNet,
}
_PAPER: dict[str, Callable[..., Served]] = {"viewrefer": ServedPaperViewRefer, "vppnet": ServedPaperVppNet}


def from_checkpoint(name: str, checkpoint: Mapping[str, Any]) -> Served:
    served = _blank(name, checkpoint["config"], checkpoint.get("paper"))
    weights = {key.removeprefix("network."): value for key, value in checkpoint["model"].items()}
    served.network.load_state_dict({key: value for key, value in weights.items() if not key.startswith("criterion.")})
    return served.eval()


def from_entry(entry: Entry) -> Served:
    """The PyTorch network of a store's entry, rebuilt from its ONNX file."""
    if entry.manifest.runtime != "onnx":
        raise InvalidInput(f"{entry.folder} holds TorchScript; a network is rebuilt from ONNX.")
    served = _blank(entry.name, entry.manifest.config["network"], entry.manifest.config.get("paper"))
    load_weights(served, entry.read(NETWORK))
    return served.eval()


def _blank(name: str, config: Mapping[str, Any], paper: Mapping[str, Any] | None) -> Served:
    """Seeded, because a store lacks the weights that only training reads."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        return _COMPACT[name](config) if paper is None else _PAPER[name](config, paper)
