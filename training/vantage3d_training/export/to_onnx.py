"""PyTorch networks to ONNX and back."""

import logging
import warnings

import onnx
import torch
from onnx import numpy_helper
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import nn

from vantage3d.errors import InvalidInput
from vantage3d.inference.sessions import Session
from vantage3d.inference.store import Entry
from vantage3d_training.export.exportable import Exportable
from vantage3d_training.export.integers import with_integer_products
from vantage3d_training.export.simplifying import simplify

_OPSET = 23
"""The first that has Attention."""


def export_onnx(exportable: Exportable) -> bytes:
    """Trace the network on its first example, and refuse it unless ONNX Runtime agrees with PyTorch on the others.

    Every weight keeps its name, so `load_weights` can read it back.
    """
    network, arguments = exportable.traceable()
    shapes = [spec.shape for spec in exportable.inputs.values()]
    free = tuple({axis: size for axis, size in enumerate(shape) if isinstance(size, str)} for shape in shapes)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            arguments,
            input_names=list(exportable.inputs),
            output_names=list(exportable.outputs),
            dynamic_shapes=(free,),
            opset_version=_OPSET,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    simplify(program.model, set(network.state_dict()))
    ClearMetadataAndDocStringPass()(program.model)  # stack traces, with this machine's paths
    model = program.model_proto
    for part in (*model.graph.value_info, *model.graph.input, *model.graph.output, *model.graph.initializer):
        del part.metadata_props[:]
    content: bytes = model.SerializeToString()
    exportable.check(Session(content).run, "ONNX")
    if exportable.has_integer_products:
        content = with_integer_products(content)
        exportable.check(Session(content).run, "ONNX", is_rounded=True)
    return content


def load_weights(network: nn.Module, entry: Entry, filename: str) -> None:
    """Put the weights of an exported graph back into the network. Those that no output needs stay as they are."""
    if entry.manifest.runtime != "onnx":
        raise InvalidInput(f"{entry.folder} holds TorchScript; a network is rebuilt from ONNX.")
    graph = onnx.load_model_from_string(entry.read(filename)).graph
    stored = {tensor.name.removeprefix("network."): tensor for tensor in graph.initializer}
    names = [name for name in network.state_dict() if name in stored]
    network.load_state_dict({name: torch.tensor(numpy_helper.to_array(stored[name])) for name in names}, strict=False)
