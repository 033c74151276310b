"""PLY: text or binary, points, a mesh or Gaussian splats.

Read with numpy, since trimesh refuses mixed polygons and a trailing newline, and misreads float colours.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from vantage3d.clouds import records
from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import Block, Numbers, color_columns, gather, position_columns, split_table
from vantage3d.clouds.limits import check_complete, check_count
from vantage3d.clouds.mesh import Mesh, fan, fan_mixed
from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Ints

_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_CODES = {
    name: code
    for code, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "e": "half float16",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}
_CORNER_LISTS = ("vertex_indices", "vertex_index")
_SPLAT_FIELDS = ("f_dc_0", "f_dc_1", "f_dc_2", "opacity")
_FIRST_HARMONIC = 0.28209479177387814
_FAINTEST_SPLAT = -2.2
"""The logit of an opacity of a tenth. Fainter splats are haze, not surface."""
_LONGEST_LIST = 1 << 24

_Record = list[tuple[Any, ...]]
"""The values of each property."""


@dataclass(frozen=True)
class _Property:
    name: str
    code: str
    """The type's letter in both `struct` and numpy."""
    length_code: str | None = None
    """For a list, the type of its length."""


@dataclass(frozen=True)
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)

    @property
    def corner_list(self) -> int | None:
        """Which property lists a face's corners."""
        lists = (at for at, part in enumerate(self.properties) if part.length_code and part.name in _CORNER_LISTS)
        return next(lists, None) if self.name == "face" else None


def read(stream: BinaryIO, max_points: int) -> Cloud | list[Mesh]:
    order, elements = _parse_header(records.read_header(stream, "end_header"))
    vertex = next((element for element in elements if element.name == "vertex"), None)
    if vertex is None:
        raise InvalidInput("The PLY file has no `vertex` element.", code="no_points")
    check_count(vertex.count, max_points)
    for element in elements:
        check_count(element.count // 2, max_points, f"pairs of `{element.name}` records")
    columns, is_splat = _vertex_columns(vertex)
    is_mesh = any(element.count and element.corner_list is not None for element in elements)
    lines = iter(()) if order else records.as_text(stream)

    blocks: list[Block] = []
    triangles: list[Ints] = []
    for element in elements:
        if element is not vertex:
            triangles += _binary_faces(stream, element, order) if order else _text_faces(lines, element)
        elif order:
            blocks += _binary_vertices(stream, vertex, order, columns)
        else:
            blocks += _text_vertices(lines, vertex, columns)
    if is_splat:
        return gather(_splat_block(points, fields) for points, fields in blocks if fields is not None)
    if not is_mesh:  # Each block is let go once it is copied.
        return gather(blocks.pop(0) for _ in range(len(blocks)))
    return [Mesh.from_tables([xyz for xyz, _ in blocks], [rgb for _, rgb in blocks if rgb is not None], triangles)]


def _parse_header(lines: list[list[str]]) -> tuple[str, list[_Element]]:
    """The byte order, which is empty for text, and the elements."""
    order = None
    elements: list[_Element] = []
    for words in lines:
        match words:
            case ["format", name, *_] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, count] if count.isdecimal():
                elements.append(_Element(name, int(count)))
            case ["property", "list", length, kind, name] if elements and length in _CODES and kind in _CODES:
                elements[-1].properties.append(_Property(name, _CODES[kind], _CODES[length]))
            case ["property", kind, name, *_] if elements and kind in _CODES:
                elements[-1].properties.append(_Property(name, _CODES[kind]))
            case ["format" | "element" | "property", *_]:
                raise ValueError(f"its header has the line {' '.join(words)[:80]!r}")
    if order is None:
        raise ValueError("its header has no `format` line")
    return order, elements


def _vertex_columns(vertex: _Element) -> tuple[list[int], bool]:
    """The properties to read, the position first, and whether the rest are a splat's."""
    names = []
    for part in vertex.properties:
        if part.length_code:
            break
        names.append(part.name)
    position = position_columns(names)
    if position is None:
        hint = " Export splats as an uncompressed PLY." if "packed_position" in names else ""
        raise InvalidInput(f"The PLY file's vertices lack an x, y or z property.{hint}", code="no_points")
    if all(name in names for name in _SPLAT_FIELDS):
        return position + [names.index(name) for name in _SPLAT_FIELDS], True
    return position + (color_columns(names) or []), False


