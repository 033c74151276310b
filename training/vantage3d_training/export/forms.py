"""The two forms in which a store holds networks."""

from collections.abc import Mapping
from typing import Any

from vantage3d.inference.manifest import Runtime
from vantage3d.inference.sessions import script_name
from vantage3d_training.export.exportable import Exportable
from vantage3d_training.export.to_onnx import export_onnx
from vantage3d_training.export.to_torchscript import export_torchscript

Networks = Mapping[str, Exportable]
"""Those of one entry, by the names of their ONNX files."""


def network_files(networks: Networks, runtime: Runtime) -> dict[str, bytes]:
    if runtime == "onnx":
        return {filename: export_onnx(network) for filename, network in networks.items()}
    return {script_name(filename): export_torchscript(network) for filename, network in networks.items()}


def declaration(networks: Networks, runtime: Runtime) -> dict[str, Any]:
    """The fields of a manifest that describe those files."""
    return {
        "runtime": runtime,
        "inputs": {name: spec for network in networks.values() for name, spec in network.inputs.items()},
        "outputs": {name: spec for network in networks.values() for name, spec in network.outputs.items()},
    }
