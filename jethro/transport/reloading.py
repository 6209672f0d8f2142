"""A value that is made from files, and made again when they change."""

import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

Value = TypeVar("Value")

CHECK_SECONDS = 1.0


class Reloading(Generic[Value]):
    """Caches `load()`, and calls it again when one of `paths` has changed.

    `load` raises `ValueError` for bad files. The first load passes that on. A later one reports it to `on_refusal`,
    and keeps the last good value.
    """

    def __init__(
        self, paths: Iterable[Path], load: Callable[[], Value], on_refusal: Callable[[str], object] = lambda _: None
    ) -> None:
        self._paths = tuple(paths)
        self._load = load
        self._on_refusal = on_refusal
        self._lock = threading.Lock()
        self._checked = time.monotonic()
        self._stamps = self._read_stamps()
        self._value = load()

    def current(self) -> Value:
        """The value: the same object until the files change. They are checked at most every `CHECK_SECONDS`."""
        with self._lock:
            if self._paths and time.monotonic() - self._checked >= CHECK_SECONDS:
                self._checked = time.monotonic()
                if (stamps := self._read_stamps()) != self._stamps:
                    self._stamps = stamps
                    try:
                        self._value = self._load()
                    except ValueError as error:
                        self._on_refusal(str(error))
            return self._value

    def _read_stamps(self) -> list[tuple[int, ...]]:
        return [stamp_of(path) for path in self._paths]


def stamp_of(path: Path) -> tuple[int, ...]:
    """What changes whenever a file does, or the file that a link leads to. Empty if there is none."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size
