import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from tests.support.rooms import SIZE, room_cloud, room_mesh
from vantage3d.clouds import Cloud, read_cloud
from vantage3d.errors import InvalidInput
from vantage3d.geometry.frames import METRES_PER_UNIT, FrameOptions
from vantage3d.scene.upright import upright_cloud

ROOM = room_cloud(12_000)
TILT = Rotation.from_euler("zx", (25, 160), degrees=True)


def upright(points, colors=None, **options):
    found = upright_cloud(Cloud(points, colors), FrameOptions(**options))
    return found.frame, found.cloud


def assert_stands(cloud, size=SIZE):
    """The room's walls are along the axes, around the origin, and its floor is at zero."""
    np.testing.assert_allclose(np.sort(np.ptp(cloud.points[:, :2], axis=0)), np.sort(size[:2]), atol=0.15)
    np.testing.assert_allclose(np.quantile(cloud.points[:, 2], [0.002, 0.999]), (0, size[2]), atol=0.06)


@pytest.fixture(scope="module")
def level():
    return upright(ROOM.points, ROOM.colors)


def test_a_level_and_aligned_room_keeps_its_axes_exactly(level):
    frame, cloud = level
    assert (frame.up, frame.metres_per_unit) == ((0, 0, 1), 1)
    assert set(np.abs(frame.axes).ravel()) == {0, 1}
    assert_stands(cloud)
    gaps, nearest = KDTree(ROOM.points).query(frame.points_to_caller(cloud.points))
    is_alone_in_its_cell = gaps < 1e-5
    assert is_alone_in_its_cell.mean() > 0.9
    assert gaps.max() < 0.015
    np.testing.assert_array_equal(cloud.colors[is_alone_in_its_cell], ROOM.colors[nearest][is_alone_in_its_cell])


@pytest.mark.parametrize("told", [False, True])
def test_a_room_in_any_pose_unit_and_handedness_comes_out_as_the_same_cloud(level, motion, told):
    options = motion.options if told else {"handedness": motion.options["handedness"]}
    frame, cloud = upright(motion.points(ROOM.points), **options)
    assert frame.metres_per_unit == motion.metres_per_unit
    np.testing.assert_allclose(frame.axes, motion.directions(level[0].axes), atol=0.003)
    assert np.quantile(KDTree(level[1].points).query(cloud.points)[0], 0.95) < 0.01


@pytest.mark.parametrize("shell", [{"floor": False}, {"ceiling": True}, {"floor": False, "ceiling": True}])
def test_up_is_found_with_or_without_a_floor_or_a_ceiling(shell):
    frame, cloud = upright(TILT.apply(room_cloud(12_000, **shell).points))
    np.testing.assert_allclose(frame.up, TILT.apply((0, 0, 1)), atol=0.01)
    assert_stands(cloud)


def test_dark_walls_over_a_white_floor_do_not_turn_the_room_over():
    cloud = room_cloud(12_000, ceiling=True)
    colors = np.repeat(255 - 95 * cloud.points[:, 2:].clip(0, 2.6), 3, axis=1).astype(np.uint8)
    frame, _ = upright(TILT.apply(cloud.points), colors)
    np.testing.assert_allclose(frame.up, TILT.apply((0, 0, 1)), atol=0.01)


def test_strays_a_sky_a_far_clump_and_missed_pixels_are_dropped():
    rng = np.random.default_rng(0)
    sky = rng.normal(size=(3000, 3))
    sky *= 60 / np.linalg.norm(sky, axis=1, keepdims=True)
    strays = [sky, rng.uniform(-8, 12, (300, 3)), rng.normal(200, 0.1, (500, 3)), np.full((20_000, 3), -30.0)]
    frame, cloud = upright(TILT.apply(np.vstack([ROOM.points, *strays, [[1e12, 0, 0]]])))
    np.testing.assert_allclose(frame.up, TILT.apply((0, 0, 1)), atol=0.01)
    assert len(cloud.points) > 0.95 * len(ROOM.points)
    assert np.abs(cloud.points).max() < 3


