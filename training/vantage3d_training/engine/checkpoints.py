"""A run's state on disk, with all that exporting it needs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import BaseModel
from torch import Tensor

from vantage3d.errors import InvalidInput
from vantage3d_training.engine import distributed

FORMAT_VERSION = 2


class Provenance(BaseModel, frozen=True):
    """How weights came to be, as their manifest will say."""

    command: str
    data: str
    licence: str


class RunInfo(BaseModel, frozen=True):
    """What a run trains. Its values are JSON's."""

    architecture: str
    provenance: Provenance
    seed: int | None
    config: dict[str, Any]
    """For the manifest: what rebuilds the network."""
    recipe: dict[str, Any] = {}
    files: dict[str, str] = {}
    """Text files that go into the entry."""
    fine_tunes: str | None = None
    """The checksum of the entry that it started from."""
    calibrations: dict[str, Any] = {}
    """Of that entry's store, by model: they stand where there are too few rooms for new ones."""
    calibration_data: str | None = None
    """The data folder whose set-aside scans calibrate a detector."""

    def continues(self, earlier: Self) -> bool:
        """Whether this is the same run, perhaps made longer. Format 1 recorded no recipe to compare."""
        is_same_network = self.architecture == earlier.architecture and _extends(self.config, earlier.config)
        if not is_same_network or self.seed != earlier.seed:
            return False
        return not earlier.recipe or (self._any_length, self.fine_tunes) == (earlier._any_length, earlier.fine_tunes)

    @property
    def _any_length(self) -> dict[str, Any]:
        return {**self.recipe, "schedule": {**self.recipe["schedule"], "steps": None}}


@dataclass(frozen=True)
class Checkpoint:
    info: RunInfo
    step: int
    weights: dict[str, Tensor]
    """Of the whole task: those under `network.` are exported."""
    optimizers: list[dict[str, Any]] = field(default_factory=list)

    @property
    def network_weights(self) -> dict[str, Tensor]:
        prefix = "network."
        return {name.removeprefix(prefix): weight for name, weight in self.weights.items() if name.startswith(prefix)}

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise InvalidInput(f"There is no checkpoint at {path}: run `vantage3d train` first.")
        stored: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        version = stored["format_version"]
        if version > FORMAT_VERSION:
            raise InvalidInput(f"{path} has format {version}; this release reads up to {FORMAT_VERSION}.")
        if version == 1:
            stored = _from_format_1(stored, path.stem.partition("-")[0])
        return cls(RunInfo.model_validate_json(stored["info"]), stored["step"], stored["weights"], stored["optimizers"])

    def write(self, path: Path) -> None:
        """Whole or not at all."""
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".draft{distributed.rank()}")
        torch.save({**vars(self), "format_version": FORMAT_VERSION, "info": self.info.model_dump_json()}, draft)
        draft.replace(path)


def _extends(config: Any, earlier: Any) -> bool:
    """Whether it is the same but for switches that the earlier one did not have."""
    if not isinstance(config, dict) or not isinstance(earlier, dict):
        return bool(config == earlier)
    return all(name in config and _extends(config[name], value) for name, value in earlier.items())


def _from_format_1(stored: dict[str, Any], name: str) -> dict[str, Any]:
    """It said what it held by its file's name alone."""
    is_detector = name == "detector"
    info = RunInfo(
        architecture=f"paper_{name}" if "paper" in stored else name,
        provenance=Provenance.model_validate(stored),
        seed=stored["seed"],
        config={"network": stored["config"]["network"] if is_detector else stored["config"], **stored.get("paper", {})},
        files={"tokenizer.json": stored["tokenizer"]} if "tokenizer" in stored else {},
        calibrations=stored.get("calibrations", {}),
        calibration_data=stored["config"]["recipe"]["data"] if is_detector else None,
    )
    prefix = "network." if name in ("labeller", "detector") else ""
    return {
        "info": info.model_dump_json(),
        "step": stored["step"],
        "weights": {prefix + key: weight for key, weight in stored["model"].items()},
        "optimizers": stored.get("optimizers", []),
    }
