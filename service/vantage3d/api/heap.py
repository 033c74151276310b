"""Give memory that is no longer used back to the system."""

import ctypes
import platform


def trim_heap() -> None:
    """glibc keeps what a thread has freed for that thread alone, so each reload would otherwise grow the process."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
