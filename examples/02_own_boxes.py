"""Ask about your own detector's boxes. No points are needed, and ids and boxes come back as they went in.

    python examples/02_own_boxes.py

These are written as ARKit writes them: y up, in metres, with quaternions as x, y, z, w.
"""

from vantage3d import Grounder

QUARTER_TURN = [0, 0.7071, 0, 0.7071]

boxes = [
    {"id": "sofa-1", "label": "sofa", "center": [0, 0.4, -2], "size": [2.1, 0.8, 0.9], "score": 0.97},
    {"id": "table-1", "label": "coffee_table", "center": [0, 0.22, -0.8], "size": [1.1, 0.44, 0.6], "score": 0.9},
    {"id": "lamp-1", "label": "lamp", "center": [1.4, 0.8, -2.1], "size": [0.35, 1.6, 0.35], "score": 0.88},
    {"id": "lamp-2", "label": "lamp", "center": [-2.2, 0.8, 1.9], "size": [0.35, 1.6, 0.35], "score": 0.91},
    {"id": "desk-1", "label": "desk", "center": [-2.1, 0.38, 0.8], "size": [1.4, 0.76, 0.7], "xyzw": QUARTER_TURN},
]

with Grounder() as grounder:
    scene = grounder.add_scene(boxes, up="y")
    for sentence in ("the lamp next to the sofa", "the lamp closest to the desk", "the bathtub"):
        answer = grounder.ground(scene, sentence)
        print(f"{sentence}: {answer.object_id if answer.found else 'not found'}")
