"""The models of an engine of many pairs: loaded on first use, and dropped to stay within a memory limit.

Invariants:
- The models that take sentences fit the limit together, unless there is only one.
- A model is dropped only when no sentence is running on it. If every model is busy when another needs room, the least
  recently used takes no more sentences, and goes when its last has finished. So busy pairs take turns.
- All state belongs to the event loop. Downloads and conversions run on threads of their own.
"""

import asyncio
import gc
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

import structlog

from jethro.moses_protocol.many_pairs import UNLOADED, ModelStatus, Offer
from jethro.pair import Pair
from jethro.serving.heap import trim_heap
from jethro.transport.backoff import backoff
from jethro_engine.engine import Engine
from jethro_engine.errors import ModelError, NotLoadedError
from jethro_engine.loading.model import Model
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.workers import Workers

MAX_LOADS_AT_ONCE = 4  # each holds a model's memory beyond the limit, until there is room for it
TURN_SECONDS = 2.0  # a busy model keeps its place at least this long, so that loading is worth its cost
FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS = 5.0, 300.0
RELIST_SECONDS = 600.0
VOCABULARY_BYTES = 16 << 20  # what a model takes besides its weights

_Result = TypeVar("_Result")

log = structlog.get_logger()


class ModelSource(Protocol):
    """Where models come from. Each method blocks, and fails with `ModelError`."""

    def pairs(self) -> Sequence[Pair]: ...

    def on_disk(self) -> Collection[Pair]: ...

    def fetch(self, pair: Pair) -> str:
        """Download the pair's model if need be, and return its folder or name."""

    def load(self, pair: Pair, name: str) -> Model: ...


@dataclass(eq=False)
class _Loaded:
    engine: Engine
    size_bytes: int
    turn_ends: float
    last_used: float = field(default_factory=time.monotonic)
    running: int = 0  # sentences
    is_awaited: bool = True  # it has been asked for, and its first sentence has yet to come

    @property
    def is_busy(self) -> bool:
        return self.running > 0 or self.is_awaited


class Holdings(NamedTuple):
    """The models that an engine holds, and how often it has loaded one."""

    bytes_by_pair: Mapping[str, int]
    loads: int
    failed_loads: int = 0


def size_of(model: Model) -> int:
    return model.network.weight_bytes + VOCABULARY_BYTES


class _Failure(NamedTuple):
    problem: str
    retry_at: float
    waits: Iterator[float]


