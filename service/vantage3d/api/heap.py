"""Give memory that is no longer used back to the system, which glibc by itself does not."""

import ctypes
import platform

_M_ARENA_MAX = -8


def share_heap() -> None:
    """One heap for all threads. The end of a thread's own is never trimmed, and grows to tens of megabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def trim_heap() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
