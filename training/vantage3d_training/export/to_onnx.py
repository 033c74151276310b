"""PyTorch networks to ONNX and back."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, CommonSubexpressionEliminationPass
from onnxscript import optimizer
from torch import nn

from vantage3d.runtime.sessions import Session
from vantage3d_training.export.exportable import Example, Exportable, Shapes


def export_onnx(network: nn.Module, shapes: Shapes, outputs: Sequence[str], examples: Sequence[Example]) -> bytes:
    """Trace the network on the first example, and refuse it unless ONNX Runtime agrees with PyTorch on the others.

    Inputs are passed in the order of `shapes`. Every weight keeps its name, so `load_weights` can read it back.
    """
    free = tuple({axis: size for axis, size in enumerate(shape) if isinstance(size, str)} for shape in shapes.values())
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network.eval(),
            tuple(examples[0][name] for name in shapes),
            input_names=list(shapes),
            output_names=list(outputs),
            dynamic_shapes=free,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    weights = set(network.state_dict())

    def should_fold(node: Any) -> bool | None:
        return False if any(value is not None and value.name in weights for value in node.inputs) else None

    optimizer.inline(program.model)
    optimizer.fold_constants(program.model, should_fold=should_fold, onnx_shape_inference=True)
    optimizer.remove_unused_nodes(program.model)
    CommonSubexpressionEliminationPass()(program.model)
    ClearMetadataAndDocStringPass()(program.model)  # stack traces, with this machine's paths
    model = program.model_proto
    for part in (*model.graph.value_info, *model.graph.input, *model.graph.output, *model.graph.initializer):
        del part.metadata_props[:]
    content: bytes = model.SerializeToString()
    Exportable(network, shapes, outputs, examples).check(Session(content).run, "ONNX")
    return content


def load_weights(network: nn.Module, content: bytes) -> None:
    """Put the weights of an exported graph back into the network. Those that no output needs stay as they are."""
    stored = {tensor.name: tensor for tensor in onnx.load_model_from_string(content).graph.initializer}
    names = [name for name in network.state_dict() if name in stored]
    network.load_state_dict({name: torch.tensor(numpy_helper.to_array(stored[name])) for name in names}, strict=False)
