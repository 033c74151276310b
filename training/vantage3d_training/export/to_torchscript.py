"""PyTorch networks to TorchScript."""

import io
import json
import warnings

import torch
from torch import Tensor, nn

from vantage3d.runtime.torchscript import SIGNATURE, ScriptSession
from vantage3d_training.export.exportable import Exportable


class _AsTuple(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(*inputs)
        return (outputs,) if isinstance(outputs, Tensor) else tuple(outputs)


def export_torchscript(exportable: Exportable) -> bytes:
    """Trace the network into one flat graph, and refuse it unless that agrees with PyTorch at other shapes."""
    archive, signature = io.BytesIO(), json.dumps([list(exportable.shapes), list(exportable.outputs)])
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        traced = torch.jit.trace(  # type: ignore[no-untyped-call]
            _AsTuple(exportable.network).eval(), exportable.arguments(exportable.examples[0]), check_trace=False
        )
        torch.jit.save(torch.jit.freeze(traced, optimize_numerics=False), archive, {SIGNATURE: signature})
    exportable.check(ScriptSession(archive.getvalue()).run, "TorchScript")
    return archive.getvalue()
