"""A cache in this process."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import Generic, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")


class MemoryCache(Generic[Value]):
    """Keeps the most recently used values within a limit on their total size. Safe to share between threads."""

    def __init__(self, limit: int, size_of: Callable[[Value], int]) -> None:
        self.lookups: Counter[str] = Counter(hit=0, miss=0)
        # A value larger than the limit counts as just that large, so that it is kept until the next one comes.
        self._values: LRUCache[str, Value] = LRUCache(limit, lambda value: min(size_of(value), limit))
        self._lock = threading.Lock()

    def get(self, key: str) -> Value | None:
        with self._lock:
            value = self._values.get(key)
            self.lookups["miss" if value is None else "hit"] += 1
            return value

    def put(self, key: str, value: Value) -> None:
        with self._lock:
            self._values[key] = value

    def count(self, lookups: Counter[str]) -> None:
        """Add those of a cache in another process."""
        with self._lock:
            self.lookups.update(lookups)

    @property
    def size(self) -> float:
        return self._values.currsize
