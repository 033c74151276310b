"""One function over many items, in forked processes."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_function: Callable[[Any], Any]


@contextmanager
def forked(function: Callable[[Item], Result], workers: int) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
    """A `map` of the function, in this process if there are no workers. They inherit it, so it need not pickle."""
    if not workers:
        yield partial(map, function)
        return
    pool = ProcessPoolExecutor(workers, get_context("fork"), _inherit, (function,))
    try:
        yield partial(pool.map, _call)
    finally:
        pool.shutdown(cancel_futures=True)


def each_of(function: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """The results in order."""
    with forked(function, workers) as mapped:
        yield from mapped(items)


def _inherit(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function


def _call(item: Any) -> Any:
    return _function(item)
