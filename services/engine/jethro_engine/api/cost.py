"""Measures what each call costs the engine.

Sentences are decoded in batches, so the time that a call takes says more about its neighbours than about itself. Here
the process's CPU time is divided, moment by moment, among the calls in progress, by the hypotheses that each has in
search. A call that searches again, more widely or in several parts at once pays for that.
"""

import time
from collections.abc import Callable

from jethro_engine.search.query import Found, Query, Search


class Meter:
    def __init__(self, cpu_seconds: Callable[[], float] = time.process_time) -> None:
        self._cpu_seconds = cpu_seconds
        self._read_at = 0.0
        self._weight = 0
        self._price = 0.0  # what a weight of one would have cost since the start

    def add_weight(self, weight: int) -> float:
        """Add to the weight in progress, or take from it. Return the price so far."""
        now = self._cpu_seconds()
        if self._weight:
            self._price += (now - self._read_at) / self._weight
        self._read_at = now
        self._weight += weight
        return self._price


class Bill:
    """One call's cost. While it is open the call weighs one, for its work on the text, or else as its searches do."""

    def __init__(self, meter: Meter, search: Search) -> None:
        self.seconds = 0.0
        self._meter = meter
        self._search = search
        self._hypotheses = 0
        self._weight = 0
        self._price = 0.0
        self._weigh(1)

    async def search(self, query: Query) -> list[Found]:
        self._count(query.settings.beam_size)
        try:
            return await self._search(query)
        finally:
            self._count(-query.settings.beam_size)

    def close(self) -> None:
        self._weigh(0)

    def _count(self, hypotheses: int) -> None:
        self._hypotheses += hypotheses
        if self._weight:
            self._weigh(max(self._hypotheses, 1))

    def _weigh(self, weight: int) -> None:
        if weight != self._weight:
            price = self._meter.add_weight(weight - self._weight)
            self.seconds += self._weight * (price - self._price)
            self._weight, self._price = weight, price
