"""One coloured cloud, saved in every format and spelling. Where a format has a library, that library writes it."""

import io
from functools import partial

import laspy
import numpy as np
import pye57
import pypcd4
import trimesh
from scipy.spatial.transform import Rotation

from vantage3d.clouds import write_ply


def _rows(cloud):
    return np.column_stack([cloud.points, cloud.colors])


def text(path, cloud, *, head="", row="%.4f %.4f %.4f %d %d %d\n", edit=lambda line: line):
    """`head` may hold `{count}`."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(head.format(count=len(cloud.points)))
        table = _rows(cloud)
        for start in range(0, len(table), 10_000):
            block = table[start : start + 10_000]
            file.write(edit((row * len(block)) % tuple(block.ravel().tolist())))


def ply_header(encoding, count, fields):
    properties = "".join(f"property {kind} {name}\n" for kind, names in fields for name in names.split())
    return f"ply\nformat {encoding} 1.0\nelement vertex {count}\n{properties}end_header\n"


def _float_ply(path, cloud, *, order, top):
    encoding = "binary_big_endian" if order == ">" else "binary_little_endian"
    header = ply_header(encoding, len(cloud.points), [("float", "x y z red green blue")])
    table = np.column_stack([cloud.points, cloud.colors / 255 * top])
    path.write_bytes(header.encode() + table.astype(order + "f4").tobytes() + b"\n")


def _splats(path, cloud):
    names = "x y z nx ny nz f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3"
    table = np.zeros((len(cloud.points), 17), "<f4")
    table[:, :3], table[:, 6:9], table[:, 9] = cloud.points, (cloud.colors / 255 - 0.5) * 2 * np.sqrt(np.pi), 3
    path.write_bytes(ply_header("binary_little_endian", len(table), [("float", names)]).encode() + table.tobytes())


def _pcd(path, cloud, *, encoding):
    table = np.column_stack([cloud.points, pypcd4.PointCloud.encode_rgb(cloud.colors)]).astype(np.float32)
    pypcd4.PointCloud.from_xyzrgb_points(table).save(path, pypcd4.Encoding(encoding))


def _pcd_header(fields, size, kind, count, points, encoding, height=1):
    return (
        f"# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\nFIELDS {fields}\nSIZE {size}\nTYPE {kind}\n"
        f"COUNT {count}\nWIDTH {points // height}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {points}\n"
        f"DATA {encoding}\n"
    )


def _text_pcd(path, cloud):
    packed = cloud.colors.astype(np.uint32) @ (1 << 16, 1 << 8, 1) + (255 << 24)
    header = _pcd_header("x y z rgb", "4 4 4 4", "F F F U", "1 1 1 1", len(packed), "ascii")
    np.savetxt(path, np.column_stack([cloud.points, packed]), "%.4f %.4f %.4f %d", header=header[:-1], comments="")


def _ros_pcd(path, cloud):
    """Organised, with a second row of missed pixels, and padded."""
    count = len(cloud.points)
    rows = np.zeros(2 * count, [("xyz", "<f4", 3), ("gap", "u1", 4), ("bgr", "u1", 3), ("rest", "u1", 13)])
    rows["xyz"][:count], rows["xyz"][count:], rows["bgr"][:count] = cloud.points, np.nan, cloud.colors[:, ::-1]
    header = _pcd_header("x y z _ rgb _", "4 4 4 1 4 1", "F F F U F U", "1 1 1 4 1 12", 2 * count, "binary", height=2)
    path.write_bytes(header.encode() + rows.tobytes())


def las(path, cloud, *, point_format=7, gain=257):
    header = laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = np.full(3, 1e-4), np.floor(cloud.points[0])
    data = laspy.LasData(header)
    data.x, data.y, data.z = cloud.points.T
    data.red, data.green, data.blue = cloud.colors.T.astype(np.uint16) * gain
    data.write(path, laz_backend=laspy.LazBackend.Lazrs)


def _e57(path, cloud):
    """Two scans, each in the frame of its own station."""
    with pye57.E57(str(path), "w") as file:
        for station, rows in enumerate(np.array_split(np.arange(len(cloud.points)), 2)):
            turn, place = Rotation.from_euler("zx", (40 + 90 * station, 5), degrees=True), cloud.points[rows[0]]
            local = turn.inv().apply(cloud.points[rows] - place)
            fields = ("cartesianX", "cartesianY", "cartesianZ", "colorRed", "colorGreen", "colorBlue")
            columns = map(np.ascontiguousarray, (*local.T, *cloud.colors[rows].T))
            pose = {"rotation": turn.as_quat(scalar_first=True), "translation": place}
            file.write_scan_raw(dict(zip(fields, columns, strict=True)), **pose)


def _glb(path, cloud):
    """Points under a node that turns, moves and scales them."""
    pose = trimesh.transformations.compose_matrix(scale=[2] * 3, angles=(1, 0.3, 0), translate=cloud.points[0])
    scene = trimesh.Scene()
    local = trimesh.transform_points(cloud.points, np.linalg.inv(pose))
    scene.add_geometry(trimesh.PointCloud(local, cloud.colors), transform=pose)
    path.write_bytes(scene.export(file_type="glb"))


def _npy(path, cloud, *, shape=lambda rows: rows):
    buffer = io.BytesIO()
    np.save(buffer, shape(_rows(cloud)))
    path.write_bytes(buffer.getvalue())


_PLY_TEXT = ply_header("ascii", "{count}", [("float", "x y z"), ("uchar", "red green blue")])
_COMMAS = "%.4f,%.4f,%.4f,%d,%d,%d"

WRITERS = {
    "binary.ply": lambda path, cloud: path.write_bytes(write_ply(cloud)),
    "text.ply": partial(text, head=_PLY_TEXT),
    "windows.PLY": partial(text, head=_PLY_TEXT.replace("\n", "\r\n"), row="%.4f %.4f %.4f %d %d %d \r\n"),
    "big-endian.ply": partial(_float_ply, order=">", top=1),
    "float-255.ply": partial(_float_ply, order="<", top=255),
    "splats.ply": _splats,
    "text.pcd": _text_pcd,
    "binary.pcd": partial(_pcd, encoding="binary"),
    "compressed.pcd": partial(_pcd, encoding="binary_compressed"),
    "ros.pcd": _ros_pcd,
    "8-bit.las": partial(las, point_format=2, gain=1),
    "8-bit.laz": partial(las, point_format=3, gain=1),
    "16-bit.laz": las,
    "stations.e57": _e57,
    "points.glb": _glb,
    "points.obj": partial(text, head="# Vertices: {count}\n", row="v %.4f %.4f %.4f %d %d %d\n"),
    "rows.npy": _npy,
    "transposed.npy": partial(_npy, shape=lambda rows: rows.T.astype(">f4")),
    "plain.xyz": text,
    "normals.xyz": partial(text, row="%.4f %.4f %.4f 0.0 -0.6 0.8 %d %d %d\n"),
    "alpha.xyz": partial(text, row="%.4f %.4f %.4f %d %d %d 255\n"),
    "intensity.pts": partial(text, head="{count}\r\n", row="%.4f %.4f %.4f 120 %d %d %d\r\n"),
    "excel.CSV": partial(text, head="\ufeffX,Y,Z,Red,Green,Blue\r\n", row=_COMMAS + "\r\n"),
    "spaced.csv": partial(text, row=_COMMAS.replace(",", ", ") + "\n\n"),
    "german.csv": partial(
        text,
        head="Raum 1\nx [m];y [m];z [m];r;g;b\n",
        row=_COMMAS.replace(",", ";") + "\n",
        edit=lambda line: line.replace(".", ","),
    ),
    "cloudcompare.txt": partial(text, head="//X\tY\tZ\tR\tG\tB\n{count}\n", row=_COMMAS.replace(",", "\t") + "\n"),
}
"""By file name, a function of a path and a cloud."""
