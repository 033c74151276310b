"""The shipped detector, on the demo room and on rooms built here."""

from dataclasses import replace

import numpy as np
import pytest

from vantage3d.clouds import read_cloud
from vantage3d.clouds.cloud import Cloud
from vantage3d.demo import DEMO_ROOM
from vantage3d.errors import ModelStoreError
from vantage3d.geometry.groups import voxel_of
from vantage3d.geometry.upright import aligned_iou, hull_sizes, turn
from vantage3d.inference.store import ModelStore
from vantage3d.scene.detection import tiles
from vantage3d.scene.detector import Detector
from vantage3d.scene.table import ObjectTable
from vantage3d_training.synthesis.rooms import furnishing
from vantage3d_training.synthesis.rooms.demo import demo_layout
from vantage3d_training.synthesis.rooms.furnishing import scan_layout
from vantage3d_training.synthesis.rooms.library import Library
from vantage3d_training.synthesis.rooms.primitives import primitive_shapes
from vantage3d_training.synthesis.rooms.procedural import Item, against_wall, shell
from vantage3d_training.synthesis.rooms.sensor import Sensor
from vantage3d_training.synthesis.sensors.phone import smoothed

OBJECTS = [slot for slot in demo_layout() if slot.label not in ("wall", "floor")]
FURNITURE = [slot for slot in OBJECTS if slot.label in ("bed", "nightstand", "desk", "chair")]


@pytest.fixture(scope="module")
def detector():
    return Detector(ModelStore.shipped().entry("detector"))


@pytest.fixture(scope="module")
def demo():
    return read_cloud(DEMO_ROOM)


@pytest.fixture(scope="module")
def found(detector, demo):
    return detector.detect(demo)


def fits(slots, table, shift=(0, 0, 0)):
    """The IoU of each slot with each box, at least 10 cm thick: the generator presses a picture to its wall."""
    centers, sizes = np.array([slot.center for slot in slots]), np.array([slot.size for slot in slots])
    return aligned_iou(centers + shift, sizes.clip(0.1), table.centers, hull_sizes(table.sizes, table.yaws).clip(0.1))


def names(table, rows):
    return [table.labels[row][0][0] for row in rows]


def test_finds_every_object_of_the_demo_room_also_on_walls_and_on_furniture(found):
    best = fits(OBJECTS, found.objects).max(axis=1)
    assert [slot.label for slot, fit in zip(OBJECTS, best, strict=True) if fit < 0.25] == []


def test_names_the_furniture_and_is_sure_of_it(found):
    ious = fits(FURNITURE, found.objects)
    assert names(found.objects, ious.argmax(axis=1)) == [slot.label for slot in FURNITURE]
    assert ious.max(axis=1).min() > 0.65
    assert found.objects.confidences[ious.argmax(axis=1)].min() > 0.7


def test_is_sure_of_nothing_that_is_not_there(found):
    assert (found.objects.confidences[fits(OBJECTS, found.objects).max(axis=0) < 0.25] < 0.5).all()


def test_guesses_share_out_no_more_than_the_confidence(found):
    assert (np.diff(found.objects.confidences - found.objects.is_reserve) <= 0).all()
    totals = np.array([sum(probability for _, probability in guesses) for guesses in found.objects.labels])
    assert (totals <= found.objects.confidences + 1e-6).all()


def test_gives_each_object_its_points_and_the_floor_to_none(found, demo):
    bed = fits(FURNITURE[:1], found.objects).argmax()
    points = demo.points[found.point_objects == bed]
    assert len(points) > 3000
    assert (np.abs(points - FURNITURE[0].center) < FURNITURE[0].size / 2 + 0.1).all(axis=1).mean() > 0.98
    assert (found.point_objects[np.abs(demo.points).max(axis=1) < 0.05] == -1).all()


def test_each_wall_is_a_thin_box_of_its_own(found):
    is_wall = np.array(names(found.structure, range(len(found.structure)))) == "wall"
    sizes = np.sort(found.structure.sizes[is_wall, :2])
    assert 4 <= len(sizes) <= 8
    assert sizes[:, 0].max() < 0.4
    assert found.structure.sizes[~is_wall, :2].prod(axis=1).max() > 18


@pytest.mark.parametrize("variant", ["no colour", "one colour", "sparse", "noisy", "no floor"])
def test_finds_the_furniture_in_a_poorer_scan(detector, demo, variant):
    sparse, raised = np.unique(voxel_of(demo.points, 0.06), return_index=True)[1], demo.points[:, 2] > 0.04
    cloud = {
        "no colour": Cloud(demo.points, None),
        "one colour": Cloud(demo.points, np.zeros_like(demo.colors)),
        "sparse": Cloud(demo.points[sparse], demo.colors[sparse]),
        "noisy": Cloud(demo.points + np.random.default_rng(0).normal(0, 0.008, demo.points.shape), demo.colors),
        "no floor": Cloud(demo.points[raised], demo.colors[raised]),
    }[variant]
    assert fits(FURNITURE, detector.detect(cloud).objects).max(axis=1).min() > 0.5


