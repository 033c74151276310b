"""Pictures, meshes and the report show the answer where it is, in any frame."""

import base64
import io
import re
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

from vantage3d import Grounder
from vantage3d.clouds import read_cloud
from vantage3d.demo import DEMO_ROOM
from vantage3d.pictures.drawing import Sketch, draw_answers, draw_views
from vantage3d.pictures.files import save_overlay
from vantage3d.pictures.style import ANSWER, BACKGROUND, ROLES, SPEAKER, TEXT, TRUTH, font
from vantage3d_training.data.tables import LabelledScan
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.evaluation.report import Trial, write_report

CENTERS = {"bed": (-1.2, 2, 0.3), "desk": (1.3, 2, 0.4), "door": (0, 3.5, 1)}
SIZES = {"bed": (1.4, 2, 0.6), "desk": (1.2, 0.6, 0.8), "door": (0.9, 0, 2)}
FRAMES = {
    "plain": ([0, 1, 2], 1, (0, 0, 0), {}),
    "unity survey": ([0, 2, 1], 1000, (4.5e8, 2e5, 5.4e9), {"up": "y", "units": "mm", "handedness": "left"}),
}


@pytest.fixture(scope="module")
def grounder():
    with Grounder(device="cpu") as shared:
        yield shared


def asked(grounder, frame, utterance):
    """A speaker at the origin who faces +y, and so has the bed on the left."""
    order, scale, shift, options = FRAMES[frame]

    def written(vector, shift=0):
        return (np.array(vector, dtype=float)[order] * scale + shift).tolist()

    objects = [{"label": name, "center": written(CENTERS[name], shift), "size": written(SIZES[name])} for name in SIZES]
    info = grounder.add_scene(objects, **options)
    pose = {"position": written((0, -1, 1.6), shift), "direction": written((0, 1, 0))}
    answer = grounder.ground(info, utterance, viewpoint=pose).model_copy(update={"found": True})
    return grounder.scenes.get(info.scene_id).scene, answer


def spot(image, color):
    """The mean column and row of a colour, as shares of the side."""
    rows, columns = (np.asarray(image) == color).all(axis=2).nonzero()
    assert len(rows) > 20
    return np.array([columns.mean(), rows.mean()]) / image.width


@pytest.mark.parametrize("frame", FRAMES)
def test_what_is_on_the_speakers_left_is_drawn_on_the_left_and_the_plan_is_not_mirrored(grounder, frame):
    scene, answer = asked(grounder, frame, "the bed")
    plan, view = draw_views(Sketch.from_scene(scene), answer, 300, truth=1)
    assert spot(view, ANSWER)[0] < 0.45 < 0.55 < spot(view, TRUTH)[0]
    (bed_x, bed_y), (desk_x, desk_y) = (spot(plan, color) - spot(plan, SPEAKER) for color in (ANSWER, TRUTH))
    assert bed_x * desk_y - bed_y * desk_x > 0  # clockwise, since rows count down


def test_the_plan_shows_the_floor_and_not_the_ceiling_with_or_without_colour(grounder):
    answer = grounder.ground(DEMO_ROOM, "the bed")
    sketch = Sketch.from_scene(grounder.scenes.get(answer.scene_id).scene)
    kept, points = sketch.points, sketch.points.cloud.points
    ceiling = points[points[:, 2] < 0.05] + np.float32([0, 0, 2.45])
    colors = np.vstack([kept.cloud.colors, np.tile(np.uint8([0, 0, 255]), (len(ceiling), 1))])
    for paint in (colors, None):
        cloud = replace(kept.cloud, points=np.vstack([points, ceiling]), colors=paint)
        roofed = replace(kept, cloud=cloud, rows=np.append(kept.rows, [-1] * len(ceiling)))
        plan, view = map(np.asarray, draw_views(replace(sketch, points=roofed), answer, 300))
        assert (plan != BACKGROUND).any(axis=2).mean() > 0.5 and (view != BACKGROUND).any(axis=2).mean() > 0.8
        assert not (plan[..., 2].astype(int) - plan[..., 1] > 100).any()
        assert len(np.unique(plan[100:200, 100:200, 0])) > 30


@pytest.mark.parametrize("suffix", [".ply", ".glb"])
@pytest.mark.parametrize("utterance", ["the bed", "the door"])
def test_an_export_lies_on_the_box_and_the_speaker_at_survey_coordinates(grounder, tmp_path, suffix, utterance):
    _, answer = asked(grounder, "unity survey", utterance)
    save_overlay(path := tmp_path / f"answer{suffix}", [answer])
    mesh = trimesh.load_scene(path, process=False).to_mesh()
    box = mesh.vertices[(mesh.visual.vertex_colors[:, :3] == ANSWER).all(axis=1)]
    corners = np.array(answer.box.corners)
    assert np.abs([box.min(axis=0) - corners.min(axis=0), box.max(axis=0) - corners.max(axis=0)]).max() < 13
    assert np.linalg.norm(mesh.vertices - answer.viewpoint.position, axis=1).min() < 1
    assert len(read_cloud(path).points) > 100


def test_the_report_counts_each_split_and_draws_the_surest_mistakes_first(grounder, tmp_path):
    scene, answer = asked(grounder, "plain", "the bed")
    table = replace(scene.table, centers=np.array(list(CENTERS.values())), sizes=np.array(list(SIZES.values())))
    scan = LabelledScan("room", (0, 1, 2), tuple(SIZES), table, (None,) * 3, np.zeros(3))
    rows = [("the bed", 0, 0.95), ("the left desk", 1, 0.35), ("the <script>door", 2, 0.85), ("the left bed", 0, 0.91)]
    trials = [
        Trial(Utterance(scan, text, target), answer.model_copy(update={"confidence": confidence}), target == 0)
        for text, target, confidence in rows
    ]
    write_report(path := tmp_path / "new" / "report.html", "nr3d", {"accuracy": 50.0}, trials)
    page = path.read_text()
    assert "<td>dependent</td><td>2</td><td>50.0</td><td>63.0</td>" in page
    assert "<td>bed</td><td>2</td><td>100.0</td><td>93.0</td>" in page
    assert "2 answers: 93% claimed, 100% right" in page and page.count("<circle") == 3
    assert re.findall("<q>(.*?)</q>", page) == ["the &lt;script&gt;door", "the left desk"]
    pictures = [Image.open(io.BytesIO(base64.b64decode(text))) for text in re.findall('base64,(.*?)"', page)]
    assert len(pictures) == 4 and spot(pictures[3], ANSWER)[0] < spot(pictures[3], TRUTH)[0]


def test_accented_greek_and_cyrillic_letters_each_have_their_own_shape():
    shapes = {bytes(font(14).getmask(letter)) for letter in "\xe9\xdf\u03bb\u0436\u0444\ue000"}
    assert len(shapes) == 6


def test_a_picture_shows_each_role_and_on_request_every_object(grounder, scan):
    scene = grounder.add_scene(scan)
    stored = grounder.scenes.get(scene.scene_id).scene
    answers = [grounder.ground(scene, text) for text in ("take the lamp by the window over to the desk", "the bed")]

    def pixels(answer, color, **options):
        sheet = np.array(draw_answers(stored, [answer], **options), dtype=int)
        is_that = np.abs(sheet - color).max(axis=2) <= 12
        return is_that[:60].sum(), is_that[90:].sum()

    for role in "landmark", "destination":
        assert min(pixels(answers[0], ROLES[role])) > 100 > max(pixels(answers[1], ROLES[role]))
    assert pixels(answers[1], TEXT, names_all=True)[1] > pixels(answers[1], TEXT)[1] + 500
