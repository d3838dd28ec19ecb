"""Keeping freed memory for the next step."""

import ctypes
import platform

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # glibc's names for the two options


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, and each step pays to get them zeroed again.

    With narrow layers that takes nearly as long as the arithmetic.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(MMAP_THRESHOLD, 2**25)  # the most that it allows
        libc.mallopt(TRIM_THRESHOLD, 2**30)
