"""True object tables with the mistakes that classifiers and detectors make."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.upright import aligned_iou, hull_sizes
from vantage3d.scene.detection.proposals import STRUCTURE
from vantage3d.scene.table import Guesses, ObjectTable
from vantage3d_training.data.tables import LabelledScan

CLASSIFIER_SCORE = 0.65


@dataclass(frozen=True)
class Sighting:
    """A room as some perception reported it."""

    table: ObjectTable
    sources: Ints
    """`(n,)` the true row that each row shows; -1 for a false box."""
    rough: bool = False
    """Whether the boxes are a detector's, and not the true ones."""

    @classmethod
    def exact(cls, scan: LabelledScan) -> Self:
        """The room as it is."""
        return cls(scan.table, np.arange(len(scan.table)))

    def take(self, rows: Ints) -> Self:
        """Some of the rows."""
        return type(self)(self.table.take(rows), self.sources[rows], self.rough)


class Mistakes:
    """Draws sightings. Wrong names follow the confusions of the classifier whose guesses the tables hold."""

    def __init__(self, scans: Iterable[LabelledScan]) -> None:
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

    def classified(self, scan: LabelledScan, rng: np.random.Generator) -> Sighting:
        """True boxes under a classifier's guesses."""
        names = self._guesses(scan, rng, severity=rng.uniform(0.5, 1.1))
        labels = tuple(((name, CLASSIFIER_SCORE),) if name else () for name in names)
        return Sighting(replace(scan.table, labels=labels), np.arange(len(labels)))

    def unlabelled(self, scan: LabelledScan, rng: np.random.Generator) -> Sighting:
        """True boxes, of which all or some have no label."""
        blank = rng.random(len(scan.names)) < rng.choice([1, 1, 1, 0.5, 0.15])
        labels = tuple(() if hide else guesses for hide, guesses in zip(blank, scan.table.labels, strict=True))
        return Sighting(replace(scan.table, labels=labels), np.arange(len(labels)))

    def detected(self, scan: LabelledScan, rng: np.random.Generator, *, roughness: float) -> Sighting:
        """Scored boxes, some missing, split, merged, false or misnamed. `roughness` runs from 0 (good) to 1 (poor)."""
        true = scan.table
        centers, sizes = true.centers.copy(), hull_sizes(true.sizes, true.yaws)
        is_structure = np.isin(scan.names, STRUCTURE)
        lost = (0.05 + 0.2 * roughness) * np.where(sizes.max(axis=1) < 0.4, 2.5, 1)
        kept = rng.random(len(true)) > np.where(is_structure, rng.choice([0.1, 0.1, 1]), lost)
        kept[rng.integers(len(true))] = True
        rows: Ints = np.flatnonzero(kept)
        low, high = _merge_neighbours((centers - sizes / 2)[rows], (centers + sizes / 2)[rows], rng, 0.1 * roughness)
        rows, low, high = _split_and_invent(rows, low, high, rng, roughness)
        spread = (0.03 + 0.06 * roughness) * (high - low) + 0.01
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
        guesses = self._guesses(scan, rng, severity=0.3 + 3 * roughness)
        labels = tuple(
            self._scored(scan.names[row], guesses[row], source >= 0, rng)
            for row, source in zip(rows, sources, strict=True)
        )
        colors = np.clip(true.colors[rows] + rng.normal(0, 5, (len(rows), 3)), 0, 255)
        return Sighting(ObjectTable(box_centers, box_sizes, np.zeros(len(rows)), colors, labels), sources, rough=True)

    def _guesses(self, scan: LabelledScan, rng: np.random.Generator, *, severity: float) -> list[str | None]:
        """Like objects of one room often go wrong together, and in the same way."""
        shared = {name: rng.random(2) for name in dict.fromkeys(scan.names)}
        draws = rng.random((len(scan.names), 3))
        guesses = list(scan.predicted_names if any(scan.predicted_names) else scan.names)
        for row, name in enumerate(scan.names):
            slip, pick = shared[name] if draws[row, 2] < 0.35 else draws[row, :2]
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


def _merge_neighbours(low: Floats, high: Floats, rng: np.random.Generator, chance: float) -> tuple[Floats, Floats]:
    """Grow some boxes over a smaller one that they touch."""
    volumes = (high - low).prod(axis=1)
    for row in np.flatnonzero(rng.random(len(low)) < chance):
        touching = ((low < high[row] + 0.05) & (high > low[row] - 0.05)).all(axis=1) & (volumes < volumes[row])
        if touching.any():
            other = rng.choice(np.flatnonzero(touching))
            low[row], high[row] = np.minimum(low[row], low[other]), np.maximum(high[row], high[other])
    return low, high


def _split_and_invent(
    rows: Ints, low: Floats, high: Floats, rng: np.random.Generator, roughness: float
) -> tuple[Ints, Floats, Floats]:
    """Cut some boxes in two, and add false ones on and beside others."""
    cut = np.flatnonzero(rng.random(len(rows)) < 0.03 + 0.1 * roughness)
    axes = (high - low)[cut].argmax(axis=1)
    cut_low, cut_high = low[cut], high[cut]
    seam = low[cut, axes] + rng.uniform(0.5, 0.8, len(cut)) * (high - low)[cut, axes]
    flip = rng.random(len(cut)) < 0.5
    seam = np.where(flip, low[cut, axes] + high[cut, axes] - seam, seam)
    high[cut, axes], cut_low[np.arange(len(cut)), axes] = seam, seam

    near = rng.integers(len(rows), size=int(len(rows) * rng.uniform(0.05, 0.7)))
    sizes = np.minimum((high - low)[near], 1.5) * rng.uniform(0.3, 1.1, (len(near), 3))
    centers = low[near] + (high - low)[near] * rng.uniform((-0.2, -0.2, 0.3), (1.2, 1.2, 1.1), (len(near), 3))
    return (
        np.concatenate([rows, rows[cut], rows[near]]),
        np.concatenate([low, cut_low, centers - sizes / 2]),
        np.concatenate([high, cut_high, centers + sizes / 2]),
    )
