"""Whether ONNX Runtime can use CUDA here, and if not, why."""

import ctypes
import sys

from vantage3d.errors import NoCuda


def load_cuda_libraries() -> None:
    import onnxruntime  # after `sessions`, which turns its telemetry off

    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise NoCuda("this build of ONNX Runtime has no CUDA.")
    try:
        status = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0)
    except OSError:
        raise NoCuda("no NVIDIA driver is installed.") from None
    if status != 0:
        raise NoCuda(f"the NVIDIA driver finds no usable GPU (CUDA error {status}).")
    onnxruntime.preload_dlls()
