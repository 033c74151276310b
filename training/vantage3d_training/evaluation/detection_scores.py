"""Detections against true boxes: matched one to one, by the IoU of axis-aligned hulls."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.upright import aligned_iou
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.data.scans import Row, bounds


@dataclass(frozen=True)
class ScanResult:
    """The boxes found in one scan, most confident first, beside its true objects."""

    centers: Floats
    sizes: Floats
    """Of the axis-aligned hulls."""
    confidences: Floats
    labels: Sequence[str]
    rows: Sequence[Row]

    @property
    def truth(self) -> list[Row]:
        """The objects that count: no walls, floor or ceiling."""
        return [row for row in self.rows if row["label"] not in STRUCTURE]

    def matches(self, threshold: float) -> Ints:
        """The true object of each box, or -1. In order of confidence, each takes the free one that it fits best."""
        lows, highs = bounds(self.truth)
        ious = aligned_iou(self.centers, self.sizes, (lows + highs) / 2, highs - lows)
        matches = np.full(len(ious), -1)
        for box, fits in enumerate(ious):
            if fits.max(initial=0) >= threshold:
                matches[box] = fits.argmax()
                ious[:, matches[box]] = 0
        return matches


def read_classes(path: Path) -> dict[str, str]:
    """Each label's NYU40 class in ScanNet's label table, but for the three "other" classes."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {row["raw_category"]: row["nyu40class"] for row in rows if not row["nyu40class"].startswith("other")}


def figures(results: Sequence[ScanResult], classes: Mapping[str, str]) -> dict[str, float]:
    """Recall, class-agnostic average precision and the share of right labels, in per cent, over all scans together."""
    total = max(sum(len(result.truth) for result in results), 1)
    order = np.argsort(-np.concatenate([result.confidences for result in results]), kind="stable")
    shares = {}
    for threshold in (0.25, 0.5):
        hits = np.concatenate([result.matches(threshold) >= 0 for result in results])[order]
        precisions = np.maximum.accumulate((np.cumsum(hits) / np.arange(1, len(hits) + 1))[::-1])[::-1]
        shares[f"recall@{threshold}"] = hits.sum() / total
        shares[f"ap@{threshold}"] = precisions[hits].sum() / total
    pairs = [
        (label, result.truth[match]["label"])
        for result in results
        for label, match in zip(result.labels, result.matches(0.25), strict=True)
        if match >= 0
    ]
    right = sum(said == true or (said in classes and classes[said] == classes.get(true)) for said, true in pairs)
    shares["label"] = right / max(len(pairs), 1)
    shares["found_and_named"] = right / total
    sure = np.concatenate([(result.matches(0.25) >= 0)[result.confidences > 0.5] for result in results])
    shares["sure_and_real"] = sure.sum() / max(len(sure), 1)
    percentages = {name: round(100 * float(share), 1) for name, share in shares.items()}
    return percentages | {"boxes_per_object": round(len(order) / total, 2), "sure_boxes": len(sure), "objects": total}
