"""The model store: `<name>/<version>/` folders, each with its files and a manifest."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from vantage3d.errors import ModelStoreError
from vantage3d.inference import migration
from vantage3d.inference.manifest import FORMAT_VERSION, Kind, Manifest

MANIFEST = "manifest.json"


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

    def read_all(self) -> dict[str, bytes]:
        return {filename: self.read(filename) for filename in self.manifest.checksums}

    @property
    def checksum(self) -> str:
        return self.manifest.checksum

    def check_features(self, version: int) -> None:
        """Refuse weights that would misread the inputs which this release computes."""
        if self.manifest.features_version != version:
            raise ModelStoreError(
                f"{self.folder} reads version {self.manifest.features_version} of the features;"
                f" this release computes version {version}."
            )

    def record_accuracy(self, figures: Mapping[str, float]) -> None:
        """Add measured figures to the manifest on disk, with the members that they were measured with."""
        measured = {"members": self.manifest.members, "accuracy": {**self.manifest.accuracy, **figures}}
        _write_manifest(self.folder, _read_fields(self.folder) | measured)


@dataclass(frozen=True)
class ModelStore:
    """A folder of models. A name stands for its highest version, and a member for the version that is pinned."""

    root: Path
    newest: Mapping[str, int] | None = None
    """By name, the highest version that counts. By default all do."""

    @classmethod
    def shipped(cls) -> Self:
        """The store that is installed with the package."""
        return cls(Path(str(files("vantage3d_models"))))

    def as_it_is(self) -> Self:
        """The same store, blind to models and versions that come later."""
        return type(self)(self.root, {name: max(self._versions(name), default=0) for name in self._names()})

    def __contains__(self, name: str) -> bool:
        return bool(self._versions(name))

    def entry(self, name: str) -> Entry:
        """The highest version of `name`."""
        if name not in self:
            raise ModelStoreError(f"The model store {self.root} has no '{name}'.")
        return self._open(name, self._versions(name)[0])

    def entries(self, *kinds: Kind) -> list[Entry]:
        """The highest version of each model of these kinds, by falling priority and then by name."""
        names = self._names()
        entries = [self.entry(name) for name in sorted(names) if self._is_model(name)]
        wanted = [entry for entry in entries if entry.manifest.kind in kinds]
        return sorted(wanted, key=lambda entry: -entry.manifest.priority)

    def find(self, name: str, checksum: str) -> Entry | None:
        """The highest version of `name` with this checksum."""
        entries = (self._open(name, version) for version in self._versions(name))
        return next((entry for entry in entries if entry.checksum == checksum), None)

    def members(self, entry: Entry) -> list[Entry]:
        """The entries that `entry` pins."""
        members = []
        for name, checksum in entry.manifest.members.items():
            member = self.find(name, checksum)
            if member is None:
                raise ModelStoreError(f"{entry.folder} was made with a version of '{name}' that the store lacks.")
            members.append(member)
        return members

    def member(self, entry: Entry, kind: Kind) -> Entry:
        """The one entry of a kind that `entry` pins."""
        member = self.optional_member(entry, kind)
        if member is None:
            raise ModelStoreError(f"{entry.folder} needs one {kind} among its members, and has 0.")
        return member

    def optional_member(self, entry: Entry, kind: Kind) -> Entry | None:
        """The same, or `None` where it pins none."""
        members = [member for member in self.members(entry) if member.manifest.kind == kind]
        if len(members) > 1:
            raise ModelStoreError(f"{entry.folder} needs one {kind} among its members, and has {len(members)}.")
        return next(iter(members), None)

    def add(self, name: str, manifest: Manifest, contents: Mapping[str, bytes]) -> Entry:
        """Write the next version of `name`. Its manifest comes last, so a reader never sees half of it."""
        folder = self.root / name / str(max(self._versions(name), default=0) + 1)
        folder.mkdir(parents=True, exist_ok=True)
        for filename, content in contents.items():
            (folder / filename).write_bytes(content)
        _write_manifest(
            folder, manifest.model_dump(mode="json", exclude_none=True) | {"checksums": file_checksums(contents)}
        )
        return self.entry(name)

    def _names(self) -> set[str]:
        return {path.parents[1].name for path in self.root.glob(f"*/*/{MANIFEST}")}

    def _versions(self, name: str) -> list[int]:
        """Highest first."""
        folders = (path.parent.name for path in (self.root / name).glob(f"*/{MANIFEST}"))
        versions = (int(folder) for folder in folders if folder.isdecimal())
        return sorted((each for each in versions if not self.newest or each <= self.newest.get(name, -1)), reverse=True)

    def _is_model(self, name: str) -> bool:
        """In format 1, a folder of any other name than the known ones, such as a backup, is no model."""
        if name not in self:
            return False
        return name in migration.KINDS or not self._is_format_1(name, self._versions(name)[0])

    def _is_format_1(self, name: str, version: int) -> bool:
        return bool(_read_fields(self.root / name / str(version))["format_version"] == 1)

    def _open(self, name: str, version: int) -> Entry:
        folder = self.root / name / str(version)
        fields = _read_fields(folder)
        try:
            if fields["format_version"] == 1:
                manifest = migration.from_format_1(name, version, fields, self._highest_in_format_1)
            else:
                manifest = Manifest.model_validate(fields)
        except (ValueError, KeyError, TypeError) as error:
            raise ModelStoreError(f"{folder / MANIFEST} is no valid manifest: {error}") from error
        return Entry(name, version, folder, manifest)

    def _highest_in_format_1(self, name: str) -> tuple[int, Manifest] | None:
        version = next((version for version in self._versions(name) if self._is_format_1(name, version)), None)
        return None if version is None else (version, self._open(name, version).manifest)


def file_checksums(contents: Mapping[str, bytes]) -> dict[str, str]:
    return {filename: hashlib.sha256(content).hexdigest() for filename, content in contents.items()}


def _read_fields(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        is_too_new = fields["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelStoreError(f"{path} is no valid manifest: {error}") from error
    if is_too_new:
        raise ModelStoreError(
            f"{path} has format {fields['format_version']}; this release reads up to {FORMAT_VERSION}."
        )
    return fields


def _write_manifest(folder: Path, fields: Mapping[str, Any]) -> None:
    draft = folder / f"{MANIFEST}.draft"
    draft.write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
    draft.replace(folder / MANIFEST)
