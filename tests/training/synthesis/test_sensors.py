"""The simulated sensors, and what is added to layouts."""

import numpy as np
import pytest

from vantage3d_training.data.real_scans import FOLDS, ScanFile
from vantage3d_training.data.scans import bounds
from vantage3d_training.synthesis.rooms.additions import with_additions
from vantage3d_training.synthesis.rooms.furnishing import scan_layout
from vantage3d_training.synthesis.rooms.library import Library
from vantage3d_training.synthesis.rooms.primitives import primitive_shapes
from vantage3d_training.synthesis.rooms.procedural import Item, against_wall, procedural_layout, shell
from vantage3d_training.synthesis.rooms.sensor import Sensor
from vantage3d_training.synthesis.sensors.rescanning import SensorAugmentation, rescanned

AS_IT_IS = SensorAugmentation(
    any_angle=0, stretch=0, lean=0, lumpy=0, holed=0, coarse=0, sparse=0, no_floor=0, noisy=0, no_color=0
)
SIZE = np.array([4.5, 4.2, 2.4])


@pytest.fixture(scope="module")
def room():
    rng = np.random.default_rng(0)
    items = [Item("couch", (2, 0.9, 0.85)), Item("table", (1.2, 0.8, 0.75), (0, 1.8, 0))]
    items.append(Item("picture", (0.8, 0.03, 0.6), (0, 0, 1.3)))
    layout = shell(SIZE, np.full(3, 0.8), np.full(3, 0.4)) + against_wall(items, SIZE, 0, 0)
    return scan_layout(rng, "room", layout, Library(primitive_shapes(rng, 1)), sensor=Sensor(1), mess=0)


def seen(room, sensor):
    return rescanned(room, sensor, AS_IT_IS, np.random.default_rng(0))


def test_a_headset_closes_the_room_loses_colour_and_flat_things_and_keeps_true_boxes(room):
    scan = seen(room, "headset")
    assert scan.cloud.colors is None
    assert {row["label"] for row in scan.rows} == {"couch", "table", "wall", "floor", "ceiling"}
    assert np.ptp(scan.cloud.points[scan.labelled("ceiling"), :2], axis=0).prod() > 0.8 * SIZE[:2].prod()
    (table,) = (row for row in scan.rows if row["label"] == "table")
    np.testing.assert_allclose(table["size"], (1.2, 0.8, 0.75), atol=0.1)
    (low,), (high,) = bounds([table])
    own = scan.cloud.points[scan.labelled("table")]
    assert ((own > low - 0.15) & (own < high + 0.15)).all(axis=1).mean() > 0.95


def test_a_phone_smooths_surfaces_and_moves_nothing_far(room):
    def roughness(scan):
        floor = scan.cloud.points[scan.labelled("floor")]
        cells = np.unique(np.floor(floor[:, :2] / 0.06), axis=0, return_inverse=True)[1]
        return np.std(floor[:, 2] - (np.bincount(cells, floor[:, 2]) / np.bincount(cells))[cells])

    noise = np.random.default_rng(1).normal(0, 0.005, room.cloud.points.shape)
    noisy = type(room)(room.scan_id, type(room.cloud)(room.cloud.points + noise), room.rows, room.point_rows)
    plain, smooth = seen(noisy, "same"), seen(noisy, "phone")
    assert roughness(smooth) < 0.6 * roughness(plain)
    assert np.linalg.norm(smooth.cloud.points - plain.cloud.points, axis=1).max() < 0.1


def test_a_depth_frame_is_a_part_of_the_room_whose_boxes_are_of_what_shows(room):
    scan = seen(room, "frame")
    assert 1500 < len(scan.cloud.points) < 0.5 * len(room.cloud.points)
    for row, (low, high) in enumerate(zip(*bounds(scan.rows), strict=True)):
        own = scan.cloud.points[scan.point_rows == row]
        np.testing.assert_allclose([own.min(axis=0), own.max(axis=0)], [low, high], atol=0.002)


def test_additions_come_after_a_layouts_own_objects_and_stand_clear_of_them():
    added = set()
    for seed in range(150):
        rng = np.random.default_rng(seed)
        layout = procedural_layout(rng)
        slots = with_additions(rng, layout)
        assert all(one is other for one, other in zip(layout, slots, strict=False))
        added |= {slot.label for slot in slots[len(layout) :]}
        for new in (slot for slot in slots[len(layout) :] if slot.label in ("suitcase", "plant", "lamp")):
            inside = [old for old in layout if ((new.center > old.low) & (new.center < old.high)).all()]
            assert inside == []
    assert added == {"wall", "rug", "suitcase", "plant", "lamp", "tv", "person"}


def test_each_real_room_is_held_out_in_one_fold_with_all_its_scans(tmp_path):
    for room in range(20, 60):
        scans = [ScanFile(tmp_path / f"scene{room:04d}_{scan:02d}.ply", []) for scan in range(2)]
        one, other = ([scan.is_held_out(fold) for fold in range(FOLDS + 1)] for scan in scans)
        assert one == other
        assert one in ([True, True, True], [False, True, False], [False, False, True])
