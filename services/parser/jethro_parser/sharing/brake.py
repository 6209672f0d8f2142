"""Watches the memory that the parser really uses, for what the budget cannot know.

gRPC tells a message's size only once all of it is in memory, and a job's cost is an estimate. So:

- Each caller's requests are read a few at a time. If the process does not grow meanwhile, they are silent or slow: they
  give up their turns at once, and are still read.
- Past `--max-memory`, it ends what could be taking more: the largest job, or the reads of the callers that have most.

Resident memory is known only on Linux. Elsewhere reads give up their turns at once, and nothing is refused.
"""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

import structlog

from jethro.errors import JethroError, past_limit
from jethro.serving.heap import trim_heap
from jethro_parser.sharing.budget import overloaded
from jethro_parser.sharing.process import resident_bytes

Result = TypeVar("Result")

READS_AT_ONCE = 3
TICK_SECONDS = 0.01
_GROWTH_BYTES = 1 << 20  # in a tick, which shows that requests are pouring in
_TICKS_FOR_A_TURN = 200  # the longest, while they are
_TICKS_FOR_A_READ = 2  # one that is older is not just a small request on its way through gRPC
_TICKS_TO_FREE = 20  # for what was ended to give its memory back

log = structlog.get_logger()


@dataclass(eq=False, slots=True)
class _Watched:
    reader: str | None  # the caller of a read; None for a job
    size: int  # the most that it is thought to take
    tick: int
    deadline: asyncio.Timeout
    verdict: JethroError | None = None


@dataclass(slots=True)
class _Line:
    """One caller's reads."""

    since: int  # the tick at which its turns were last all free
    turns: set[object] = field(default_factory=set)
    waiting: deque[asyncio.Future[None]] = field(default_factory=deque)

    def admit(self) -> None:
        while self.waiting and len(self.turns) < READS_AT_ONCE:
            if not (turn := self.waiting.popleft()).cancelled():
                self.turns.add(turn)
                turn.set_result(None)


class Brake:
    def __init__(self, max_memory: int, measure: Callable[[], int] = resident_bytes) -> None:
        self._max_memory = max_memory
        self._measure = measure
        self._lines: dict[str, _Line] = {}
        self._watched: dict[_Watched, None] = {}
        self._is_ticking = False
        self._tick = self._calm_until = self._grew_at = 0
        self._resident = measure()

    async def read_first(self, caller: str, most: int, read: Callable[[], Awaitable[Result]], seconds: float) -> Result:
        """Wait for one of the caller's turns, and `read` the first message of a call, or raise `TimeoutError`."""
        line, turn = self._lines.setdefault(caller, _Line(self._tick)), asyncio.get_running_loop().create_future()
        line.waiting.append(turn)
        line.admit()
        try:
            await turn
            return await self._watch(caller, most, read, seconds)
        finally:
            line.turns.discard(turn)
            line.admit()
            if not line.turns and self._lines.get(caller) is line:
                del self._lines[caller]

    async def read(self, caller: str, most: int, read: Callable[[], Awaitable[Result]]) -> Result:
        """Read a message of up to so many bytes. Raises `JethroError` if it has to be refused."""
        return await self._watch(caller, most, read, None)

    async def work(self, size: int, work: Callable[[], Awaitable[Result]]) -> Result:
        """Run a job that is thought to take so many bytes. Raises `JethroError` if it has to be ended."""
        return await self._watch(None, size, work, None)

    async def _watch(
        self, reader: str | None, size: int, action: Callable[[], Awaitable[Result]], seconds: float | None
    ) -> Result:
        watched = _Watched(reader, size, self._tick, asyncio.timeout(seconds))
        self._watched[watched] = None
        self._keep_ticking()
        try:
            async with watched.deadline:
                return await action()
        except TimeoutError:
            if watched.verdict:
                raise watched.verdict from None
            raise
        finally:
            del self._watched[watched]
            watched.verdict = None

    def _keep_ticking(self) -> None:
        if not self._is_ticking:
            self._is_ticking = True
            asyncio.get_running_loop().call_later(TICK_SECONDS, self._look)

    def _look(self) -> None:
        self._is_ticking, self._tick = False, self._tick + 1
        before, self._resident = self._resident, self._measure()
        if self._resident - before >= _GROWTH_BYTES:
            self._grew_at = self._tick
        if self._resident > self._max_memory and (self._tick >= self._calm_until or self._grew_at == self._tick):
            self._shed()
        for caller, line in list(self._lines.items()):
            if self._grew_at <= line.since or self._tick - line.since >= _TICKS_FOR_A_TURN:
                line.since = self._tick
                line.turns.clear()
                line.admit()
                if not line.turns:
                    del self._lines[caller]
        if self._watched or self._lines:
            self._keep_ticking()

    def _shed(self) -> None:
        self._calm_until = self._tick + _TICKS_TO_FREE
        trim_heap()  # gRPC frees its buffers in small pieces
        if self._measure() <= self._max_memory:
            return
        live = [each for each in self._watched if not (each.verdict or each.deadline.expired())]
        reads = [each for each in live if each.reader is not None and self._tick - each.tick >= _TICKS_FOR_A_READ]
        job = max((each for each in live if each.reader is None), key=lambda each: each.size, default=None)
        if job and job.size >= sum(each.size for each in reads):
            ended = [job]
        else:
            counts = Counter(each.reader for each in reads)
            most = max(counts.values(), default=0)
            ended = [each for each in reads if 2 * counts[each.reader] > most]
        for each in ended:
            if each is job and job.size > self._max_memory:
                each.verdict = past_limit("the document takes too much memory; divide it", "max_memory")
            else:
                each.verdict = overloaded("the parser is short of memory (its --max-memory)")
            each.deadline.reschedule(0)
        if ended:
            log.warning("short of memory; calls ended", calls=len(ended), megabytes=self._resident >> 20)
