"""3D visual grounding: from a room scan and a sentence to a box."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vantage3d.errors import VantageError
    from vantage3d.grounder import Grounder
    from vantage3d.schemas.answers import Answer, SceneInfo
    from vantage3d.settings import Settings

__all__ = ["Answer", "Grounder", "SceneInfo", "Settings", "VantageError"]
__version__ = "0.1.0"

_HOMES = {
    "Answer": "schemas.answers",
    "Grounder": "grounder",
    "SceneInfo": "schemas.answers",
    "Settings": "settings",
    "VantageError": "errors",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `vantage3d --help` does not wait for ONNX Runtime."""
    if name not in _HOMES:
        raise AttributeError(f"module 'vantage3d' has no attribute '{name}'")
    return getattr(import_module(f"vantage3d.{_HOMES[name]}"), name)
