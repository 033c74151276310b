import io
import json
import struct
import sys

import laspy
import numpy as np
import pytest
import trimesh
from PIL import Image
from pye57 import E57, libe57

from tests.support.files import WRITERS, las, ply_header
from tests.support.mutation import mutate
from tests.support.rooms import SIZE, room_cloud, room_mesh
from vantage3d.clouds import Cloud, cloud_from_rows, read_cloud, surfaces
from vantage3d.errors import InvalidInput, TooLarge, UnknownFormat

CLOUD = room_cloud(400)
UNCOUNTED = {"plain.xyz", "normals.xyz", "alpha.xyz", "excel.CSV", "spaced.csv", "german.csv"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    for name, write in WRITERS.items():
        write(folder / name, CLOUD)
    return folder


@pytest.fixture(autouse=True)
def few_surface_points(monkeypatch):
    monkeypatch.setattr(surfaces, "SURFACE_POINTS", 20_000)


def read_text(text, name="scan.txt"):
    return read_cloud(text.encode(), filename=name)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_cloud_from_a_path_or_nameless_bytes(files, name):
    for source in (files / name, (files / name).read_bytes()):
        cloud = read_cloud(source)
        np.testing.assert_allclose(cloud.points, CLOUD.points, atol=1e-4)
        np.testing.assert_array_equal(cloud.colors, CLOUD.colors)


@pytest.mark.parametrize("name", ["binary.ply", "text.ply", "text.pcd", "16-bit.laz", "stations.e57", "plain.xyz"])
def test_survey_coordinates_keep_their_millimetres(tmp_path, name):
    far = Cloud(CLOUD.points + np.array([500_000, 5_400_000, 300]), CLOUD.colors)
    WRITERS[name](tmp_path / name, far)
    np.testing.assert_allclose(read_cloud(tmp_path / name).points, far.points, rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", sorted(set(WRITERS) - UNCOUNTED))
def test_a_file_with_fewer_records_than_it_declares_is_refused(files, name):
    data = (files / name).read_bytes()
    cut = data[: len(data) * 3 // 4]
    with pytest.raises(InvalidInput, match="cut short"):
        read_cloud(cut[: cut.rindex(b"\n") + 1] if data.isascii() else cut, filename=name)


@pytest.mark.parametrize("name", WRITERS)
def test_too_many_points_are_refused_by_the_name_of_the_setting(files, name):
    with pytest.raises(TooLarge, match="VANTAGE3D_MAX_POINTS"):
        read_cloud(files / name, max_points=399)


def test_the_header_alone_refuses_a_huge_file():
    with pytest.raises(TooLarge):
        read_cloud(ply_header("binary_little_endian", 10**12, [("float", "x y z")]).encode())


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith(".laz")])
def test_a_mutated_file_gives_finite_points_or_a_refusal(files, name):
    """lazrs can abort the process, so mutated LAZ files are tried only against the server, in the benchmark."""
    rng, data = np.random.default_rng(0), (files / name).read_bytes()
    for _ in range(15):
        try:
            cloud = read_cloud(mutate(rng, data), filename=name)
        except InvalidInput:
            continue
        assert np.isfinite(cloud.points).all()
        assert cloud.colors is None or cloud.colors.shape == cloud.points.shape


@pytest.mark.parametrize(
    ("data", "name"),
    [(b"solid cube\n", "a.stl"), (b"PK\x03\x04\0\0", "a.ply"), (b"Dear Sir\n", "a.txt"), (b"\xff\xd8\xff\0", None)],
)
def test_an_unknown_format_lists_the_known_ones(data, name):
    with pytest.raises(UnknownFormat, match="PLY, PCD, LAS, LAZ, E57, GLB, OBJ, NPY"):
        read_cloud(data, filename=name)


@pytest.mark.parametrize(
    ("file_type", "options"),
    [("ply", {}), ("ply", {"encoding": "ascii"}), ("obj", {}), ("glb", {}), ("glb", {"extension_draco": True})],
)
def test_a_coarse_mesh_is_covered_evenly_in_its_colours(file_type, options):
    data = room_mesh().export(file_type=file_type, **options)
    cloud = read_cloud(data.encode() if isinstance(data, str) else data, filename=f"room.{file_type}")
    np.testing.assert_allclose([cloud.points.min(axis=0), cloud.points.max(axis=0)], [np.zeros(3), SIZE], atol=2e-3)
    on_floor = np.mean(cloud.points[:, 2] < 2e-3)
    assert on_floor == pytest.approx(SIZE[0] * SIZE[1] / room_mesh().area, abs=0.02)
    on_bed = np.linalg.norm(cloud.points - (1.05, 3.1, 0.56), axis=1) < 0.2
    assert np.unique(cloud.colors[on_bed], axis=0).tolist() == [[60, 80, 160]]


@pytest.mark.parametrize("encoding", ["ascii", "binary_big_endian"])
def test_a_ply_may_mix_triangles_and_quads(encoding):
    corners, faces = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (3, 0, 0)], [(1, 4, 2), (0, 1, 2, 3)]
    header = ply_header(encoding, 5, [("float", "x y z")]).replace(
        "end_header", "element face 2\nproperty uchar flags\nproperty list uchar int vertex_indices\nend_header"
    )
    if encoding == "ascii":
        body = "".join(" ".join(map(str, row)) + "\n" for row in corners + [(7, len(f), *f) for f in faces]).encode()
    else:
        body = np.array(corners, ">f4").tobytes() + b"".join(struct.pack(f">BB{len(f)}i", 7, len(f), *f) for f in faces)
    assert np.mean(read_cloud(header.encode() + body).points[:, 0] < 1) == pytest.approx(0.5, abs=0.01)


