"""A robot that knows its pose: "left" is then its own left, and changes as it drives round. It also asks back.

    python examples/03_robot_pose.py

The map is in ROS's frame, which is the default: z up, in metres.
"""

import math

from vantage3d import Grounder

CAMERA_HEIGHT = 1.2

landmarks = [
    {"id": "table", "label": "table", "center": [3, 0, 0.37], "size": [0.8, 1.2, 0.74]},
    {"id": "north chair", "label": "chair", "center": [3, 1.1, 0.45], "size": [0.5, 0.5, 0.9]},
    {"id": "south chair", "label": "chair", "center": [3, -1.1, 0.45], "size": [0.5, 0.5, 0.9]},
    {"id": "window", "label": "window", "center": [3, 2.2, 1.5], "size": [1.2, 0.1, 1.1]},
    {"id": "door", "label": "door", "center": [3, -2.4, 1], "size": [0.9, 0.1, 2]},
]

with Grounder() as grounder:
    for x, y, yaw in ((0, 0, 0), (6, 0, math.pi)):
        pose = {"position": [x, y, CAMERA_HEIGHT], "direction": [math.cos(yaw), math.sin(yaw), 0]}
        answer = grounder.ground(landmarks, "Go to the chair on the left.", viewpoint=pose)
        if answer.status == "found":
            print(f"from ({x}, {y}): drive to the {answer.object_id} at {answer.box.center[:2]}")
        else:
            print(f"from ({x}, {y}): {answer.message}")

    # Where it cannot tell, it asks back. Each rival's description is an utterance that finds that rival.
    answer = grounder.ground(landmarks, "Could you go and wait by the chair?")
    print(f"{answer.status}: {answer.message}")
    chosen = answer.matches[-1]  # as the person would choose
    answer = grounder.ground(landmarks, chosen.description)
    print(f'"{chosen.description}": drive to the {answer.object_id}')
    answer = grounder.ground(landmarks, "No, the other one.", exclude=[answer.object_id])
    print(f'"No, the other one": drive to the {answer.object_id}')