class ModelPool:
    def __init__(self, source: ModelSource, workers: Workers, settings: SearchSettings, max_bytes: int) -> None:
        self._source = source
        self.workers = workers
        self._settings = settings
        self._max_bytes = max_bytes
        self._pairs = {str(pair): pair for pair in source.pairs()}
        self._on_disk = source.on_disk()
        self._loaded: dict[str, _Loaded] = {}
        self._loading: dict[str, asyncio.Task[None]] = {}
        self._failures: dict[str, _Failure] = {}
        self._loads = self._failed_loads = 0
        self._load_permits = asyncio.Semaphore(MAX_LOADS_AT_ONCE)
        self._making_room = asyncio.Lock()
        self._became_idle = asyncio.Event()

    def offer(self) -> Offer:
        statuses = {pair: self._status(pair) for pair in (*self._loaded, *self._loading, *self._failures)}
        models = {pair: status for pair, status in statuses.items() if status != UNLOADED}
        return Offer(self.workers.slots, list(self._pairs), models, sorted(map(str, self._on_disk)))

    def holdings(self) -> Holdings:
        """Any thread may ask for them."""
        sizes = {pair: loaded.size_bytes for pair, loaded in self._loaded.copy().items()}
        return Holdings(sizes, self._loads, self._failed_loads)

    async def follow_source(self) -> None:
        """List the pairs again now and then, since the catalogue may have grown or come back within reach."""
        while True:
            await asyncio.sleep(RELIST_SECONDS)
            try:
                self._pairs = {str(pair): pair for pair in await _in_thread(self._source.pairs)}
                self._on_disk = await _in_thread(self._source.on_disk)
            except ModelError as error:
                log.warning("cannot list the pairs; the last known stay", problem=str(error))

    async def load(self, pair: str, wait_seconds: float | None) -> ModelStatus:
        """Start to load the pair's model if need be, and wait for it. The load goes on if the caller leaves."""
        if pair not in self._pairs:
            return ModelStatus("failed", problem=f"the engine has no model for {pair[:100]}")
        if self._status(pair) == UNLOADED:
            self._loading[pair] = asyncio.create_task(self._load(pair))
        if pair in self._loaded:
            self._loaded[pair].last_used = time.monotonic()
        elif pair in self._loading:
            await asyncio.wait([self._loading[pair]], timeout=wait_seconds)
        return self._status(pair)

    @contextmanager
    def use(self, pair: str, name: str) -> Iterator[Engine]:
        """Keep a model in memory for one sentence. Raise `NotLoadedError` unless the pair has this very model."""
        loaded = self._loaded.get(pair)
        if not loaded or loaded.engine.model.name != name:
            raise NotLoadedError
        loaded.running, loaded.is_awaited = loaded.running + 1, False
        try:
            yield loaded.engine
        finally:
            loaded.running, loaded.last_used = loaded.running - 1, time.monotonic()
            if not loaded.running:
                self._became_idle.set()

    def _status(self, pair: str) -> ModelStatus:
        if pair in self._loaded:
            return ModelStatus("loaded", self._loaded[pair].engine.model.name)
        if pair in self._loading:
            return ModelStatus("loading")
        if pair in self._failures and time.monotonic() < self._failures[pair].retry_at:
            return ModelStatus("failed", problem=self._failures[pair].problem)
        return UNLOADED

    async def _load(self, pair: str) -> None:
        try:
            tags = self._pairs[pair]
            name = await _in_thread(partial(self._source.fetch, tags))  # needs no permit, so a slow one delays no other
            async with self._load_permits:
                model = await _in_thread(partial(self._source.load, tags, name))
                size_bytes = size_of(model)
                async with self._making_room:
                    while self._loaded and self._used_bytes + size_bytes > self._max_bytes:
                        await self._drop_one()
                    engine = Engine.on(self.workers, model, self._settings)
                    self._loaded[pair] = _Loaded(engine, size_bytes, time.monotonic() + TURN_SECONDS)
        except Exception as error:  # one model's failure must not stop the others
            self._failed_loads += 1
            self._note_failure(pair, error)
        else:
            self._loads += 1
            self._failures.pop(pair, None)
            log.info("model loaded", model=model.name, pair=pair, megabytes=size_bytes // 10**6)
        finally:
            del self._loading[pair]

    @property
    def _used_bytes(self) -> int:
        return sum(loaded.size_bytes for loaded in self._loaded.values())

    async def _drop_one(self) -> None:
        pair = await self._choose_to_drop()
        dropped = self._loaded.pop(pair)
        while dropped.running:
            await self._until_one_is_idle(None)
        log.info("model dropped to make room; see --model-memory", model=dropped.engine.model.name, pair=pair)
        del dropped
        self.workers.release_memory()
        gc.collect()  # a vocabulary's caches refer back to it
        trim_heap()

    async def _choose_to_drop(self) -> str:
        """The least recently used of the idle models. If all are busy, wait until one is idle or has had its turn."""
        while True:
            now, loaded = time.monotonic(), self._loaded
            if free := [pair for pair, each in loaded.items() if not each.is_busy or each.turn_ends <= now]:
                return min(free, key=lambda pair: (loaded[pair].running > 0, loaded[pair].last_used))
            await self._until_one_is_idle(min(each.turn_ends for each in loaded.values()) - now)

    async def _until_one_is_idle(self, most_seconds: float | None) -> None:
        self._became_idle.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(most_seconds):
                await self._became_idle.wait()

    def _note_failure(self, pair: str, error: Exception) -> None:
        is_expected = isinstance(error, ModelError)
        problem = str(error) if is_expected else f"internal error ({type(error).__name__}); see the engine's log"
        log.error("model not loaded", pair=pair, problem=problem, exc_info=not is_expected)
        earlier = self._failures.get(pair)
        waits = earlier.waits if earlier else backoff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS)
        self._failures[pair] = _Failure(problem, time.monotonic() + next(waits), waits)


async def _in_thread(work: Callable[[], _Result]) -> _Result:
    """Like `asyncio.to_thread`, but on a daemon thread, so that a download cannot keep the engine from stopping."""
    future: Future[_Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