def test_an_obj_may_count_its_vertices_backward_and_may_not_name_missing_ones():
    square = "mtllib other.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
    cloud = read_text(square + "f -4/1/1 -3/2/1 -2/3/1 -1/4/1\nv 0 0 0\n", "a.obj")
    np.testing.assert_allclose(cloud.points.mean(axis=0), (0.5, 0.5, 0), atol=0.01)
    assert cloud.colors is None
    with pytest.raises(InvalidInput, match="names a vertex"):
        read_text(square + "f 1 2 5\n", "a.obj")


def textured_square():
    """Red in its upper half and blue in its lower."""
    image = Image.fromarray(np.array([[[255, 0, 0]], [[0, 0, 255]]], np.uint8))
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
    visual = trimesh.visual.TextureVisuals(uv=corners[:, :2], image=image)
    return trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)], visual=visual).export(file_type="glb")


def with_document(glb, edit):
    (size,) = struct.unpack_from("<I", glb, 12)
    document = json.loads(glb[20 : 20 + size])
    edit(document)
    text, rest = json.dumps(document).encode(), glb[20 + size :]
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(rest), len(text), b"JSON") + text + rest


def test_a_texture_colours_the_surface_the_right_way_up():
    cloud = read_cloud(textured_square())
    np.testing.assert_array_equal(cloud.colors[:, 0] == 255, cloud.points[:, 1] > 0.5)


def test_a_glb_never_opens_the_files_that_it_names(tmp_path):
    Image.new("RGB", (2, 2), "lime").save(tmp_path / "paint.png")
    outside = {"uri": "paint.png"}
    (tmp_path / "a.glb").write_bytes(with_document(textured_square(), lambda doc: doc.update(images=[outside])))
    assert read_cloud(tmp_path / "a.glb").colors is None
    (tmp_path / "b.glb").write_bytes(with_document(textured_square(), lambda doc: doc["buffers"][0].update(outside)))
    with pytest.raises(InvalidInput, match="another file"):
        read_cloud(tmp_path / "b.glb")


@pytest.mark.parametrize(
    "xml",
    [
        '<!DOCTYPE e57Root SYSTEM "{}"><e57Root/>',
        '<e57Root xmlns:s="http://www.w3.org/2001/XMLSchema-instance" s:noNamespaceSchemaLocation="{}"/>',
    ],
)
def test_an_e57_never_opens_the_documents_that_its_xml_names(tmp_path, xml):
    text = xml.format(tmp_path / "other.xml").encode()
    with pytest.raises(InvalidInput, match="other documents"):
        read_cloud((b"ASTM-E57" + struct.pack("<IIQQQQ", 1, 0, 1024, 48, len(text), 1024) + text).ljust(1024))


def test_an_e57_of_ranges_and_angles_loses_its_invalid_points(tmp_path):
    columns = {
        "sphericalRange": [2.0, 3, 9],
        "sphericalAzimuth": [np.pi / 2, 0, 0],
        "sphericalElevation": [0, np.pi / 2, 0],
        "sphericalInvalidState": [0.0, 0, 2],
    }
    with E57(str(tmp_path / "a.e57"), "w") as file:
        image, arrays = file.image_file, {name: np.array(values) for name, values in columns.items()}
        prototype, scan = libe57.StructureNode(image), libe57.StructureNode(image)
        for name in columns:
            prototype.set(name, libe57.FloatNode(image, 0.0))
        points = libe57.CompressedVectorNode(image, prototype, libe57.VectorNode(image, True))
        scan.set("points", points)
        file.data3d.append(scan)
        buffers = libe57.VectorSourceDestBuffer()
        for name, array in arrays.items():
            buffers.append(libe57.SourceDestBuffer(image, name, array, 3, True, True))
        writer = points.writer(buffers)
        writer.write(3)
        writer.close()
    np.testing.assert_allclose(read_cloud(tmp_path / "a.e57").points, [(0, 2, 0), (0, 0, 3)], atol=1e-6)


def test_an_npy_is_never_unpickled():
    buffer = io.BytesIO()
    np.save(buffer, np.array([[{}, {}, {}]]), allow_pickle=True)
    with pytest.raises(InvalidInput, match="not rows"):
        read_cloud(buffer.getvalue())


