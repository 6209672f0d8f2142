"""Applies a levels file again whenever it changes."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

import structlog

from jethro.levels import Levels, LevelsError, read_levels

POLL_SECONDS = 1.0

log = structlog.get_logger()


async def watch_levels(path: Path, apply: Callable[[Sequence[Levels]], None]) -> None:
    """A bad or missing file is reported once, and the last good one stays in force."""
    seen = None
    while True:
        if (stamp := _stamp(path)) != seen:
            seen = stamp
            try:
                apply(read_levels(path))
                log.info("levels applied", path=str(path))
            except LevelsError as error:
                log.error("levels refused; the last good ones stay", problem=str(error))
        await asyncio.sleep(POLL_SECONDS)


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size
