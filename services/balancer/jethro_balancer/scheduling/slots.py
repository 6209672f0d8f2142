"""Engines as the scheduler sees them: the calls in their slots, their speed, and which is best for the next call."""

from collections.abc import Container
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Protocol

from jethro.transport.tracing import Headers
from jethro.v1.balancer_pb2 import EngineOptions
from jethro_balancer.scheduling.cache import Key
from jethro_balancer.scheduling.clock import Timer
from jethro_balancer.scheduling.job import Outcome, Sentence
from jethro_balancer.scheduling.ranking import Ranking

# Until an engine is measured, assume a slow one, so that it is not taken for frozen.
UNKNOWN_SECONDS_PER_WORD = 0.05
_CALL_WORDS = 3  # the fixed cost of a call, in words
_DECAY = 0.9  # the weight that earlier measurements keep at each new one


class Delay(IntEnum):
    """How late a call is. After the last, it is abandoned."""

    NONE = 0
    STRAGGLING = 1  # it is repeated, if a slot is idle
    OVERDUE = 2  # it moves to another engine, though its answer is still welcome


@dataclass(eq=False, slots=True)
class Flight:
    """A text that has left the queue and is not yet answered. It may take several calls."""

    key: Key
    options: EngineOptions
    words: int
    sentences: list[Sentence]  # all that wait for it; empty once it is settled
    calls: list["Call"] = field(default_factory=list)  # running now
    failures: int = 0  # times that an engine failed while it ran
    refusals: list[tuple["Engine", Outcome]] = field(default_factory=list)
    is_translated: bool = False

    @property
    def is_wanted(self) -> bool:
        return any(not sentence.job.is_closed for sentence in self.sentences)


@dataclass(eq=False, slots=True)
class Call:
    """One unit of sentences in one slot."""

    engine: "Engine"
    flights: list[Flight]
    started: float
    delay: Delay = Delay.NONE
    timer: Timer | None = None

    @property
    def effort(self) -> int:
        return self.flights[0].options.effort

    @property
    def trace(self) -> Headers:
        """The tracing headers of the first job that waits for the call."""
        return self.flights[0].sentences[0].job.trace if self.flights[0].sentences else ()

    @property
    def words(self) -> int:
        return sum(flight.words for flight in self.flights) + _CALL_WORDS


class CallRunner(Protocol):
    """The part of a driver that the scheduler uses. It reports back through `answered` and `lost`."""

    def start(self, call: Call) -> None: ...

    def abandon(self, call: Call) -> None:
        """Stop waiting for the call, and report nothing about it."""

    def recover(self) -> None:
        """The engine was ejected: probe it until it can be admitted again."""


@dataclass(eq=False, slots=True)
class Engine:
    url: str
    driver: CallRunner
    slots: int = 0
    share: int | None = None  # of its slots, where other balancers use it too
    model: str = ""
    generation: str = ""
    problem: str = "not probed yet"  # empty while it is ready
    is_on_probation: bool = False  # it has translated nothing since it was ejected
    is_retired: bool = False  # it is leaving, and only finishes its calls
    is_isolated: bool = False  # it takes only suspects, one at a time
    tuned_seconds_per_word: float = 0.0
    calls: dict[Call, None] = field(default_factory=dict)
    last_answer: float = float("-inf")
    refusals_in_a_row: int = 0
    translated_sentences: int = 0
    # Decaying sums of seconds and words. Each effort has its own, since their costs differ many times over.
    _measured: dict[int, tuple[float, float]] = field(default_factory=dict)

    @property
    def usable_slots(self) -> int:
        return self.slots if self.share is None else min(self.share, self.slots)

    @property
    def is_silent(self) -> bool:
        """Whether it has answered nothing since its oldest call began, and so may be frozen."""
        return bool(self.calls) and self.last_answer <= next(iter(self.calls)).started

    @property
    def has_overdue_call(self) -> bool:
        return any(call.delay is Delay.OVERDUE for call in self.calls)

    def measure(self, call: Call, seconds: float) -> None:
        past_seconds, past_words = self._measured.pop(call.effort, (0.0, 0.0))
        self._measured[call.effort] = _DECAY * past_seconds + seconds, _DECAY * past_words + call.words

    def expected_seconds(self, call: Call) -> float:
        seconds, words = self._measured.get(call.effort, (self.tuned_seconds_per_word or UNKNOWN_SECONDS_PER_WORD, 1))
        return call.words * seconds / words

    @property
    def seconds_per_word(self) -> float:
        """The time that one slot takes for a word, at the effort used last. 0 if unknown."""
        seconds, words = next(reversed(self._measured.values()), (self.tuned_seconds_per_word, 1))
        return seconds / words


class Engines:
    """The engines of one pair that are ready."""

    def __init__(self) -> None:
        self.ready: dict[Engine, None] = {}
        self._free: Ranking[Engine] = Ranking()

    def refresh(self, engine: Engine) -> None:
        """Take note of a change in the engine's state."""
        if engine.problem:
            self.ready.pop(engine, None)
        else:
            self.ready[engine] = None
        busy = len(engine.calls)
        if engine.problem or engine.is_isolated or busy >= engine.usable_slots:
            self._free.discard(engine)
        else:
            # Faster engines first, and equal ones evenly. One of unknown speed goes first, to be measured.
            self._free.set(engine, (engine.seconds_per_word or 1e-9) * (1 + busy / engine.usable_slots))

    def best_free(self, avoid: Container[Engine] = ()) -> Engine | None:
        return self._free.first(avoid)
