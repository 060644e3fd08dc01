"""Has glibc's allocator give back what a door no longer uses. With another C library, nothing is done.

Left to itself it keeps a heap for each thread, as large as the largest photo or password hash that the thread has met.
"""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # of mallopt(3)
_LARGEST_REUSED = 7 * 2**20  # a frame of 1920x1080 fits, so that none waits for fresh pages


def keep_one_small_heap() -> None:
    """For the whole process, before it starts its threads."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGEST_REUSED)


def release_free_pages() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
