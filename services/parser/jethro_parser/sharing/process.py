"""The settings of the whole process that sharing it depends on, and its measure of memory."""

import gc
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from jethro.serving.heap import keep_heap_small, limit_arenas

_SWITCH_SECONDS = 0.0002  # how long the event loop waits for the interpreter's lock beside a step that overruns


def prepare_process() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    keep_heap_small(mapped_from_bytes=1 << 20)  # or a freed document stays resident
    limit_arenas(2)
    if sys.platform == "linux":
        import resource

        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)  # often 1,024, fewer than one caller's connections
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


@contextmanager
def pausing_collector() -> Iterator[None]:
    """Collect no garbage in the block. The first of overlapping blocks decides, so none can put it off for ever."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def resident_bytes() -> int:
    """The memory that the process really uses, or 0 where that is not known."""
    with suppress(OSError, AttributeError):
        return int(os.pread(_statm(), 100, 0).split()[1]) * mmap.PAGESIZE
    return 0


@cache
def _statm() -> int:
    return os.open("/proc/self/statm", os.O_RDONLY)