@pytest.mark.parametrize(
    "text",
    [
        "1.5 2 3\r4 5 6.25\r",
        "1,5\t2\t3\n4\t5\t6,25\n",
        "1,5 2 3\n4 5 6,25\n",
        '"1,5","2","3"\n"4","5","6,25"\n',
        "# scanned today\n  1.5   2  3\n\n# second pass\n4 5 6.25",
        "name,z,y,x\nfirst point,3,2,1.5\n,,,\nname,z,y,x\nsecond,6.25,5,4\n",
        ",x,y,z\n0,1.5,2,3\n1,4,5,6.25\n2,nan,nan,nan\n3,,,\n",
        "x y z\nm m m\n1.5 2 3\n4 5 6.25\n",
        "1\n1.5 2 3 -200\n1\n4 5 6.25 -180\n",
        "1.5;2;3;\n4;5;6.25;\n",
        "Scan 12 2024\n#### 1 of 2\n#NOTE! second floor\n1.5 2 3\n#7 8 9\n4 5 6.25\n",
    ],
)
def test_text_is_read_as_people_write_it(text):
    cloud = read_text(text)
    assert cloud.points.tolist() == [[1.5, 2, 3], [4, 5, 6.25]]
    assert cloud.colors is None


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("x,y,z\n1,2,3\n\n4,five,6\n", 4),
        ("1 2 3\n4 5\n", 2),
        ("1;2,5;3\n1.234,5;2;3\n", 2),
        ("x,y,z\n1,2,3 m\n4,5,6\n", 2),
        ("x,y,z\n1,2,3\n1,5,2,5,3,5\n", 3),
        ("1.2.3 4 5\n1 2 3\n", 1),
        ("l.5,2,3\n4,5,6\n", 1),
        ("#N/A,2,3\n4,5,6\n", 1),
        ("x,y,z\n1,2,3\n#DIV/0!,5,6\n", 3),
        ("1;2;3\n#WERT!;#WERT!;#WERT!\n", 2),
        ("1\t2\t3\n######\t5\t6\n", 2),
    ],
)
def test_a_bad_line_is_named(text, line):
    with pytest.raises(InvalidInput, match=f"Line {line} "):
        read_text(text)


def test_colours_of_rows_are_bytes_or_fractions_and_none_is_unknown():
    assert cloud_from_rows([[0, 0, 0, 1, 0.5, 0]]).colors.tolist() == [[255, 128, 0]]
    assert cloud_from_rows([[0, 0, 0, 1, 2, 0], [np.nan, 0, 0, 9, 9, 9]]).colors.tolist() == [[1, 2, 0]]
    assert cloud_from_rows([[0, 0, 0]]).colors is None


@pytest.mark.parametrize("rows", [[], [[1, 2]], [[1, 2, 3], [1]], [["a"] * 3], [[0, 0, 0, 300, 0, 0]], [[np.inf] * 3]])
def test_rows_that_are_no_points_are_refused(rows):
    with pytest.raises(InvalidInput):
        cloud_from_rows(rows)


@pytest.mark.parametrize("point_format", [2, 7])
def test_withheld_points_are_as_good_as_deleted(tmp_path, point_format):
    las(tmp_path / "a.las", CLOUD, point_format=point_format)
    data = laspy.read(tmp_path / "a.las")
    data.withheld = np.arange(len(data)) % 2
    data.write(tmp_path / "a.las")
    cloud = read_cloud(tmp_path / "a.las")
    np.testing.assert_allclose(cloud.points, CLOUD.points[::2], atol=1e-3)
    np.testing.assert_array_equal(cloud.colors, CLOUD.colors[::2])


def test_a_pcd_field_may_have_no_values_and_a_bad_header_is_named_plainly():
    header = "VERSION 0.7\nFIELDS x _ y z\nSIZE 4 1 4 4\nTYPE F U F F\nCOUNT 1 0 1 1\nWIDTH 1\nPOINTS 1\nDATA binary\n"
    assert read_cloud(header.encode() + np.float32([1, 2, 3]).tobytes()).points.tolist() == [[1, 2, 3]]
    with pytest.raises(InvalidInput, match=r"its header's TYPE line is not valid$"):
        read_cloud(header.replace("F U F F", "F U Q F").encode() + bytes(12))


def test_an_obj_line_may_go_on_and_a_vertex_of_no_face_is_no_point():
    text = "# C:\\scans\\\r\nv 0 0 0\r\nv 1 0 \\\r\n0\r\nv 1 1 0\r\nv 0 1 0\r\nv 9 9 9\r\nf 1 \\\r\n2 3 \\ \r\n4\r\n"
    points = read_text(text, "a.obj").points
    assert points.max(axis=0).tolist() == [1, 1, 0]
    assert (points[:, 1] > points[:, 0]).mean() == pytest.approx(0.5, abs=0.05)
    assert read_text(text + "p 5\n", "a.obj").points.max() == 9


def test_where_pye57_has_no_wheel_an_e57_is_refused_with_the_reason(files, monkeypatch):
    monkeypatch.delitem(sys.modules, "vantage3d.clouds.formats.e57", raising=False)
    monkeypatch.setitem(sys.modules, "pye57", None)
    with pytest.raises(UnknownFormat, match="needs the pye57 package"):
        read_cloud(files / "stations.e57")
