"""The model store: `<name>/<version>/` folders, each with its files and a manifest."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from vantage3d.errors import ModelStoreError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"

Runtime = Literal["onnx", "torchscript"]


class Manifest(BaseModel, frozen=True):
    """What an entry is, how it was made, and how well it does."""

    format_version: int = FORMAT_VERSION
    licence: str
    data: str
    """What it was trained on."""
    command: str
    """The command that trained it."""
    seed: int | None = None
    runtime: Runtime = "onnx"
    """The form of its networks."""
    inputs: dict[str, list[int | str]] = {}
    """The shape of each input of its network."""
    config: dict[str, Any] = {}
    """What the runtime needs besides the files, and what rebuilds the network."""
    accuracy: dict[str, float] = {}
    checksums: dict[str, str] = {}
    """The SHA-256 of each file."""


@dataclass(frozen=True)
class Entry:
    """One version of one model."""

    name: str
    version: int
    folder: Path
    manifest: Manifest

    def read(self, filename: str) -> bytes:
        """The bytes of one of the entry's files, once they match the manifest."""
        path = self.folder / filename
        try:
            content = path.read_bytes()
        except OSError as error:
            raise ModelStoreError(f"{path} cannot be read: {error.strerror}.") from error
        if hashlib.sha256(content).hexdigest() != self.manifest.checksums.get(filename):
            raise ModelStoreError(f"{path} does not match the checksum in its manifest.")
        return content

    @property
    def checksum(self) -> str:
        """A digest of everything that the entry's outputs depend on."""
        content = json.dumps([self.manifest.checksums, self.manifest.config], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()

    def record_accuracy(self, figures: Mapping[str, float]) -> None:
        """Add measured figures to the manifest on disk."""
        self.amend(accuracy={**self.manifest.accuracy, **figures})

    def amend(self, **fields: Any) -> None:
        """Change fields of the manifest on disk."""
        _write_manifest(self.folder, self.manifest.model_copy(update=fields))

    def holds(self, manifest: Manifest, contents: Mapping[str, bytes]) -> bool:
        """Whether an entry with these would answer as this one does."""
        own = self.manifest
        return (own.runtime, own.config, own.checksums) == (manifest.runtime, manifest.config, _checksums(contents))


@dataclass(frozen=True)
class ModelStore:
    """A folder of models. The highest version of a name is the one in use."""

    root: Path

    @classmethod
    def shipped(cls) -> Self:
        """The store that is installed with the package."""
        return cls(Path(str(files("vantage3d_models"))))

    def __contains__(self, name: str) -> bool:
        return bool(self._versions(name))

    def entry(self, name: str) -> Entry:
        """The highest version of `name`."""
        if name not in self:
            raise ModelStoreError(f"The model store {self.root} has no '{name}'.")
        version = max(self._versions(name))
        path = self.root / name / str(version) / MANIFEST
        try:
            fields = json.loads(path.read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise ModelStoreError(
                    f"{path} has format {fields['format_version']}; this release reads up to {FORMAT_VERSION}."
                )
            return Entry(name, version, path.parent, Manifest.model_validate(fields))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelStoreError(f"{path} is no valid manifest: {error}") from error

    def add(self, name: str, manifest: Manifest, contents: Mapping[str, bytes]) -> Entry:
        """Write the next version of `name`. Its manifest comes last, so a reader never sees half of it."""
        folder = self.root / name / str(max(self._versions(name), default=0) + 1)
        folder.mkdir(parents=True, exist_ok=True)
        for filename, content in contents.items():
            (folder / filename).write_bytes(content)
        _write_manifest(folder, manifest.model_copy(update={"checksums": _checksums(contents)}))
        return self.entry(name)

    def _versions(self, name: str) -> list[int]:
        folders = (path.parent.name for path in (self.root / name).glob(f"*/{MANIFEST}"))
        return [int(folder) for folder in folders if folder.isdecimal()]


def _checksums(contents: Mapping[str, bytes]) -> dict[str, str]:
    return {filename: hashlib.sha256(content).hexdigest() for filename, content in contents.items()}


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    draft = folder / f"{MANIFEST}.draft"
    draft.write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    draft.replace(folder / MANIFEST)
