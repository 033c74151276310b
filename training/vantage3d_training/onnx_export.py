"""PyTorch networks to ONNX and back."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, CommonSubexpressionEliminationPass
from onnxscript import optimizer
from torch import Tensor, nn

from vantage3d.errors import ModelStoreError
from vantage3d.runtime.sessions import Session

Example = Mapping[str, Tensor]
Shapes = Mapping[str, Sequence[int | str]]
"""For each input, its sizes: a number where fixed, a name where free."""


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
    weights = {name for name, _ in network.named_parameters()}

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
    check_parity(network, content, shapes, outputs, examples[1:])
    return content


@torch.no_grad()
def check_parity(
    network: nn.Module, content: bytes, shapes: Shapes, outputs: Sequence[str], examples: Sequence[Example]
) -> None:
    """Raise unless the ONNX graph gives the network's outputs on every example."""
    session = Session(content)
    for example in examples:
        expected = network(*(example[name] for name in shapes))
        got = session.run({name: tensor.numpy() for name, tensor in example.items()})
        for name, tensor in zip(outputs, [expected] if isinstance(expected, Tensor) else expected, strict=True):
            if got[name].shape != tensor.shape or not np.allclose(got[name], tensor.numpy(), rtol=2e-3, atol=2e-3):
                sizes = {key: list(value.shape) for key, value in example.items()}
                raise ModelStoreError(
                    f"Not exported: ONNX output '{name}' differs from PyTorch's for inputs of {sizes}."
                )


def load_weights(network: nn.Module, content: bytes) -> None:
    """Put the weights of an exported graph back into the network. Those that no output needs stay as they are."""
    stored = {tensor.name: tensor for tensor in onnx.load_model_from_string(content).graph.initializer}
    names = [name for name, _ in network.named_parameters() if name in stored]
    network.load_state_dict({name: torch.tensor(numpy_helper.to_array(stored[name])) for name in names}, strict=False)
