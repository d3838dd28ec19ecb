"""Keeping freed memory for the next step."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

TRIM_THRESHOLD, MMAP_THRESHOLD, MMAP_MAX = -1, -3, -4  # glibc's names for its options
USUAL_MMAP_MAX = 65536


def set_option(option: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(option, value)


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, and each step pays to get them zeroed again.

    With narrow layers that takes nearly as long as the arithmetic.
    """
    set_option(MMAP_THRESHOLD, 2**25)  # the most that it allows
    set_option(TRIM_THRESHOLD, 2**30)


@contextmanager
def keeping_the_largest_blocks() -> Iterator[None]:
    """Those above that threshold too. A batch of large images takes half the time, in more room."""
    set_option(MMAP_MAX, 0)
    try:
        yield
    finally:
        set_option(MMAP_MAX, USUAL_MMAP_MAX)
