"""Which colour words a mean RGB may go by."""

from collections.abc import Sequence

import numpy as np

from vantage3d.geometry.arrays import Floats

_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -0.5, -0.5], [0, 0.866, -0.866]]).T
"""From RGB to lightness and the plane of hues."""
_HUE_SPREAD = 0.3
_LIGHTNESS_SPREAD = 50
_DULLEST = 0.2
"""Of a shade's chroma: a scan's mean colours are much duller than the things are."""


class Palette:
    """Colour words, each with the RGB of some of its shades."""

    def __init__(self, shades: Sequence[Sequence[Sequence[int]]]) -> None:
        self._lightness, self._chroma, self._hue = _polar(np.concatenate([np.array(each) for each in shades]))
        self._firsts = np.cumsum([0, *map(len, shades)])[:-1]

    def __len__(self) -> int:
        return len(self._firsts)

    def fits(self, colors: Floats) -> Floats:
        """`(n, words)` from 0 to 1, and 1 for the best word; NaN where a colour is."""
        lightness, chroma, hue = (part[:, None] for part in _polar(colors))
        turns = (hue - self._hue + np.pi) % (2 * np.pi) - np.pi
        has_hue = chroma**2 / (chroma**2 + 15**2) * self._chroma**2 / (self._chroma**2 + 25**2)
        too_dull = (_DULLEST * self._chroma - chroma).clip(min=0) / 7
        too_vivid = (chroma - 1.4 * self._chroma - 12).clip(min=0) / 14
        errors = has_hue * (turns / _HUE_SPREAD) ** 2 + too_dull**2 + too_vivid**2
        errors += ((lightness - self._lightness) / _LIGHTNESS_SPREAD) ** 2
        by_word = np.minimum.reduceat(errors, self._firsts, axis=1)
        return np.asarray(np.exp((by_word.min(axis=1, keepdims=True) - by_word) / 2))


def _polar(colors: Floats) -> tuple[Floats, Floats, Floats]:
    lightness, x, y = (colors @ _OPPONENTS).T
    return lightness, np.hypot(x, y), np.arctan2(y, x)
