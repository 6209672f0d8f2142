"""Makes glibc give freed memory back to the system. With another C library, nothing here has any effect."""

import ctypes
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_SPARE_BYTES = 8 << 20


def keep_heap_small(mapped_from_bytes: int) -> None:
    """Give each block of that size or more a mapping of its own, and keep little spare at the end of each arena.

    Left alone, the limits rise to 32 and 64 MiB, and `trim_heap` cannot reach the end of another thread's arena.
    """
    _call("mallopt", _M_MMAP_THRESHOLD, mapped_from_bytes)
    _call("mallopt", _M_TRIM_THRESHOLD, _SPARE_BYTES)


def limit_arenas(count: int) -> None:
    """Make threads share arenas, each of which keeps its own peak. They then share the arenas' locks too."""
    _call("mallopt", _M_ARENA_MAX, count)


def trim_heap() -> None:
    """Give back the pages that are free between blocks still in use."""
    _call("malloc_trim", 0)


def _call(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(AttributeError):
            getattr(ctypes.CDLL(None), function)(*arguments)
