"""Threads that decode continuously, each its own batches, fed from one queue for each model.

The kernels release the GIL, and the threads share nothing but the weights and the queues. A thread has one batch for
each model that it is working for, and steps them in turn. Its next free place goes to the model that has the fewest.
"""

import asyncio
import contextlib
import math
import threading
from collections import Counter, deque
from concurrent.futures import Future, InvalidStateError
from itertools import chain

from jethro_engine.network.transformer import Network
from jethro_engine.search.batch import Batch
from jethro_engine.search.query import Found, Query


class _Search(Future[list[Found]]):
    """A query's future. It is never marked as running, so a caller can cancel it until it is answered."""

    def __init__(self, network: Network, query: Query) -> None:
        super().__init__()
        self.network = network
        self.query = query


class _Batches:
    """One thread's searches, in a batch for each model."""

    def __init__(self) -> None:
        self.running: set[_Search] = set()
        # The batch that emptied last is kept with its memory, since its model is likely to be wanted next.
        self.spare: dict[Network, Batch[_Search]] = {}
        self._active: dict[Network, Batch[_Search]] = {}

    def step(self, admitted: list[_Search]) -> None:
        """Add the searches that have just joined `running`, and extend every search by one token."""
        for network in {search.network for search in self.running}:
            own = {search for search in self.running if search.network is network}
            batch = self._active.pop(network, None) or self.spare.pop(network, None) or Batch(network)
            try:
                self._step_batch(batch, own, [search for search in admitted if search in own])
            except Exception as error:  # such as MemoryError: fail this batch, and serve the next
                self.running -= own
                for search in own:
                    with contextlib.suppress(InvalidStateError):
                        search.set_exception(error)
            else:
                if self.running.isdisjoint(own):
                    self.spare = {network: batch}
                else:
                    self._active[network] = batch

    def _step_batch(self, batch: Batch[_Search], own: set[_Search], admitted: list[_Search]) -> None:
        for search in admitted:
            batch.add(search, search.query)
        for search, found in batch.step().items():
            self.running.remove(search)
            with contextlib.suppress(InvalidStateError):  # cancelled during the step
                search.set_result(found)
        for search in [search for search in own if search.cancelled() and search in self.running]:
            self.running.remove(search)
            batch.remove(search)


class Workers:
    def __init__(self, threads: int, batch_size: int, beam_size: int) -> None:
        """A search with a wider beam than `beam_size` counts as several sentences, so that memory stays bounded."""
        self._batch_size = batch_size
        self._most_places = batch_size * beam_size
        self._changed = threading.Condition()
        self._waiting: dict[Network, deque[_Search]] = {}  # no queue is empty; the one served longest ago is first
        self._batches = [_Batches() for _ in range(threads)]
        self._is_closed = False
        self._threads = [threading.Thread(target=self._work, args=[own], daemon=True) for own in self._batches]
        for thread in self._threads:
            thread.start()

    @property
    def slots(self) -> int:
        return len(self._threads) * self._batch_size

    async def search(self, network: Network, query: Query) -> list[Found]:
        """Return the hypotheses that ended, best first. Cancelling this frees the sentence's place within one step."""
        search = _Search(network, query)
        with self._changed:
            if self._is_closed:
                raise RuntimeError("the workers have stopped")
            self._waiting.setdefault(network, deque()).append(search)
            self._changed.notify()
        return await asyncio.wrap_future(search)

    def release_memory(self) -> None:
        """Free the batches that are empty, which would otherwise keep their models in memory."""
        for batches in self._batches:
            batches.spare = {}

    def close(self) -> None:
        """Cancel what is unfinished, and wait for the threads."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for search in chain(*self._waiting.values(), *(batches.running for batches in self._batches)):
            search.cancel()

    def _work(self, batches: _Batches) -> None:
        while (admitted := self._admit(batches.running)) is not None:
            batches.step(admitted)
            del admitted  # or its models would stay in memory while the thread is idle

    def _admit(self, running: set[_Search]) -> list[_Search] | None:
        """Wait for work, and take no more than an even share, so that a light load uses every thread too."""
        with self._changed:
            self._changed.wait_for(lambda: running or self._waiting or self._is_closed)
            if self._is_closed:
                return None
            load = sum(map(len, self._waiting.values())) + sum(len(batches.running) for batches in self._batches)
            share = min(self._batch_size, math.ceil(load / len(self._batches)))
            admitted = []
            while self._waiting and len(running) < share and self._has_places(running):
                if not (search := self._next_waiting(running)).cancelled():
                    running.add(search)
                    admitted.append(search)
            return admitted

    def _next_waiting(self, running: set[_Search]) -> _Search:
        """Take the earliest search of the model that has the fewest on this thread."""
        counts = Counter(search.network for search in running)
        network = min(self._waiting, key=counts.__getitem__)
        queue = self._waiting.pop(network)
        if len(queue) > 1:
            self._waiting[network] = queue
        return queue.popleft()

    def _has_places(self, running: set[_Search]) -> bool:
        return sum(search.query.settings.beam_size for search in running) < self._most_places
