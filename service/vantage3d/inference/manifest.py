"""What an entry of a model store declares about itself."""

import hashlib
import json
from typing import Any, Literal

from pydantic import BaseModel

FORMAT_VERSION = 2

Kind = Literal["text", "labeller", "reader", "linker", "decider", "reasoner", "grounder", "ensemble", "detector"]
"""Members come before the kinds that may pin them."""
Runtime = Literal["onnx", "torchscript"]


class TensorSpec(BaseModel, frozen=True):
    """One input or output of a network."""

    shape: list[int | str]
    """A number where a size is fixed, and a name where it is free."""
    tensor: str | None = None
    """What the graph calls it, where that is not its own name."""


class Manifest(BaseModel, frozen=True):
    """What an entry is, what it reads and gives, how it was made, and how well it does."""

    format_version: int = FORMAT_VERSION
    kind: Kind
    architecture: str | None = None
    """Which network the training package rebuilds from the weights. Serving never reads it."""
    features_version: int = 1
    """Of the code that computes its inputs."""
    priority: int = 0
    """The grounding model with the highest answers by default."""
    licence: str
    data: str
    """What it was trained on."""
    command: str
    """The command that trained it."""
    seed: int | None = None
    runtime: Runtime = "onnx"
    inputs: dict[str, TensorSpec] = {}
    outputs: dict[str, TensorSpec] = {}
    members: dict[str, str] = {}
    """The checksum of each entry that it was trained or calibrated with, by name. It runs with no others."""
    config: dict[str, Any] = {}
    """What serving needs besides the files, and what rebuilds the network."""
    recipe: dict[str, Any] = {}
    """Every number of its training."""
    accuracy: dict[str, float] = {}
    checksums: dict[str, str] = {}
    """The SHA-256 of each file."""

    @property
    def checksum(self) -> str:
        """A digest of everything that the entry's outputs depend on."""
        content = json.dumps([self.checksums, self.config, *sorted(self.members.values())], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()
