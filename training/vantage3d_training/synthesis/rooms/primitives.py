"""Shapes made in code, for the plain things that fill real rooms and that catalogues have few of."""

from collections.abc import Iterator

import numpy as np

from vantage3d_training.synthesis.rooms.recipes import belongings, casework, devices, fittings, seats
from vantage3d_training.synthesis.rooms.shapes import Shape

_RECIPES = seats.RECIPES | casework.RECIPES | fittings.RECIPES | devices.RECIPES | belongings.RECIPES


def primitive_shapes(rng: np.random.Generator, variants: int) -> Iterator[Shape]:
    """So many random shapes by each recipe."""
    for kind, recipes in _RECIPES.items():
        for variant, recipe in enumerate([*recipes] * variants):
            samples = np.concatenate(recipe(rng))
            yield Shape.from_solid(f"{kind} {variant}", kind, samples[:, :3], samples[:, 3:].clip(0, 1))
