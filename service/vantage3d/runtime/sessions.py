"""ONNX Runtime sessions, on CUDA or the CPU."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from numpy.typing import NDArray

from vantage3d.errors import ModelStoreError

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the library is imported

import onnxruntime

Device = Literal["cpu", "cuda"]
NETWORK = "model.onnx"
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


class Session:
    """One network, ready to run. Safe to share between threads."""

    def __init__(self, network: bytes, *, device: Device = "cpu", threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(network, options, providers=[_PROVIDERS[device]])
        if _PROVIDERS[device] not in self._session.get_providers():
            raise ModelStoreError(f"ONNX Runtime could not start on {device}.")
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """The network's outputs by name. Inputs that it does not read are left out."""
        outputs = self._session.run(self._outputs, {name: inputs[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))
