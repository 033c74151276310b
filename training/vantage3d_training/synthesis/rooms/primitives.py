"""Shapes made in code, for the plain things that fill real rooms and that catalogues have few of."""

from collections.abc import Iterator

import numpy as np

from vantage3d_training.data.workers import each_of
from vantage3d_training.synthesis.rooms.recipes import belongings, casework, devices, fittings, seats
from vantage3d_training.synthesis.rooms.shapes import Shape

_RECIPES = seats.RECIPES | casework.RECIPES | fittings.RECIPES | devices.RECIPES | belongings.RECIPES


def primitive_shapes(rng: np.random.Generator, variants: int, workers: int = 0) -> Iterator[Shape]:
    """So many random shapes by each recipe."""
    wanted = [(kind, variant) for kind, recipes in _RECIPES.items() for variant in range(len(recipes) * variants)]
    return each_of(_shape, zip(wanted, rng.spawn(len(wanted)), strict=True), workers)


def _shape(job: tuple[tuple[str, int], np.random.Generator]) -> Shape:
    (kind, variant), rng = job
    samples = np.concatenate(_RECIPES[kind][variant % len(_RECIPES[kind])](rng))
    return Shape.from_solid(f"{kind} {variant}", kind, samples[:, :3], samples[:, 3:].clip(0, 1))
