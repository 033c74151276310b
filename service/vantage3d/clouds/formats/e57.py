"""E57, through libE57Format: every scan of the file, each moved by its pose."""

import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO, NoReturn
from xml.parsers import expat

import numpy as np
from pye57 import ScanHeader, libe57
from pye57.utils import convert_spherical_to_cartesian
from scipy.spatial.transform import Rotation

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import Block, gather, join_clouds
from vantage3d.clouds.limits import check_complete, check_count
from vantage3d.clouds.records import BLOCK_ROWS, bytes_left
from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_COLOR = ("colorRed", "colorGreen", "colorBlue")
_PAGE_BYTES, _PAGE_DATA_BYTES = 1024, 1020


def read(stream: BinaryIO, max_points: int) -> Cloud:
    _check_self_contained(stream)
    with _on_disk(stream) as path, closing(libe57.ImageFile(path, "r")) as image:
        nodes = image.root()["data3D"]
        scans = [ScanHeader(nodes[index]) for index in range(len(nodes))]
        check_count(sum(scan.point_count for scan in scans), max_points)
        # Scans with colour are gathered apart from those without.
        clouds = [
            gather(block for scan in group for block in _blocks(image, scan))
            for has_color in (True, False)
            if (group := [scan for scan in scans if scan.point_count and _has(scan, _COLOR) == has_color])
        ]
    if not clouds:
        raise InvalidInput("The E57 file holds no points.", code="no_points")
    return join_clouds(clouds)


def _check_self_contained(stream: BinaryIO) -> None:
    """Refuse XML that names a DTD, an entity or a schema, which the library's XML parser would fetch."""

    def refuse(*_: object) -> NoReturn:
        raise InvalidInput("The E57 file's XML refers to other documents, which are never read.", code="damaged_file")

    def check_element(_: str, attributes: dict[str, str]) -> None:
        if any(name.lower().endswith("schemalocation") for name in attributes):
            refuse()

    size = bytes_left(stream)
    declared_size, xml_at, xml_left = struct.unpack_from("<QQQ", stream.read(48), 16)
    check_complete(size, max(declared_size, xml_at + xml_left), "bytes")
    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = check_element
    stream.seek(xml_at - xml_at % _PAGE_BYTES)
    start = xml_at % _PAGE_BYTES
    if start >= _PAGE_DATA_BYTES:
        raise ValueError("its XML begins inside a checksum")
    while xml_left and (page := stream.read(_PAGE_BYTES)):
        text = page[start:_PAGE_DATA_BYTES][:xml_left]
        parser.Parse(text)
        start, xml_left = 0, xml_left - len(text)
    parser.Parse(b"", True)


@contextmanager
def _on_disk(stream: BinaryIO) -> Iterator[str]:
    """A path to the stream's bytes, since the library reads nothing else."""
    if isinstance(name := getattr(stream, "name", None), str):
        yield name
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scan.e57")
        stream.seek(0)
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        yield str(path)


def _has(scan: ScanHeader, fields: tuple[str, ...]) -> bool:
    return all(field in scan.point_fields for field in fields)


def _blocks(image: libe57.ImageFile, scan: ScanHeader) -> Iterator[Block]:
    """Read through buffers of doubles, since pye57's own hold only 8-bit colour."""
    is_cartesian = _has(scan, _CARTESIAN)
    state = ("cartesianInvalidState" if is_cartesian else "sphericalInvalidState",)
    has_color, has_state = _has(scan, _COLOR), _has(scan, state)
    fields = (_CARTESIAN if is_cartesian else _SPHERICAL) + _COLOR * has_color + state * has_state
    values = np.zeros((len(fields), BLOCK_ROWS))
    buffers = libe57.VectorSourceDestBuffer()
    for field, row in zip(fields, values, strict=True):
        buffers.append(libe57.SourceDestBuffer(image, field, row, BLOCK_ROWS, True, True))
    rotation = Rotation.from_quat(_pose_part(scan, "rotation", "wxyz", (1, 0, 0, 0)), scalar_first=True).as_matrix()
    translation = _pose_part(scan, "translation", "xyz", (0, 0, 0))
    found = 0
    with closing(scan.points.reader(buffers)) as reader:
        while found < scan.point_count and (count := reader.read()):
            found += count
            table = values[:, :count].T
            table = table[table[:, -1] == 0] if has_state else table
            points = table[:, :3] if is_cartesian else convert_spherical_to_cartesian(table[:, :3])
            yield points @ rotation.T + translation, table[:, 3:6] if has_color else None
    check_complete(found, scan.point_count)


def _pose_part(scan: ScanHeader, part: str, names: str, default: tuple[int, ...]) -> Floats:
    """A pose's numbers by name; writers differ in their order. An all-zero rotation is an unset one."""
    is_given = scan.has_pose() and scan["pose"].isDefined(part)
    numbers = [scan["pose"][part][name].value() for name in names] if is_given else []
    return np.array(numbers if any(numbers) else default, dtype=np.float64)
