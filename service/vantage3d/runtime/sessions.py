"""Networks that are ready to run, on CUDA or the CPU: by ONNX Runtime, or by TorchScript where an entry says so."""

import os
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any, Literal

from numpy.typing import NDArray

from vantage3d.errors import ModelStoreError
from vantage3d.runtime.store import Entry

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the library is imported

import onnxruntime

Device = Literal["cpu", "cuda"]
Network = Callable[[Mapping[str, NDArray[Any]]], dict[str, NDArray[Any]]]
"""Inputs by name to outputs by name. Inputs that it does not read are left out. Safe to share between threads."""

NETWORK = "model.onnx"
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


def open_network(entry: Entry, filename: str = NETWORK, *, device: Device = "cpu", threads: int = 1) -> Network:
    """One of an entry's networks, by the name of its ONNX file."""
    if entry.manifest.runtime == "onnx":
        return Session(entry.read(filename), device=device, threads=threads).run
    try:
        from vantage3d.runtime.torchscript import ScriptSession
    except ModuleNotFoundError as error:
        raise ModelStoreError(f"{entry.folder} holds TorchScript, which needs PyTorch: pip install torch") from error
    return ScriptSession(entry.read(script_name(filename)), device=device, threads=threads).run


def script_name(filename: str) -> str:
    """What an ONNX file is called in an entry that holds TorchScript."""
    return str(PurePath(filename).with_suffix(".pt"))


class Session:
    """One network on ONNX Runtime."""

    def __init__(self, network: bytes, *, device: Device = "cpu", threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen, without limit
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(network, options, providers=[_PROVIDERS[device]])
        if _PROVIDERS[device] not in self._session.get_providers():
            raise ModelStoreError(f"ONNX Runtime could not start on {device}.")
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        outputs = self._session.run(self._outputs, {name: inputs[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))
