"""The readers on other projects' test files."""

import json

import numpy as np
import pytest

from vantage3d.clouds import Cloud, read_cloud
from vantage3d.clouds.reading import read_contents
from vantage3d.errors import InvalidInput, UnknownFormat


def test_every_file_gives_its_expected_count_and_bounds(data):
    expected = json.loads((data / "formats/expected.json").read_text())
    assert expected
    for name, graph in expected.items():
        path = data / "formats" / name
        if graph["points"] is None:
            with pytest.raises(InvalidInput, match="x, y or z"):
                read_cloud(path)
            continue
        _, contents = read_contents(path)
        assert isinstance(contents, list) == graph.get("mesh", False), name
        vertices = contents.points if isinstance(contents, Cloud) else np.concatenate([m.vertices for m in contents])
        assert len(vertices) == graph["points"], name
        points = read_cloud(path).points
        bounds = [points.min(axis=0), points.max(axis=0)]
        np.testing.assert_allclose(bounds, [graph["min"], graph["max"]], rtol=0, atol=2e-6, err_msg=name)


@pytest.mark.parametrize("name", ["PDAL/no-color.ptx", "PDAL/1.2-with-color.ptx", "pyntcloud/diamond_color.off"])
@pytest.mark.parametrize("filename", [None, "upload", "scan.txt"])
def test_ptx_and_off_are_refused_under_any_name(data, name, filename):
    with pytest.raises(UnknownFormat, match="PLY, PCD, LAS"):
        read_cloud(data / "formats" / name, filename=filename)


@pytest.mark.parametrize(
    ("name", "first_color"),
    [
        ("PDAL/autzen.pts", (52, 70, 64)),
        ("Open3D/point_cloud_sample1.pts", (66, 50, 83)),
        ("trimesh/points_cloudcompare.xyz", (117, 73, 49)),
        ("assimp/float-color.ply", (0, 0, 255)),
        ("pyntcloud/diamond_color.obj", (255, 0, 0)),
        ("laspy/simple.laz", (68, 77, 88)),
        ("pyntcloud/diamond.xyz", None),
        ("PDAL/site_56_8.pts", None),
    ],
)
def test_colour_is_told_from_intensity_alpha_and_normals(data, name, first_color):
    colors = read_cloud(data / "formats" / name).colors
    assert (colors if colors is None else tuple(colors[0])) == first_color
