"""An entry that stays as it was first read."""

from dataclasses import dataclass
from typing import Self

from vantage3d.inference.store import Entry


@dataclass(frozen=True)
class EntrySnapshot(Entry):
    """Holds its files in memory, so a model that loaded once loads again whatever happens to its folder."""

    contents: dict[str, bytes]

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(entry.name, entry.version, entry.folder, entry.manifest, entry.read_all())

    def read(self, filename: str) -> bytes:
        return self.contents[filename]
