"""Networks that are ready to run, on CUDA or the CPU: by ONNX Runtime, or by TorchScript where an entry says so."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import PurePath
from typing import Any, Literal

from numpy.typing import NDArray

from vantage3d.errors import ModelStoreError, NoCuda
from vantage3d.inference.store import Entry

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the library is imported

import onnxruntime

Device = Literal["cpu", "cuda"]
Network = Callable[[Mapping[str, NDArray[Any]]], dict[str, NDArray[Any]]]
"""Inputs by name to outputs by name. Inputs that it does not read are ignored. Safe to share between threads."""

NETWORK = "model.onnx"
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_SLOWER_FUSED = {"cpu": ["SkipLayerNormFusion"], "cuda": []}
"""On a CPU that kernel takes three times as long as the two that it replaces."""


def open_network(
    entry: Entry, filename: str = NETWORK, *, device: Device = "cpu", threads: int = 1, shares_memory: bool = False
) -> Network:
    """One of an entry's networks, by the name of its ONNX file. `shares_memory` is for those that run all the time."""
    run = _open_session(entry, filename, device, threads, shares_memory)
    tensors = {name: spec.tensor or name for name, spec in entry.manifest.inputs.items()}
    names = {spec.tensor or name: name for name, spec in entry.manifest.outputs.items()}

    def run_declared(inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        outputs = run({tensor: inputs[name] for name, tensor in tensors.items() if name in inputs})
        return {names[tensor]: array for tensor, array in outputs.items() if tensor in names}

    return run_declared


def _open_session(entry: Entry, filename: str, device: Device, threads: int, shares_memory: bool) -> Network:
    if entry.manifest.runtime == "onnx":
        return Session(entry.read(filename), device=device, threads=threads, shares_memory=shares_memory).run
    try:
        from vantage3d.inference.torchscript import ScriptSession
    except ModuleNotFoundError as error:
        raise ModelStoreError(f"{entry.folder} holds TorchScript, which needs PyTorch: pip install torch") from error
    return ScriptSession(entry.read(script_name(filename)), device=device, threads=threads).run


def script_name(filename: str) -> str:
    """What an ONNX file is called in an entry that holds TorchScript."""
    return str(PurePath(filename).with_suffix(".pt"))


@cache
def _register_shared_arena() -> None:
    """Working memory that outlives a reload. In arenas of their own, each new version would grow into fresh pages."""
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))


class Session:
    """One network on ONNX Runtime."""

    def __init__(
        self, network: bytes, *, device: Device = "cpu", threads: int = 1, shares_memory: bool = False
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen, without limit
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if shares_memory:
            _register_shared_arena()
            options.add_session_config_entry("session.use_env_allocators", "1")
            options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        self._session = onnxruntime.InferenceSession(
            network, options, providers=[_PROVIDERS[device]], disabled_optimizers=_SLOWER_FUSED[device]
        )
        if _PROVIDERS[device] not in self._session.get_providers():
            raise NoCuda(f"ONNX Runtime could not start on {device}.")
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        outputs = self._session.run(self._outputs, {name: inputs[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))