def test_a_tripod_scanners_crowd_of_near_points_does_not_cost_the_far_walls():
    points = room_cloud(400_000, ceiling=True).points
    ranges = np.linalg.norm(points - (0.9, 0.9, 1.2), axis=1)
    frame, cloud = upright(TILT.apply(points[np.random.default_rng(1).random(len(points)) < (0.8 / ranges) ** 3]))
    np.testing.assert_allclose(frame.up, TILT.apply((0, 0, 1)), atol=0.01)
    assert_stands(cloud)


def test_rooms_apart_from_each_other_are_all_kept():
    shifts = [(9 * (at % 5), 8 * (at // 5), 0) for at in range(10)]
    frame, cloud = upright(np.vstack([ROOM.points + shift for shift in shifts]))
    assert (frame.up, frame.metres_per_unit) == ((0, 0, 1), 1)
    assert len(cloud.points) > 0.95 * 10 * len(ROOM.points)


def test_a_dense_scan_is_thinned_to_one_point_in_a_cell():
    _, cloud = upright(room_cloud(900_000, noise=0).points)
    on_floor = cloud.points[cloud.points[:, 2] < 0.005]
    assert len(on_floor) == pytest.approx(SIZE[0] * SIZE[1] / 0.02**2, rel=0.06)


@pytest.mark.parametrize("scale", [0.02, 0.15, 0.55, 1.7, 9, 20_000])
def test_a_scan_with_no_true_scale_is_sized_by_its_furniture(scale):
    frame, _ = upright(ROOM.points * scale)
    assert frame.up == (0, 0, 1)
    assert frame.metres_per_unit * scale == pytest.approx(1, abs=0.12)
    assert_stands(upright(ROOM.points * scale, units=1 / scale)[1])


@pytest.mark.parametrize("unit", METRES_PER_UNIT)
def test_a_scan_in_a_real_unit_keeps_exactly_that_unit(unit):
    assert upright(ROOM.points / METRES_PER_UNIT[unit])[0].metres_per_unit == METRES_PER_UNIT[unit]


def test_a_rack_with_no_true_scale_asks_for_units():
    points = np.random.default_rng(0).uniform(0, 1, (12_000, 3))
    points[:9000, 2] = np.round(points[:9000, 2] * 7) / 7
    points[9000:, 0] = np.round(points[9000:, 0])
    with pytest.raises(InvalidInput, match="Give `units`"):
        upright(points * (0.1, 0.04, 0.13), up="z")


def test_the_order_of_the_points_changes_nothing():
    dense = room_cloud(300_000)
    points, colors = TILT.apply(dense.points).astype(np.float32), dense.colors
    points, colors = np.vstack([points, points[:5000]]), np.vstack([colors, 255 - colors[:5000]])  # seams
    order = np.random.default_rng(0).permutation(len(points))
    (frame, cloud), (its_frame, its_cloud) = upright(points, colors), upright(points[order], colors[order])
    assert frame == its_frame
    np.testing.assert_array_equal(cloud.points, its_cloud.points)
    np.testing.assert_array_equal(cloud.colors, its_cloud.colors)


def test_the_order_of_a_meshs_vertices_and_faces_changes_nothing():
    mesh, rng = room_mesh(), np.random.default_rng(0)
    order = rng.permutation(len(mesh.vertices))
    shuffled = trimesh.Trimesh(mesh.vertices[order], rng.permutation(order.argsort()[mesh.faces]), process=False)
    one, other = (upright(read_cloud(each.export(file_type="ply")).points)[1] for each in (mesh, shuffled))
    np.testing.assert_array_equal(one.points, other.points)


def test_rounding_leaves_nearly_every_point_in_its_cell():
    points = TILT.apply(room_cloud(100_000).points)
    cloud, rounded = upright(points)[1], upright(points.round(4))[1]
    assert (KDTree(cloud.points).query(rounded.points)[0] < 2e-4).mean() > 0.97


@pytest.mark.parametrize("ceiling", [False, True])
@pytest.mark.parametrize("floors", [(0,), (0, 3), (0, 2.8, 5.9, 8.7)])
def test_each_storey_of_a_building_has_its_floor(floors, ceiling):
    room = room_cloud(20_000, ceiling=ceiling).points
    # A closed tower that is twice as high as it is wide looks like a flat on its side, so it has to be told.
    options = FrameOptions(tuple(TILT.apply((0, 0, 1))), "m") if ceiling and len(floors) > 2 else FrameOptions()
    found = upright_cloud(Cloud(TILT.apply(np.vstack([np.add(room, (0, 0, z)) for z in floors]))), options)
    assert found.frame.metres_per_unit == 1
    np.testing.assert_allclose(found.floors, floors, atol=0.05)


def test_a_low_ceiling_beside_a_high_one_is_no_floor():
    room = room_cloud(20_000, ceiling=True).points
    hall = np.where(room[:, 2:] > 1.9, room * (1, 1, 4) - (0, 0, 5.7), room) + SIZE * (1, 0, 0)
    assert upright_cloud(Cloud(np.vstack([room, hall])), FrameOptions()).floors == [0]


@pytest.mark.parametrize("squares", [1, 40])
def test_a_modelled_room_on_a_vast_ground_plane_is_the_room(squares):
    ground = trimesh.Trimesh(130 * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]), [(0, 1, 2), (0, 2, 3)])
    ground = ground.subdivide_to_size(370 / squares)
    ground.visual.vertex_colors = (90, 90, 90)
    frame, cloud = upright(read_cloud((room_mesh(floor=False) + ground).export(file_type="ply")).points)
    assert (frame.up, frame.metres_per_unit) == ((0, 0, 1), 1)
    assert np.ptp(cloud.points, axis=0).max() < 1.3 * SIZE[0]
    assert (cloud.points[:, 2] < 0.01).sum() > 0.8 * SIZE[0] * SIZE[1] / 0.02**2


def test_a_room_surveyed_with_the_yard_round_it_is_the_room():
    yard = np.random.default_rng(0).uniform((-20, -20, 0), (20, 20, 0.01), (400_000, 3))
    frame, cloud = upright(np.vstack([room_cloud(25_000).points, yard]))
    assert (frame.up, frame.metres_per_unit) == ((0, 0, 1), 1)
    assert np.ptp(cloud.points, axis=0).max() < 1.3 * SIZE[0]


def test_an_empty_cube_asks_for_up():
    points = np.random.default_rng(0).uniform(-1, 1, (6000, 3))
    points = Rotation.align_vectors((1, 1, 1), (0, 0, 1))[0].apply(
        1.3 * points / np.abs(points).max(axis=1, keepdims=True)
    )
    with pytest.raises(InvalidInput, match="Give `up`"):
        upright(points)


@pytest.mark.parametrize("options", [{}, {"up": "z", "units": "m"}])
@pytest.mark.parametrize(
    "shape",
    [
        lambda points: points,
        lambda points: 2 * points / np.linalg.norm(points, axis=1, keepdims=True),
        lambda points: points * (3, 3, 0),
        lambda points: points * (3, 3, 0.003),
        lambda points: points * (3, 0, 0),
        lambda points: points * 0,
        lambda points: points * 1e-200,
        lambda points: points[:50],
    ],
)
def test_a_cloud_that_is_no_room_is_told_so(shape, options):
    with pytest.raises(InvalidInput, match="does not look like a room"):
        upright(shape(np.random.default_rng(0).uniform(-1.5, 1.5, (3000, 3))), **options)


def test_units_that_make_the_room_absurd_are_refused():
    with pytest.raises(InvalidInput, match="`units`"):
        upright(ROOM.points * 1000, units="m")


@pytest.mark.parametrize("name", ["scene0448_01", "scene0113_00", "scene0003_00"])
def test_a_real_bathroom_lounge_and_kitchen_stand_up_from_any_side(data, name):
    points = read_cloud(data / f"scans/train/{name}.ply").points
    frame, _ = upright(TILT.apply(points) * 1000)
    assert frame.metres_per_unit == 0.001
    assert frame.up @ TILT.apply((0, 0, 1)) > np.cos(np.radians(3))


def test_a_glb_says_that_y_is_up_which_settles_a_doubt_but_does_not_overrule_the_room(tmp_path):
    def through_glb(points):
        path = tmp_path / "room.glb"
        path.write_bytes(trimesh.PointCloud(points).export(file_type="glb"))
        return upright_cloud(read_cloud(path), FrameOptions()).frame.up

    grid = np.mgrid[-25:26, -25:26, -25:26].reshape(3, -1).T
    assert through_glb(grid[np.abs(grid).max(axis=1) == 25] * 0.05) == (0, 1, 0)
    assert through_glb(ROOM.points) == (0, 0, 1)