def _splat_block(points: Numbers, fields: Numbers) -> Block:
    solid = fields[:, 3] > _FAINTEST_SPLAT
    return points[solid], (0.5 + _FIRST_HARMONIC * fields[solid, :3]).clip(0, 1)


def _binary_vertices(stream: BinaryIO, vertex: _Element, order: str, columns: list[int]) -> Iterator[Block]:
    for rows in _binary_blocks(stream, vertex, order):
        if isinstance(rows, list):
            yield split_table(np.array([[row[column][0] for column in columns] for row in rows], dtype=np.float64))
        else:
            rest = records.stack_fields(rows, columns[3:]) if columns[3:] else None
            yield records.stack_fields(rows, columns[:3]), rest


def _text_vertices(lines: Iterator[str], vertex: _Element, columns: list[int]) -> Iterator[Block]:
    for rows in records.text_records(lines, vertex.count):
        points, rest = split_table(records.parse_columns(rows, columns))
        yield points.copy(), None if rest is None else rest.astype(np.float32)


def _binary_faces(stream: BinaryIO, element: _Element, order: str) -> Iterator[Ints]:
    """Read past an element, and give its triangles if it is the faces."""
    at = element.corner_list
    for rows in _binary_blocks(stream, element, order):
        if at is None:
            continue
        if isinstance(rows, list):
            yield fan_mixed([row[at] for row in rows])
        else:
            yield fan(rows[f"f{at}"]["items"].astype(np.int32))


def _text_faces(lines: Iterator[str], element: _Element) -> Iterator[Ints]:
    at = element.corner_list
    for rows in records.text_records(lines, element.count, f"`{element.name}` records"):
        if at is not None:
            yield fan_mixed([_text_list(row.split(), element.properties[:at]) for row in rows])


def _text_list(words: list[str], before: list[_Property]) -> list[int]:
    """The whole numbers of the list that follows the given properties."""
    at = 0
    for part in before:
        at += 1 + (int(words[at]) if part.length_code else 0)
    items = words[at + 1 : at + 1 + int(words[at])]
    check_complete(len(items), int(words[at]), "corners for a face")
    return list(map(int, items))


def _binary_blocks(stream: BinaryIO, element: _Element, order: str) -> Iterator[Numbers | list[_Record]]:
    """Blocks of an element's records: a structured array where all have one layout, and a list where they differ."""
    parts = element.properties
    lists = [at for at, part in enumerate(parts) if part.length_code]
    if not lists:
        dtype = np.dtype([("", order + part.code) for part in parts])
        yield from records.binary_records(stream, dtype, element.count, f"`{element.name}` records")
        return
    for done in range(0, element.count, records.BLOCK_ROWS):
        count, start = min(records.BLOCK_ROWS, element.count - done), stream.tell()
        first = _binary_record(stream, element, order, done)
        dtype = np.dtype([("", _field(part, order, len(items))) for part, items in zip(parts, first, strict=True)])
        stream.seek(start)
        if count * dtype.itemsize <= records.bytes_left(stream):
            rows = np.frombuffer(stream.read(count * dtype.itemsize), dtype)
            if all((rows[f"f{at}"]["length"] == len(first[at])).all() for at in lists):
                yield rows
                continue
        stream.seek(start)
        yield [_binary_record(stream, element, order, number) for number in range(done, done + count)]


def _field(part: _Property, order: str, length: int) -> np.dtype[Any]:
    if part.length_code is None:
        return np.dtype(order + part.code)
    return np.dtype([("length", order + part.length_code), ("items", order + part.code, (length,))])


def _binary_record(stream: BinaryIO, element: _Element, order: str, number: int) -> _Record:
    def take(count: int, code: str) -> tuple[Any, ...]:
        if not 0 <= count <= _LONGEST_LIST:
            raise ValueError(f"`{element.name}` record {number} has a list of {count} items")
        layout = f"{order}{count}{code}"
        data = stream.read(struct.calcsize(layout))
        if len(data) < struct.calcsize(layout):
            check_complete(number, element.count, f"`{element.name}` records")
        return struct.unpack(layout, data)

    return [take(take(1, part.length_code)[0] if part.length_code else 1, part.code) for part in element.properties]
