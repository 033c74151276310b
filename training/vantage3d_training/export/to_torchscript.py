"""PyTorch networks to TorchScript."""

import io
import json
import warnings

import torch

from vantage3d.inference.torchscript import SIGNATURE, ScriptSession
from vantage3d_training.export.exportable import Exportable


def export_torchscript(exportable: Exportable) -> bytes:
    """Trace the network into one flat graph, and refuse it unless that agrees with PyTorch at other shapes."""
    archive = io.BytesIO()
    signature = json.dumps([list(exportable.inputs), list(exportable.outputs)])
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        traced = torch.jit.trace(*exportable.traceable(), check_trace=False)  # type: ignore[no-untyped-call]
        torch.jit.save(torch.jit.freeze(traced, optimize_numerics=False), archive, {SIGNATURE: signature})
    exportable.check(ScriptSession(archive.getvalue()).run, "TorchScript")
    return archive.getvalue()
