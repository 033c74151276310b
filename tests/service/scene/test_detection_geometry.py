"""Patches, proposals, boxes and tiles, without a network."""

import numpy as np
import pytest

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.upright import turn
from vantage3d.scene.detection import tiles
from vantage3d.scene.detection.boxes import upright_box
from vantage3d.scene.detection.patches import Patches
from vantage3d.scene.detection.proposals import LINKED_RANGES, Links, Proposals
from vantage3d.scene.detection.surface import COLUMNS, ROWS, Surface, least_axes


def wall_with_picture(density, *, stands_off=0.0, shade=200):
    """A wall of 3 by 2 metres, and which of its points are a picture's."""
    points = np.random.default_rng(0).random((6 * density, 3)) * (3, 0, 2)
    on_picture = (np.abs(points - (1.5, 0, 1)) < 0.3).all(axis=1)
    points[on_picture, 1] = stands_off
    colors = np.where(on_picture[:, None], shade, 200).repeat(3, axis=1).astype(np.uint8)
    return Cloud(points, colors), on_picture


def patches_of(cloud):
    surface = Surface.from_cloud(cloud)
    patches, patch_of = Patches.cutter(surface)(1)
    return patches, patch_of[surface.sample_of]


@pytest.mark.parametrize("difference", [{"stands_off": 0.04}, {"shade": 90}])
def test_a_picture_has_patches_of_its_own_by_step_or_by_colour(difference):
    cloud, on_picture = wall_with_picture(2500, **difference)
    _, patch_of = patches_of(cloud)
    taken = (np.bincount(patch_of, on_picture) > np.bincount(patch_of) / 2)[patch_of]
    assert (taken & on_picture).sum() / (taken | on_picture).sum() > 0.75


@pytest.mark.parametrize("density", [300, 1500, 30_000])
def test_patches_measure_the_same_area_at_any_density(density):
    patches, _ = patches_of(wall_with_picture(density)[0])
    assert patches.areas.sum() == pytest.approx(6, rel=0.25)
    assert 10 < len(patches) < 60


def test_normals_agree_with_lapack():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(500, 3, 3)))[0]
    matrices = (axes * rng.uniform((0, 0.5, 0.5), (0.1, 1, 1), (500, 1, 3))) @ axes.transpose(0, 2, 1)
    agreement = (least_axes(matrices[:, ROWS, COLUMNS]) * np.linalg.eigh(matrices)[1][:, :, 0]).sum(axis=1)
    assert np.abs(agreement).min() > 0.999


def test_votes_join_the_parts_of_an_object_that_do_not_touch():
    rng = np.random.default_rng(0)
    parts = [rng.random((1500, 3)) * (0.6, 0.6, 0) + (x, 0, 0.5) for x in (0, 1.5, 5)]
    patches, _ = patches_of(Cloud(np.concatenate(parts), None))
    part_of = np.digitize(patches.centers[:, 0], [1, 4])
    same = part_of[patches.neighbours[:, :LINKED_RANGES]] == part_of[:, None, None]
    votes = np.array([[0, 0, 0.4, 2.1, 0.6, 0.6]] * 2 + [[5, 0, 0.4, 5.6, 0.6, 0.6]])[part_of]
    found = Proposals.from_beliefs(patches, Links.from_affinities(patches, same * 0.99), votes, np.zeros(len(patches)))
    spans = sorted(zip(found.lows[:, 0], found.highs[:, 0], strict=True), key=sum)
    np.testing.assert_allclose(spans, [(0, 0.6), (0, 2.1), (1.5, 2.1), (5, 5.6)], atol=0.03)


@pytest.mark.parametrize("degrees", [-36, -20, 0, 15, 42])
def test_a_box_turns_with_its_object(degrees):
    points = turn(np.random.default_rng(0).uniform(-0.5, 0.5, (4000, 3)) * (2, 0.6, 0.8), np.radians(degrees)) + 3
    center, size, yaw = upright_box(points, points.min(axis=0), points.max(axis=0))
    assert np.degrees(yaw) == pytest.approx(degrees, abs=2)
    np.testing.assert_allclose(np.r_[center, size], [3, 3, 3, 2, 0.6, 0.8], atol=0.07)


def test_a_wide_sparse_floor_is_cut_into_tiles_that_each_place_is_in_once():
    points = np.random.default_rng(0).random((150_000, 3)) * (70, 45, 0)
    parts = list(tiles.tiles(points))
    assert len(parts) > 3
    assert (sum(part.holds(points) for part in parts) == 1).all()
    for part in parts:
        assert np.isin(np.flatnonzero(part.holds(points)), part.points).all()
        assert np.ptp(points[part.points, :2], axis=0).prod() < 1.1 * tiles.MOST_AREA
