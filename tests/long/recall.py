"""The research data's labelled scans, and how many of their objects a scene holds."""

import os
from pathlib import Path

import numpy as np

from vantage3d_training.evaluation.detection_scores import ScanResult


def data_folder():
    return Path(os.environ["VANTAGE3D_DATA"])


def recalled(objects, rows, to_data=lambda corners: corners):
    """How many true objects are matched at IoU 0.25, and how many there are. `to_data` undoes the scan's motion."""
    objects = sorted(objects, key=lambda found: -found.confidence)
    corners = to_data(np.array([found.box.corners for found in objects]))
    low, high = corners.min(axis=1), corners.max(axis=1)
    outcome = ScanResult((low + high) / 2, high - low, np.zeros(len(low)), [found.label for found in objects], rows)
    return np.array([np.count_nonzero(outcome.matches(0.25) >= 0), len(outcome.truth)])
