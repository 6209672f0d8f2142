"""Starts a busy caller's short jobs in groups, which then go through each stage together.

One job runs more code than a core's caches hold, so jobs that take turns each fetch all of it again. In a group only
the first does, and the group's messages to the balancer and the engines are one.
"""

import asyncio
import math
import time
from collections.abc import Callable

BUSY_JOBS = 24  # in progress. With fewer, no job waits
WAIT_SECONDS = 0.01  # the longest that one does. Nor does it if no other has come in that time


class Cohorts:
    def __init__(self, count_jobs: Callable[[str], int]) -> None:
        self._count_jobs = count_jobs
        self._last_arrival = -math.inf
        self._waiting: list[asyncio.Future[None]] = []

    async def gather(self, caller: str) -> None:
        """Return when the caller's new job may start."""
        if self._count_jobs(caller) < BUSY_JOBS:
            return
        before, self._last_arrival = self._last_arrival, time.monotonic()
        if self._last_arrival - before > WAIT_SECONDS and not self._waiting:
            return
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(WAIT_SECONDS, self._start)
        self._waiting.append(start := loop.create_future())
        await start

    def _start(self) -> None:
        cohort, self._waiting = self._waiting, []
        for start in cohort:
            if not start.done():
                start.set_result(None)
