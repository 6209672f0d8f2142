"""Applies a levels file again whenever it changes."""

import asyncio
from collections.abc import Callable, Sequence

import structlog

from jethro.levels import Levels
from jethro.transport.reloading import CHECK_SECONDS, Reloading

log = structlog.get_logger()


async def watch_levels(file: Reloading[tuple[Levels, ...]], apply: Callable[[Sequence[Levels]], None]) -> None:
    applied = None
    while True:
        if (levels := file.current()) is not applied:
            apply(applied := levels)
            log.info("levels applied")
        await asyncio.sleep(CHECK_SECONDS)
