"""Threads that decode continuously, each its own batch, fed from one queue.

The kernels release the GIL, and the threads share nothing but the weights and the queue.
"""

import asyncio
import contextlib
import math
import threading
from collections import deque
from concurrent.futures import Future, InvalidStateError

from jethro_engine.network.transformer import Network
from jethro_engine.search.batch import Batch
from jethro_engine.search.query import Found, Query


class _Search(Future[list[Found]]):
    """Never marked as running, so a caller can cancel it until it is answered."""

    def __init__(self, query: Query) -> None:
        super().__init__()
        self.query = query


class Workers:
    def __init__(self, network: Network, threads: int, batch_size: int, beam_size: int) -> None:
        """A search with a wider beam than `beam_size` counts as several sentences, so that memory stays bounded."""
        self._network = network
        self._batch_size = batch_size
        self._most_places = batch_size * beam_size
        self._changed = threading.Condition()
        self._waiting: deque[_Search] = deque()
        self._running: list[set[_Search]] = [set() for _ in range(threads)]
        self._is_closed = False
        self._threads = [threading.Thread(target=self._work, args=[own], daemon=True) for own in self._running]
        for thread in self._threads:
            thread.start()

    @property
    def slots(self) -> int:
        return len(self._threads) * self._batch_size

    async def search(self, query: Query) -> list[Found]:
        """Return the hypotheses that ended, best first. Cancelling this frees the sentence's place within one step."""
        search = _Search(query)
        with self._changed:
            if self._is_closed:
                raise RuntimeError("the workers have stopped")
            self._waiting.append(search)
            self._changed.notify()
        return await asyncio.wrap_future(search)

    def close(self) -> None:
        """Cancel what is unfinished, and wait for the threads."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for search in set(self._waiting).union(*self._running):
            search.cancel()

    def _work(self, running: set[_Search]) -> None:
        batch = Batch[_Search](self._network)
        while (admitted := self._admit(running)) is not None:
            if not running:  # all that waited had been cancelled
                continue
            try:
                for search in admitted:
                    batch.add(search, search.query)
                for search, found in batch.step().items():
                    running.remove(search)
                    with contextlib.suppress(InvalidStateError):  # cancelled during the step
                        search.set_result(found)
                for search in [search for search in running if search.cancelled()]:
                    running.remove(search)
                    batch.remove(search)
            except Exception as error:  # such as MemoryError: fail this batch, and serve the next
                batch = Batch(self._network)
                while running:
                    with contextlib.suppress(InvalidStateError):
                        running.pop().set_exception(error)

    def _admit(self, running: set[_Search]) -> list[_Search] | None:
        """Wait for work, and take no more than an even share, so that a light load uses every thread too."""
        with self._changed:
            self._changed.wait_for(lambda: running or self._waiting or self._is_closed)
            if self._is_closed:
                return None
            load = len(self._waiting) + sum(map(len, self._running))
            share = min(self._batch_size, math.ceil(load / len(self._running)))
            admitted = []
            while self._waiting and len(running) < share and self._has_places(running):
                search = self._waiting.popleft()
                if not search.cancelled():
                    running.add(search)
                    admitted.append(search)
            return admitted

    def _has_places(self, running: set[_Search]) -> bool:
        return sum(search.query.settings.beam_size for search in running) < self._most_places
