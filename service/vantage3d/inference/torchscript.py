"""The TorchScript runtime. It is the only module of this package that imports PyTorch."""

import io
import json
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray

from vantage3d.errors import NoCuda

SIGNATURE = "signature.json"
"""In the archive: the names of the inputs and of the outputs, in order."""


class ScriptSession:
    """One traced network."""

    def __init__(self, network: bytes, *, device: str = "cpu", threads: int = 1) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise NoCuda("PyTorch finds no usable GPU.")
        torch.set_num_threads(threads)
        self._device, extras = torch.device(device), {SIGNATURE: ""}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            self._module = torch.jit.load(io.BytesIO(network), self._device, extras)  # type: ignore[no-untyped-call]
        self._inputs, self._outputs = json.loads(extras[SIGNATURE])
        _move_constants(self._module.graph, self._device)

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        # The optimiser would specialise the graph anew for each of the many shapes.
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            outputs = self._module(*(torch.tensor(inputs[name], device=self._device) for name in self._inputs))
        return {name: tensor.cpu().numpy() for name, tensor in zip(self._outputs, outputs, strict=True)}


def _move_constants(graph: Any, device: torch.device) -> None:
    """A trace names the device that it ran on wherever it makes a tensor, and loading moves only the weights."""
    for node in graph.findAllNodes("prim::Constant"):
        if node.output().type().kind() == "DeviceObjType":
            node.s_("value", str(device))
