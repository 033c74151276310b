"""True object tables with the mistakes that classifiers and detectors make."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.upright import aligned_iou, hull_sizes
from vantage3d.scene.table import STRUCTURE, Guesses, ObjectTable
from vantage3d_training.data.tables import CLASSIFIER_SCORE, LabelledScan


@dataclass(frozen=True)
class Perception:
    """One way of seeing a room, and its weight in a mix."""

    kind: Literal["exact", "classified", "unlabelled", "detected", "scanned"]
    """`detected` imitates a published detector by rule; `scanned` is our own detector's real output."""
    share: float
    versions: int = 1
    """Of each room, where they are kept."""
    roughness: tuple[float, float] = (0, 0)
    """A detector's is drawn from this range: 0 is good and 1 is poor."""


@dataclass(frozen=True)
class NoiseRates:
    """A pair that is not a range is a rate for a good detector, and what a poor one adds to it."""

    classifier_severity: tuple[float, float] = (0.5, 1.1)
    """The range of the factor on a classifier's added errors."""
    unlabelled_shares: tuple[float, ...] = (1, 1, 1, 0.5, 0.15)
    """One is drawn."""
    lost: tuple[float, float] = (0.05, 0.2)
    lost_if_small: float = 2.5
    """A factor."""
    merged: tuple[float, float] = (0, 0.1)
    split: tuple[float, float] = (0.03, 0.1)
    spread: tuple[float, float] = (0.03, 0.06)
    """Of a box's sides, as a share of its size."""
    detector_severity: tuple[float, float] = (0.3, 3)
    false_boxes: tuple[float, float] = (0.05, 0.7)
    """The range of their number, for each true one."""
    wrong_together: float = 0.35
    """The probability that an object shares its mistake with the others of its kind."""


@dataclass(frozen=True)
class NoisyTable:
    """A room as some perception reported it. Its `source_rows` are the true rows, and -1 for a false box."""

    table: ObjectTable
    has_rough_boxes: bool = False
    """Whether the boxes are a detector's, and not the true ones."""
    is_scanned: bool = False

    @classmethod
    def exact(cls, scan: LabelledScan) -> Self:
        return cls(scan.table.numbered())


