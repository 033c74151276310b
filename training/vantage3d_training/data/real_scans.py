"""The real scans that the detector learns from: a data folder's own, and those of its `other_sensors` folder."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.axes import wall_heading
from vantage3d.geometry.upright import turn
from vantage3d.scene.detection.surface import Surface
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.data.folders import is_for_tuning, training_scans
from vantage3d_training.data.scans import Row, Scan
from vantage3d_training.data.tables import room_of

OTHER_SENSORS = "other_sensors"
FOLDS = 2
_S3DIS_STRUCTURE = {"beam": "ceiling", "column": "wall"}
_S3DIS_VAGUE = frozenset({"table", "bookshelf"})
"""They take in desks and cabinets."""
_WIDEST_CHAIR = 0.95


@dataclass(frozen=True)
class ScanFile:
    """A file with its true objects."""

    path: Path
    rows: list[Row]

    @property
    def is_room(self) -> bool:
        """Otherwise it is loose pieces of furniture."""
        return any(row["label"] in STRUCTURE for row in self.rows)

    @property
    def is_partly_labelled(self) -> bool:
        """S3DIS labels a dozen kinds, so a point of no object is on some other."""
        return self.path.stem.startswith("s3dis_")

    def is_held_out(self, fold: int) -> bool:
        """Fold 0 holds out the tuning rooms alone. Each other adds its share of the rest, to compare designs on."""
        name = self.path.stem
        return is_for_tuning(name) or fold == FOLDS - zlib.crc32(room_of(name).encode()) % FOLDS

    def says_what_it_is(self, label: str) -> bool:
        return not (self.is_partly_labelled and label in _S3DIS_VAGUE)

    def read(self) -> Scan:
        """The scan as the pipeline hands it to the detector: level, with its walls along the axes."""
        scan = Scan.read(self.path, self.rows)
        if self.path.parents[2].name != OTHER_SENSORS:
            return scan.levelled()
        rows, point_rows = scan.rows, scan.point_rows
        if self.is_partly_labelled:  # its instances are connected components, so chairs that touch are one
            joined = [
                at for at, row in enumerate(rows) if row["label"] == "chair" and max(row["size"][:2]) > _WIDEST_CHAIR
            ]
            point_rows = np.where(np.isin(point_rows, joined), -1, point_rows)
            rows = [row | {"label": _S3DIS_STRUCTURE.get(row["label"], row["label"])} for row in rows]
        x, y, z = Surface.from_cloud(scan.cloud).normals.T
        points = turn(scan.cloud.points, -wall_heading(np.arctan2(y, x), (np.abs(z) < 0.2).astype(float)))
        return Scan.from_points(scan.scan_id, Cloud(points, scan.cloud.colors), point_rows, rows).levelled()


def real_scans(data: Path) -> list[ScanFile]:
    """Every training scan that has both points and a table."""
    folders = [data, *([data / OTHER_SENSORS] if (data / OTHER_SENSORS).is_dir() else [])]
    return [ScanFile(*scan) for folder in folders for scan in training_scans(folder)]
