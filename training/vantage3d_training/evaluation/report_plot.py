"""A reliability diagram as SVG: how often answers are right, against how sure they claim to be."""

import numpy as np
from numpy.typing import ArrayLike

_BINS = 10
_SIDE = 360


def calibration_plot(confidences: ArrayLike, right: ArrayLike) -> str:
    """A dot for each tenth of confidence that holds answers, over a bar for its share of them."""
    stated, hits = np.asarray(confidences), np.asarray(right)
    bins = np.minimum((stated * _BINS).astype(int), _BINS - 1)
    shapes = [f'<path d="M0,0V{_SIDE}H{_SIDE}M0,{_SIDE}L{_SIDE},0" fill="none" stroke="#6c778a"/>']
    for tick in range(0, 101, 20):
        shapes.append(f'<text x="{_SIDE * tick / 100}" y="{_SIDE + 18}">{tick}</text>')
        shapes.append(f'<text x="-16" y="{_SIDE * (1 - tick / 100) + 4:.0f}">{tick}</text>')
    for index in np.unique(bins).tolist():
        rows = bins == index
        claimed, measured, bar = stated[rows].mean(), hits[rows].mean(), _SIDE * rows.mean()
        shapes += [
            f'<path d="M{_SIDE * index / _BINS + 1},{_SIDE}v{-bar:.1f}h{_SIDE / _BINS - 2}V{_SIDE}" opacity="0.25"/>',
            f'<circle cx="{_SIDE * claimed:.1f}" cy="{_SIDE * (1 - measured):.1f}" r="5" fill="#ffb020">'
            f"<title>{rows.sum()} answers: {claimed:.0%} claimed, {measured:.0%} right</title></circle>",
        ]
    shapes.append(f'<text x="{_SIDE / 2}" y="{_SIDE + 40}">confidence, %</text>')
    shapes.append(f'<text transform="translate(-40,{_SIDE / 2}) rotate(-90)">right, %</text>')
    return (
        "<p>On the diagonal, confidence is the share that is right. Bars are each tenth's share of the answers.</p>"
        f'<svg role="img" aria-label="Calibration" viewBox="-56 -12 {_SIDE + 76} {_SIDE + 62}" width="{_SIDE + 76}" '
        f'fill="#9da9bb" font-size="13" text-anchor="middle">{"".join(shapes)}</svg>'
    )
