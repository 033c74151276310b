"""The research data's labelled scans, and how many of their objects a scene holds."""

import os
from pathlib import Path

import numpy as np

from vantage3d.geometry.upright import aligned_iou
from vantage3d_training.evaluation.benchmarks import Split
from vantage3d_training.evaluation.detection_scores import ScanResult


def data_folder():
    return Path(os.environ["VANTAGE3D_DATA"])


def scan_result(objects, rows, to_data=lambda corners: corners):
    """A scene's objects beside the true ones. `to_data` undoes the scan's motion."""
    objects = sorted(objects, key=lambda found: -found.confidence)
    corners = to_data(np.array([found.box.corners for found in objects]))
    low, high = corners.min(axis=1), corners.max(axis=1)
    return ScanResult((low + high) / 2, high - low, np.zeros(len(low)), [found.label for found in objects], rows)


def recalled(objects, rows, to_data=lambda corners: corners):
    """How many true objects are matched at IoU 0.25, and how many there are."""
    result = scan_result(objects, rows, to_data)
    return np.array([np.count_nonzero(result.matches(0.25) >= 0), len(result.truth)])


def iou(box, other):
    """Of two boxes' axis-aligned hulls."""
    (low, high), (its_low, its_high) = (np.quantile(each.corners, [0, 1], axis=0)[:, None] for each in (box, other))
    return float(aligned_iou((low + high) / 2, high - low, (its_low + its_high) / 2, its_high - its_low)[0, 0])


def sentences_by_scan(data):
    """Those of the end-to-end figure, by the file of their scan."""
    split, by_scan = Split(data), {}
    for said in *split.referit("nr3d"), *split.scanrefer():
        if (path := data / f"scans/dev/{said.scan.scan_id}.ply").exists():
            by_scan.setdefault(path, []).append(said)
    return by_scan
