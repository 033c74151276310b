"""A robot that knows its pose: "left" is then its own left, and changes as it drives round.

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
]

with Grounder() as grounder:
    for x, y, yaw in ((0, 0, 0), (6, 0, math.pi)):
        pose = {"position": [x, y, CAMERA_HEIGHT], "direction": [math.cos(yaw), math.sin(yaw), 0]}
        answer = grounder.ground(landmarks, "Go to the chair on the left.", viewpoint=pose)
        if answer.found and answer.confidence > 0.5:
            print(f"from ({x}, {y}): drive to the {answer.object_id} at {answer.box.center[:2]}")
        else:
            print(f"from ({x}, {y}): not sure, so ask which one")
