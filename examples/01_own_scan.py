"""Ask about a scan of your own, and draw the answers.

    python examples/01_own_scan.py [SCAN [SENTENCE ...]]

With no arguments it takes the demo room. It writes answers.png, and answers.glb to open over the scan.
"""

import sys
from pathlib import Path

from vantage3d import Grounder
from vantage3d.demo import DEMO_ROOM
from vantage3d.pictures.files import save_image, save_overlay

scan = sys.argv[1] if len(sys.argv) > 1 else DEMO_ROOM
sentences = sys.argv[2:] or ["the bed", "the chair closest to the desk"]

with Grounder() as grounder:
    # Slow, and done once. Up and units are found from the scan; if they come out wrong, pass up="y" or units="mm".
    scene = grounder.add_scene(scan)
    print(f"up is {scene.frame.up}, and a unit is {scene.frame.metres_per_unit} m")
    print("objects:", ", ".join(one.label for one in scene.objects))

    answers = [grounder.ground(scene, sentence) for sentence in sentences]
    for sentence, answer in zip(sentences, answers, strict=True):
        center = [round(part, 2) for part in answer.box.center]
        print(f"{sentence}: {f'{answer.label} at {center}, {answer.confidence:.0%}' if answer.found else 'not found'}")

    save_image(Path("answers.png"), grounder.scenes.get(scene.scene_id).scene, answers)
    save_overlay(Path("answers.glb"), answers)
