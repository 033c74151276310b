import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from vantage3d.errors import InvalidInput
from vantage3d.geometry.boxes import Box, box_corners, stack_boxes
from vantage3d.geometry.frames import AXES, Frame, FrameOptions


def frame_of(motion):
    axes = tuple(map(tuple, motion.axes.T.tolist()))
    return Frame(axes, tuple(motion.shift.tolist()), motion.metres_per_unit)


def test_the_bits_of_a_corners_index_choose_its_sides():
    corners = box_corners([Box((1, 1, 1), (2, 4, 6))])[0]
    assert corners[[0, 1, 2, 4, 7]].tolist() == [[0, -1, -2], [2, -1, -2], [0, 3, -2], [0, -1, 4], [2, 3, 4]]


@pytest.mark.parametrize(("up", "start", "end"), [("z", 0, 1), ("y", 2, 0), ("x", 1, 2), ("-z", 1, 0)])
def test_yaw_turns_each_axis_toward_the_next(up, start, end):
    _, _, (rotation,) = stack_boxes([Box.from_yaw_deg((0, 0, 0), (1, 2, 3), 90, AXES[up])])
    np.testing.assert_allclose(rotation[:, start], np.eye(3)[end], atol=1e-12)


def test_every_spelling_of_a_rotation_gives_the_same_box():
    for rotation in Rotation.concatenate([Rotation.random(20, rng=0), Rotation.create_group("O")]):
        place = (1, 2, 3), (1, 2, 0)
        for box in (
            Box.from_xyzw(*place, rotation.as_quat()),
            Box.from_wxyz(*place, -3 * rotation.as_quat(scalar_first=True)),
            *Box.from_matrices(*np.array(place)[:, None], rotation.as_matrix()[None]),
        ):
            np.testing.assert_allclose(stack_boxes([box])[2][0], rotation.as_matrix(), atol=1e-12)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Box((0, 0, np.nan), (1, 1, 1)),
        lambda: Box((0, 0, 0), (1, -1, 1)),
        lambda: Box((0, 0, 0), (1, 1, 1), (0, 0, 0, 0)),
        lambda: FrameOptions(up=(0, 0, 0)),
        lambda: FrameOptions(up="north"),
        lambda: FrameOptions(units=0),
        lambda: FrameOptions(units=np.nan),
        lambda: FrameOptions(handedness="auto"),
        lambda: Frame().pose_to_room((0, 0, 0), (0, 0.001, -1)),
    ],
)
def test_what_has_no_geometric_meaning_is_refused(make):
    with pytest.raises(InvalidInput):
        make()


def test_a_stored_frame_maps_points_both_ways(motion):
    frame = Frame.from_dict(json.loads(json.dumps(asdict(frame_of(motion)))))
    points = np.random.default_rng(0).normal(size=(10, 3))
    np.testing.assert_allclose(frame.points_to_room(motion.points(points)), points, atol=1e-8)
    np.testing.assert_allclose(frame.points_to_caller(points), motion.points(points), rtol=1e-12)


def test_in_unity_the_left_of_someone_who_faces_z_is_minus_x():
    frame = Frame.from_directions(up=AXES["y"], x=AXES["x"], metres_per_unit=1, handedness="left")
    heading = frame.pose_to_room((0, 0, 0), AXES["z"]).heading
    np.testing.assert_allclose(frame.headings_to_caller(heading + np.pi / 2), AXES["-x"], atol=1e-12)


@pytest.mark.parametrize("size", [(2.0, 1.0, 0.5), (0.0, 0.9, 2.0), (2.0, 3.0, 0.0)])
def test_all_24_spellings_of_a_box_come_in_alike_and_go_back_to_its_corners(motion, size):
    moved = [motion.box((1, 2, 3), size, Rotation.from_euler("z", 0.4), spelling) for spelling in range(24)]
    boxes = [Box.from_xyzw(center, lengths, rotation.as_quat()) for center, lengths, rotation in moved]
    centers, sizes, yaws = frame_of(motion).boxes_to_room(boxes)
    np.testing.assert_allclose(np.column_stack([centers, sizes, yaws]), [(1, 2, 3, *size, 0.4)] * 24, atol=1e-7)
    gaps = cdist(box_corners(frame_of(motion).boxes_to_caller(centers, sizes, yaws))[0], box_corners(boxes)[0])
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) * motion.metres_per_unit < 1e-7


def test_a_leaning_board_becomes_the_upright_box_that_holds_it():
    board = Box.from_xyzw((0, 0, 1), (1, 0, 2), Rotation.from_euler("xz", (30, 20), degrees=True).as_quat())
    _, sizes, yaws = Frame().boxes_to_room([board])
    np.testing.assert_allclose([*sizes[0], yaws[0]], (1, 1, np.sqrt(3), np.radians(20)))


@pytest.mark.parametrize("handedness", ["right", "left"])
@pytest.mark.parametrize("x", ["x", "-x", "z", "-z"])
def test_with_y_up_a_detected_box_is_unrotated_and_its_second_length_is_its_height(x, handedness):
    frame = Frame.from_directions(up=AXES["y"], x=AXES[x], metres_per_unit=0.01, handedness=handedness)
    (box,) = frame.boxes_to_caller(np.zeros((1, 3)), np.array([[1, 2, 3]]), np.zeros(1))
    assert (box.size, box.wxyz) == ((100, 300, 200) if "x" in x else (200, 300, 100), (1, 0, 0, 0))
