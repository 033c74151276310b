"""Batches through a `DataLoader`, in an order that depends on the seed alone, with any number of workers."""

import math
import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, Protocol

import torch
from torch.utils.data import DataLoader, Dataset

_MOST_DEFAULT_WORKERS = 8


class Samples(Protocol):
    """A source of batches, which it draws several at a time so that it can sort them by length."""

    @property
    def pool_size(self) -> int:
        """The batches of one draw."""

    def draw(self, number: int) -> list[Any]:
        """The batches from step `number * pool_size` on. They depend on `number` and the seed alone."""


class _Pools(Dataset[list[Any]]):
    def __init__(self, samples: Samples) -> None:
        self._samples = samples

    def __getitem__(self, number: int) -> list[Any]:
        return self._samples.draw(number)


def worker_count(workers: int | None) -> int:
    """By default a GPU gets workers, and a CPU keeps its cores for the network."""
    if workers is None:
        return min(_MOST_DEFAULT_WORKERS, (os.cpu_count() or 1) // 2) if torch.cuda.is_available() else 0
    return workers


def load_batches(samples: Samples, steps: int, workers: int | None, start: int) -> Iterator[Any]:
    """The batches from step `start` on."""
    workers = worker_count(workers)
    first, skipped = divmod(start, samples.pool_size)
    loader = DataLoader(
        _Pools(samples),
        batch_size=None,
        sampler=range(first, math.ceil(steps / samples.pool_size)),
        num_workers=workers,
        collate_fn=lambda pool: pool,
        pin_memory=torch.cuda.is_available(),
        multiprocessing_context="fork" if workers else None,  # the samples' caches and sessions cannot be pickled
        generator=torch.Generator(),  # or it would draw from the step's own
    )
    return islice(chain.from_iterable(loader), skipped, None)
