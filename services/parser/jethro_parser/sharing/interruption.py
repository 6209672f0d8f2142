"""Stops a function that runs in another thread, as Ctrl-C would in the main one.

One passage can be a whole document, and take minutes to read with no pause. A cancelled job must not wait for that.
"""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress


class _Interrupt(BaseException):
    """Not an `Exception`, so that the function does not catch it."""


class Interruptible:
    def __init__(self, function: Callable[[], None]) -> None:
        self._function = function
        self._thread: int | None = None  # while the function may be interrupted
        self._lock = threading.Lock()  # so that no interrupt is sent once `__call__` can no longer catch it

    def __call__(self) -> None:
        with suppress(_Interrupt):
            self._thread = threading.get_ident()
            try:
                self._function()
            finally:
                with self._lock:
                    self._thread = None
                _take_pending_interrupt()

    def interrupt(self) -> None:
        """End the function at its next line of Python, unless it has yet to start or is importing a module.

        A module that is left half loaded could fail every later job. So call this again until the function has ended.
        """
        with self._lock:
            if self._thread is not None and not _is_importing(self._thread):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread), ctypes.py_object(_Interrupt))
                self._thread = None


def _take_pending_interrupt() -> None:
    """The interpreter looks for one whenever it enters a function."""


def _is_importing(thread: int) -> bool:
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any(frame.f_code.co_filename.startswith("<frozen importlib") for frame, _ in frames)