class DetectionNoise:
    """Draws noisy tables. Wrong names follow the confusions of the classifier whose guesses the tables hold."""

    def __init__(self, scans: Iterable[LabelledScan], rates: NoiseRates) -> None:
        self._rates = rates
        self._confused_with: dict[str, list[str]] = defaultdict(list)
        self._all_names: list[str] = []
        for scan in scans:
            self._all_names += [name for name in scan.names if name not in STRUCTURE]
            for name, guess in zip(scan.names, scan.predicted_names, strict=True):
                if guess not in (None, name):
                    self._confused_with[name].append(str(guess))
        counts = Counter(self._all_names)
        # The classifier was fitted to these rooms. On new ones it errs more, and most on kinds that it seldom saw.
        self._added_error = {
            name: min(0.6, 0.04 + 0.35 * len(self._confused_with[name]) / count + 1.3 / count**0.5)
            for name, count in counts.items()
        }

    def perceive(self, scan: LabelledScan, perception: Perception, rng: np.random.Generator) -> NoisyTable:
        labels = scan.table.labels
        if perception.kind == "detected":
            return NoisyTable(self._detected(scan, rng, rng.uniform(*perception.roughness)), has_rough_boxes=True)
        if perception.kind == "classified":
            least, most = self._rates.classifier_severity
            names = self._guesses(scan, rng, severity=rng.uniform(least, most))
            labels = tuple(((name, CLASSIFIER_SCORE),) if name else () for name in names)
        elif perception.kind == "unlabelled":
            is_blank = rng.random(len(labels)) < rng.choice(self._rates.unlabelled_shares)
            labels = tuple(() if blank else guesses for blank, guesses in zip(is_blank, labels, strict=True))
        return NoisyTable(replace(scan.table.numbered(), labels=labels))

    def _detected(self, scan: LabelledScan, rng: np.random.Generator, roughness: float) -> ObjectTable:
        """Scored boxes, some missing, split, merged, false or misnamed."""

        def rate(pair: tuple[float, float]) -> float:
            return pair[0] + pair[1] * roughness

        rates = self._rates
        true = scan.table
        centers, sizes = true.centers.copy(), hull_sizes(true.sizes, true.yaws)
        is_structure = np.isin(scan.names, STRUCTURE)
        lost = rate(rates.lost) * np.where(sizes.max(axis=1) < 0.4, rates.lost_if_small, 1)
        kept = rng.random(len(true)) > np.where(is_structure, rng.choice([0.1, 0.1, 1]), lost)
        kept[rng.integers(len(true))] = True
        rows: Ints = np.flatnonzero(kept)
        low, high = _merge_neighbours((centers - sizes / 2)[rows], (centers + sizes / 2)[rows], rng, rate(rates.merged))
        rows, low, high = _split_and_invent(rows, low, high, rng, rate(rates.split), rng.uniform(*rates.false_boxes))
        spread = rate(rates.spread) * (high - low) + 0.01
        low, high = (
            low + spread * rng.standard_t(4, low.shape) * 0.7,
            high + spread * rng.standard_t(4, low.shape) * 0.7,
        )
        box_centers, box_sizes = (low + high) / 2, np.maximum(high - low, 0.02)

        overlap = aligned_iou(box_centers, box_sizes, centers, sizes)[np.arange(len(rows)), rows]
        is_first = np.zeros(len(rows), dtype=bool)
        order = np.argsort(-overlap)
        is_first[order[np.unique(rows[order], return_index=True)[1]]] = True
        sources = np.where(is_first & (overlap > 0.2), rows, -1)
        guesses = self._guesses(scan, rng, severity=rate(rates.detector_severity))
        labels = tuple(
            self._scored(scan.names[row], guesses[row], source >= 0, rng)
            for row, source in zip(rows, sources, strict=True)
        )
        colors = np.clip(true.colors[rows] + rng.normal(0, 5, (len(rows), 3)), 0, 255)
        return ObjectTable(box_centers, box_sizes, np.zeros(len(rows)), colors, labels, source_rows=sources)

    def _guesses(self, scan: LabelledScan, rng: np.random.Generator, *, severity: float) -> list[str | None]:
        """Like objects of one room often go wrong together, and in the same way."""
        shared = {name: rng.random(2) for name in dict.fromkeys(scan.names)}
        draws = rng.random((len(scan.names), 3))
        guesses = list(scan.predicted_names if any(scan.predicted_names) else scan.names)
        for row, name in enumerate(scan.names):
            slip, pick = shared[name] if draws[row, 2] < self._rates.wrong_together else draws[row, :2]
            if slip < severity * self._added_error.get(name, 0.03):
                wrong = self._confused_with[name]
                pool = wrong if len(wrong) > 6 * draws[row, 0] else self._all_names
                guesses[row] = pool[int(pick * len(pool))]
        return guesses

    def _scored(self, name: str, guess: str | None, is_real: bool, rng: np.random.Generator) -> Guesses:
        if not is_real:
            return ((guess if guess and rng.random() < 0.5 else self._any_name(rng), rng.beta(0.8, 4)),)
        if guess != name and rng.random() < 0.3:
            guess = name
        return ((guess or name, min(0.999, rng.beta(2.5, 0.8) if guess == name else rng.beta(1.5, 1.7))),)

    def _any_name(self, rng: np.random.Generator) -> str:
        return self._all_names[rng.integers(len(self._all_names))]


def _merge_neighbours(low: Floats, high: Floats, rng: np.random.Generator, probability: float) -> tuple[Floats, Floats]:
    """Grow some boxes over a smaller one that they touch."""
    volumes = (high - low).prod(axis=1)
    for row in np.flatnonzero(rng.random(len(low)) < probability):
        touching = ((low < high[row] + 0.05) & (high > low[row] - 0.05)).all(axis=1) & (volumes < volumes[row])
        if touching.any():
            other = rng.choice(np.flatnonzero(touching))
            low[row], high[row] = np.minimum(low[row], low[other]), np.maximum(high[row], high[other])
    return low, high


def _split_and_invent(
    rows: Ints, low: Floats, high: Floats, rng: np.random.Generator, split: float, false: float
) -> tuple[Ints, Floats, Floats]:
    """Cut some boxes in two, and add false ones on and beside others."""
    cut = np.flatnonzero(rng.random(len(rows)) < split)
    axes = (high - low)[cut].argmax(axis=1)
    cut_low, cut_high = low[cut], high[cut]
    seam = low[cut, axes] + rng.uniform(0.5, 0.8, len(cut)) * (high - low)[cut, axes]
    flip = rng.random(len(cut)) < 0.5
    seam = np.where(flip, low[cut, axes] + high[cut, axes] - seam, seam)
    high[cut, axes], cut_low[np.arange(len(cut)), axes] = seam, seam

    near = rng.integers(len(rows), size=int(len(rows) * false))
    sizes = np.minimum((high - low)[near], 1.5) * rng.uniform(0.3, 1.1, (len(near), 3))
    centers = low[near] + (high - low)[near] * rng.uniform((-0.2, -0.2, 0.3), (1.2, 1.2, 1.1), (len(near), 3))
    return (
        np.concatenate([rows, rows[cut], rows[near]]),
        np.concatenate([low, cut_low, centers - sizes / 2]),
        np.concatenate([high, cut_high, centers + sizes / 2]),
    )
