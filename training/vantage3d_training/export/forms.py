"""The two forms in which a store holds networks."""

from collections.abc import Mapping

from vantage3d.runtime.sessions import script_name
from vantage3d.runtime.store import Runtime
from vantage3d_training.export.exportable import Exportable
from vantage3d_training.export.to_onnx import export_onnx
from vantage3d_training.export.to_torchscript import export_torchscript


def network_files(networks: Mapping[str, Exportable], runtime: Runtime) -> dict[str, bytes]:
    """The files for networks that are given by the names of their ONNX files."""
    if runtime == "onnx":
        return {filename: export_onnx(*network) for filename, network in networks.items()}
    return {script_name(filename): export_torchscript(network) for filename, network in networks.items()}
