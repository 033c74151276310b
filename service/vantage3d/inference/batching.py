"""Which inputs share a run of a network."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Shape = tuple[int, int]
"""An input's counts of objects and of words, to each of which a batch is padded."""

_COST_OF_AN_OBJECT = 2
"""In words. It is read in several views, and against every other."""


@dataclass(frozen=True)
class BatchLimits:
    """A token is one step along either length of an input."""

    tokens: int
    """The most in a padded batch. A single input may have more."""
    padding: float
    """The most words' worth of padding that one more input may add: more would cost more than a run of its own."""

    def plan(self, shapes: Sequence[Shape]) -> Iterator[list[int]]:
        """The indices of the shapes, as batches."""
        left = sorted(range(len(shapes)), key=shapes.__getitem__)
        while left:
            chosen = self._admit([shapes[index] for index in left[: self.tokens // 8 + 1]])
            yield [left.pop(position) for position in sorted(chosen, reverse=True)]

    def map(
        self, run: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], shapes: Sequence[Shape]
    ) -> list[Result]:
        """The results of `run` on such batches, in the items' order."""
        results: dict[int, Result] = {}
        for batch in self.plan(shapes):
            results.update(zip(batch, run([items[index] for index in batch]), strict=True))
        return [results[index] for index in range(len(items))]

    def _admit(self, shapes: Sequence[Shape]) -> list[int]:
        """The indices of a batch: the first shape, and those most like it."""
        padded = shapes[0]
        gaps = [_cost(abs(objects - padded[0]), abs(words - padded[1])) for objects, words in shapes]
        chosen = [0]
        for index in sorted(range(1, len(shapes)), key=gaps.__getitem__):
            grown = max(padded[0], shapes[index][0]), max(padded[1], shapes[index][1])
            added = (len(chosen) + 1) * _cost(*grown) - len(chosen) * _cost(*padded) - _cost(*shapes[index])
            if (len(chosen) + 1) * sum(grown) <= self.tokens and added <= self.padding:
                chosen.append(index)
                padded = grown
        return chosen


def _cost(objects: int, words: int) -> int:
    return _COST_OF_AN_OBJECT * objects + words


LIMITS = {"cpu": BatchLimits(tokens=512, padding=24), "cuda": BatchLimits(tokens=4096, padding=math.inf)}
"""A larger batch outgrows a CPU's cache and is slower. 24 words take it as long as the fixed cost of one more run."""


def run_isolated(run: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result | Exception]:
    """Run a batch, halving it for as long as it fails: that cures a lack of memory, and singles out a bad item."""
    try:
        return list(run(items))
    except Exception as error:
        if len(items) == 1:
            return [error]
    return run_isolated(run, items[: len(items) // 2]) + run_isolated(run, items[len(items) // 2 :])
