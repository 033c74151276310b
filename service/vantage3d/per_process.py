"""What a fork does not carry over, such as a thread or a connection."""

import os
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class PerProcess(Generic[Value]):
    """A value that a forked child makes anew, from its parent's, when it first needs it."""

    def __init__(self, first: Value, renew: Callable[[Value], Value]) -> None:
        self._values = {os.getpid(): first}
        """A parent's is kept: letting it go would wait for threads that are not here."""
        self._renew = renew
        self._locks: dict[int, threading.Lock] = {}

    def get(self) -> Value:
        process = os.getpid()
        if process not in self._values:
            with self._locks.setdefault(process, threading.Lock()):
                if process not in self._values:
                    self._values[process] = self._renew(next(reversed(self._values.values())))
        return self._values[process]
