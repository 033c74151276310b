import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.support.rooms import FURNITURE
from vantage3d.errors import InvalidInput
from vantage3d.geometry.boxes import Box
from vantage3d.geometry.frames import AXES, FrameOptions
from vantage3d.geometry.upright import turn
from vantage3d.scene.upright import upright_boxes
from vantage3d_training.data.tables import read_tables

LABELS, CENTERS, SIZES = (np.array([row[part] for row in FURNITURE]) for part in range(3))


def frame_of(centers, sizes, labels=LABELS, yaw_deg=0.0, **options):
    boxes = [Box.from_yaw_deg(*box, yaw_deg, AXES["z"]) for box in zip(centers, sizes, strict=True)]
    return upright_boxes(boxes, list(labels), FrameOptions(**options))


def test_moved_boxes_come_out_in_the_same_places(motion):
    moved = [motion.box(*box, Rotation.identity(), at) for at, box in enumerate(zip(CENTERS, SIZES, strict=True))]
    boxes = [Box.from_xyzw(center, size, rotation.as_quat()) for center, size, rotation in moved]
    frame = upright_boxes(boxes, list(LABELS), FrameOptions(**motion.options))
    np.testing.assert_allclose(
        frame.boxes_to_room(boxes)[0], frame_of(CENTERS, SIZES).points_to_room(CENTERS), atol=1e-6
    )


def test_the_floor_is_estimated_wherever_the_origin_is():
    assert frame_of(CENTERS - (0, 0, 1.4), SIZES).origin[2] == pytest.approx(-1.4)


@pytest.mark.parametrize("scale", [1000, 100, 1 / 0.0254, 1 / 0.3048, 0.001])
def test_boxes_in_another_unit_ask_for_units(scale):
    with pytest.raises(InvalidInput, match="Give `units`"):
        frame_of(CENTERS * scale, SIZES * scale)
    assert frame_of(CENTERS * scale, SIZES * scale, units=1 / scale).metres_per_unit == 1 / scale


@pytest.mark.parametrize(("order", "up"), [([1, 2, 0], "y"), ([2, 0, 1], "x")])
def test_boxes_that_stand_along_another_axis_ask_for_up(order, up):
    with pytest.raises(InvalidInput, match=f"up={up}. Give `up`"):
        frame_of(CENTERS[:, order], SIZES[:, order])
    assert frame_of(CENTERS[:, order], SIZES[:, order], up=up).up == AXES[up]


def test_a_sketch_of_unit_cubes_and_a_few_tilted_boxes_pass():
    assert frame_of(CENTERS * (1, 1, 0), np.ones_like(SIZES)).up == AXES["z"]
    boxes = [Box.from_yaw_deg((x, 0, 0.5), (1, 1, 1), 30 * (x > 2), AXES["x"]) for x in range(5)]
    assert upright_boxes(boxes, [None] * 5, FrameOptions()).up == AXES["z"]


def test_no_real_table_and_no_handful_of_its_objects_is_refused(data):
    rng = np.random.default_rng(0)
    for scan in read_tables(data / "objects/train.jsonl").values():
        handful = rng.permutation(len(scan.names))[: rng.integers(1, 10)]
        for rows in (np.arange(len(scan.names)), handful):
            yaw, names = rng.uniform(0, 360), (scan.names, scan.predicted_names, [None] * len(scan.names))
            centers = turn(scan.table.centers[rows], np.radians(yaw)) + rng.uniform(-100, 100, 3)
            labels = np.array(names[rng.integers(3)], dtype=object)[rows]
            assert frame_of(centers, scan.table.sizes[rows], labels, yaw).up == AXES["z"]
