"""Everything that the grounders learn from, read from a data folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from vantage3d.errors import InvalidInput
from vantage3d_training.data.tables import LabelledScan, is_set_aside, read_tables
from vantage3d_training.data.utterances import Utterance, read_cameras, read_phrases, read_referit, read_scanrefer
from vantage3d_training.synthesis.sentences import Facts


@dataclass(frozen=True)
class Corpus:
    """Rooms, and what people said of them. Only the rooms are needed: sentences are also generated."""

    rooms: dict[str, Facts]
    nr3d: list[Utterance]
    sr3d: list[Utterance]
    scanrefer: list[Utterance]

    @classmethod
    def read(cls, data: Path, *, set_aside: bool = False) -> Self:
        """The training rooms, or those of them that are set aside for tuning and calibration."""
        tables = data / "objects" / "train.jsonl"
        if not tables.is_file():
            raise InvalidInput(f"There is no {tables}: --data or VANTAGE3D_DATA must name a data folder.")
        scans = {scan_id: scan for scan_id, scan in read_tables(tables).items() if is_set_aside(scan_id) == set_aside}
        if not scans:
            raise InvalidInput(f"{tables} has too few rooms: one in 16 is set aside, and both parts need some.")
        nr3d, sr3d, scanrefer, phrases, cameras = (
            data / "language" / name
            for name in (
                *("nr3d_train.csv", "sr3d_train.csv", "scanrefer_train.json"),
                *("scanrefer_train_phrases.jsonl", "scanrefer_train_cameras.jsonl"),
            )
        )
        called = read_phrases(phrases, scans) if phrases.exists() else {}
        stood = read_cameras(cameras, scans) if cameras.exists() else {}
        return cls(
            rooms={scan_id: Facts(scan, called, stood) for scan_id, scan in scans.items()},
            nr3d=read_referit(nr3d, scans) if nr3d.exists() else [],
            sr3d=read_referit(sr3d, scans) if sr3d.exists() else [],
            scanrefer=read_scanrefer(scanrefer, scans) if scanrefer.exists() else [],
        )

    @property
    def scans(self) -> list[LabelledScan]:
        return [facts.scan for facts in self.rooms.values()]
