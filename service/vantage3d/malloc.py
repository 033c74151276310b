"""Memory in a process of our own: giving it back to the system, which glibc by itself does not, and garbage."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_malloc() -> None:
    """Keep clouds and files off the heap. Threads keep their own heaps: on a shared one the models run slower."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_M_MMAP_THRESHOLD, 2**20), (_M_TRIM_THRESHOLD, 8 * 2**20)):
            ctypes.CDLL(None).mallopt(option, value)


def calm_collector() -> None:
    """The libraries' objects live for ever, and a question's die by their counts. Searching either stalls requests."""
    gc.freeze()
    gc.set_threshold(20_000, 5, 5)


def trim_malloc() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