def test_parts_chairs_from_the_table_that_they_are_pushed_under(detector):
    chair = (0.58, 0.58, 0.95)
    items = [Item("table", (1.9, 1.0, 0.75), (0, 1.5, 0))]
    items += [Item("office chair", chair, (x, y, 0), turns) for x in (-0.35, 0.35) for y, turns in ((1.2, 0), (2.2, 2))]
    _, group, scan = furnished(99, items)
    assert fits(group, detector.detect(scan.cloud).objects).max(axis=1).min() > 0.45


def furnished(seed, items, *, wear=0.8):
    rng, size = np.random.default_rng(seed), np.array([4.5, 4.2, 2.6])
    group = against_wall(items, size, 0, 0)
    layout = shell(size, np.full(3, 0.8), np.full(3, 0.4)) + group
    return rng, group, scan_layout(rng, "", layout, Library(primitive_shapes(rng, 1)), sensor=Sensor(wear), mess=0)


@pytest.mark.parametrize("seed", range(100, 103))
def test_bare_and_panelled_walls_are_no_objects(detector, monkeypatch, seed):
    monkeypatch.setattr(furnishing, "_PANELLED_SHARE", 0.6)
    rng, _, scan = furnished(seed, [], wear=0.5)
    assert (detector.detect(smoothed(rng, scan.cloud)).objects.confidences < 0.3).all()


def test_names_a_person_a_rug_and_a_suitcase(detector):
    items = [
        Item("person", (0.55, 0.45, 1.75), (-1.3, 1, 0)),
        Item("rug", (1.8, 1.3, 0.03), (0.3, 1.8, 0), color=(0.6, 0.2, 0.2)),
        Item("suitcase", (0.45, 0.28, 0.7), (1.4, 0.3, 0), color=(0.2, 0.25, 0.4)),
    ]
    _, group, scan = furnished(100, items)
    found = detector.detect(scan.cloud).objects
    assert names(found, fits(group, found).argmax(axis=1)) == ["person", "rug", "suitcase"]


def test_a_bed_that_stands_askew_gets_a_turned_box(detector, demo, found):
    bed = FURNITURE[0]
    on_bed = found.point_objects == fits([bed], found.objects).argmax()
    points = demo.points.copy()
    points[on_bed] = turn(points[on_bed] - bed.center, np.radians(30)) + np.array([0, 0.2, bed.center[2]])
    table = detector.detect(Cloud(points, demo.colors)).objects
    assert np.degrees(table.yaws[table.sizes.prod(axis=1).argmax()]) == pytest.approx(30, abs=4)


def test_a_floor_of_several_rooms_has_each_object_once_though_it_is_cut_into_tiles(detector, demo, monkeypatch):
    monkeypatch.setattr(tiles, "MOST_POINTS", 2 * len(demo.points))
    shifts = [(5.15 * room, 0, 0) for room in range(3)]
    cloud = Cloud(np.concatenate([demo.points + shift for shift in shifts]), np.tile(demo.colors, (3, 1)))
    assert len(list(tiles.tiles(cloud.points))) > 1
    found = detector.detect(cloud)
    for shift in shifts:
        ious = fits(FURNITURE, found.objects, shift)
        assert ((ious > 0.5).sum(axis=1) == 1).all()
        bed = cloud.points[found.point_objects == ious[0].argmax()]
        assert np.linalg.norm(bed.mean(axis=0) - FURNITURE[0].center - shift) < 0.4


def test_names_a_callers_boxes_and_keeps_the_names_that_they_have(detector, demo):
    centers = np.array([slot.center for slot in FURNITURE] + [(0, 0, 1.5), (0, -1, 1.8)])
    sizes = np.array([slot.size for slot in FURNITURE] + [(0.2, 0.2, 0.2)] * 2)
    labels = ((),) * (len(centers) - 1) + ((("balloon", 1.0),),)
    given = ObjectTable(centers, sizes, np.zeros(len(centers)), np.full_like(centers, np.nan), labels)
    table, point_objects = detector.describe(demo, given)
    assert names(table, range(len(FURNITURE))) == [slot.label for slot in FURNITURE]
    assert table.labels[-2] and table.labels[-1] == labels[-1]
    assert np.isfinite(table.colors[: len(FURNITURE)]).all()
    assert set(point_objects) == set(range(-1, len(FURNITURE)))


def test_the_same_cloud_gives_the_same_objects_on_any_number_of_cores(detector, demo, found):
    again = Detector(detector.entry, cores=3).detect(demo)
    assert again.objects.labels == found.objects.labels
    assert (again.point_objects == found.point_objects).all()


@pytest.mark.parametrize(("count", "extent"), [(1, (1, 1, 1)), (500, (0, 0, 0)), (500, (3, 0, 0)), (30_000, (4, 4, 0))])
def test_a_point_a_line_or_a_bare_floor_does_not_break_it(detector, count, extent):
    found = detector.detect(Cloud(np.random.default_rng(0).random((count, 3)) * extent, None))
    assert len(found.point_objects) == count
    assert np.isfinite(found.objects.sizes).all()
    assert count < 1000 or (found.objects.confidences < 0.5).all()


def test_weights_for_other_features_are_refused():
    entry = ModelStore.shipped().entry("detector")
    with pytest.raises(ModelStoreError, match="version 0 of the features"):
        Detector(replace(entry, manifest=entry.manifest.model_copy(update={"features_version": 0})))
