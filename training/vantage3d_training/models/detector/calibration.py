"""Fit what turns the detector's scores into probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_expit, logit

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.upright import hull_sizes
from vantage3d.scene.detector import Detector, DetectorCalibration
from vantage3d_training.data.scans import Scan
from vantage3d_training.evaluation.detection_scores import ScanResult


def calibrate(detector: Detector, scans: Sequence[Scan]) -> DetectorCalibration:
    """The calibration under which an uncalibrated detector's hits and names on unseen scans are likeliest."""
    scores, hits, probabilities, right = [], [], [], []
    for scan in scans:
        floor = np.array([0, 0, scan.floor_height])
        found = detector.detect(Cloud(scan.cloud.points - floor, scan.cloud.colors))
        table = found.objects.take(np.flatnonzero(~found.objects.is_reserve))
        result = ScanResult(
            table.centers + floor, hull_sizes(table.sizes, table.yaws), table.confidences, [], scan.rows
        )
        for guesses, score, match in zip(table.labels, table.confidences, result.matches(0.25), strict=True):
            scores.append(logit(score))
            hits.append(1 if match >= 0 else -1)
            if match >= 0:
                probabilities.append([probability / score for _, probability in guesses])
                right.append([name == result.truth[match]["label"] for name, _ in guesses])
    if len(probabilities) < 20:
        return DetectorCalibration()

    def nll_of_hits(line: np.ndarray) -> float:
        return float(
            -log_expit(np.array(hits) * (line[0] * np.array(scores) + line[1])).sum() + ((line - (1, 0)) ** 2).sum()
        )

    # The names past the guesses are taken to share what is left evenly among a few dozen.
    logits = np.log(np.column_stack([probabilities, np.maximum(1 - np.sum(probabilities, axis=1), 1e-6) / 30]))
    answers = np.column_stack([right, ~np.any(right, axis=1)])

    def nll_of_names(temperature: float) -> float:
        weights = np.exp(logits / temperature) * np.r_[np.ones(logits.shape[1] - 1), 30]
        return float(-np.log(weights[answers] / weights.sum(axis=1)).sum())

    slope, bias = minimize(nll_of_hits, np.array([1.0, 0.0]), bounds=[(0.1, None), (None, None)]).x
    return DetectorCalibration(float(slope), float(bias), float(minimize_scalar(nll_of_names, bounds=(0.5, 3)).x))
