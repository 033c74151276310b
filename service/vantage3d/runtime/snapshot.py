"""A model store that stays as it was first read."""

from dataclasses import dataclass, field

from vantage3d.runtime.store import Entry, ModelStore


@dataclass(frozen=True)
class _HeldEntry(Entry):
    contents: dict[str, bytes] = field(default_factory=dict)

    def read(self, filename: str) -> bytes:
        if filename not in self.contents:
            self.contents[filename] = super().read(filename)
        return self.contents[filename]


@dataclass(frozen=True)
class StoreSnapshot(ModelStore):
    """Keeps what it has read in memory, so a model that loaded once loads again whatever happens to the folder."""

    held: dict[str, Entry] = field(default_factory=dict)

    def entry(self, name: str) -> Entry:
        if name not in self.held:
            entry = super().entry(name)
            self.held[name] = _HeldEntry(entry.name, entry.version, entry.folder, entry.manifest)
        return self.held[name]
