"""Engines as the scheduler sees them: the calls in their slots, their speed, and which is best for the next call."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from typing import Protocol

from jethro.transport.tracing import Headers
from jethro.v1.balancer_pb2 import EngineOptions
from jethro_balancer.scheduling.cache import Key, ModelId
from jethro_balancer.scheduling.clock import Clock, Timer
from jethro_balancer.scheduling.job import FlowName, Outcome, PendingSentence
from jethro_balancer.scheduling.ranking import Ranking

# Until an engine is measured, assume a slow one, so that it is not taken for frozen.
UNKNOWN_SECONDS_PER_WORD = 0.05
MAX_REFUSALS_IN_A_ROW = 5
_CALL_WORDS = 3  # the fixed cost of a call, in words
_DECAY = 0.9  # the weight that earlier measurements keep at each new one

Dispatch = Callable[[], None]  # has a scheduler start the calls that it can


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
    sentences: list[PendingSentence]  # all that wait for it; empty once it is settled
    flow: FlowName  # of the first, which pays for the calls
    prepaid: float  # as in that sentence, until a call has been charged
    number: int = field(default_factory=count().__next__)
    calls: list["Call"] = field(default_factory=list)  # running now
    failures: int = 0  # times that an engine failed while it ran
    stalls: int = 0  # those of its failures where the engine went on working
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
    model: ModelId  # that of its engine when it started
    is_repeat: bool  # another call for its sentence was running when it started
    delay: Delay = Delay.NONE
    timer: Timer | None = None
    words: int = field(init=False)
    caller: str = field(init=False)
    effort: int = field(init=False)

    def __post_init__(self) -> None:
        self.words = sum(flight.words for flight in self.flights) + _CALL_WORDS
        self.caller, self.effort = self.flights[0].flow.caller, self.flights[0].options.effort

    @property
    def trace(self) -> Headers:
        """The tracing headers of the first job that waits for the call."""
        return self.flights[0].sentences[0].job.trace if self.flights[0].sentences else ()


class CallRunner(Protocol):
    """The part of a driver that the scheduler uses. It reports back through `answered` and `lost`."""

    def start(self, call: Call) -> None: ...

    def abandon(self, call: Call) -> None:
        """Stop waiting for the call, and report nothing about it."""

    def check(self) -> None:
        """Probe the engine now. Report through `probed`, or eject it."""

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
    shared: "SharedSlots | None" = None  # set if it is one pair's view of an engine of many pairs
    is_loading: bool = False  # it is not ready only because its model is on the way
    is_on_probation: bool = False  # it has translated nothing since it was ejected
    is_retired: bool = False  # it is leaving, and only finishes its calls
    is_isolated: bool = False  # it takes only suspects, one at a time
    tuned_seconds_per_word: float = 0.0
    calls: dict[Call, None] = field(default_factory=dict)
    last_answer: float = float("-inf")
    last_probe: float = float("-inf")  # that passed
    last_ejection: float = float("-inf")
    refusals_in_a_row: int = 0
    failures_in_a_row: int = 0  # refusals, translations that it rejected itself, and overdue calls
    refuses_wrongly: bool = False  # since its last translation, it has refused what another engine translated
    translated_sentences: int = 0
    # Decaying sums of seconds and words. Each effort has its own, since their costs differ many times over.
    _measured: dict[int, tuple[float, float]] = field(default_factory=dict)

    @property
    def usable_slots(self) -> int:
        return self.slots if self.share is None else min(self.share, self.slots)

    @property
    def model_id(self) -> ModelId:
        return ModelId(self.model, self.generation)

    @property
    def all_calls(self) -> Collection[Call]:
        """Its calls, including those of the other pairs that it serves."""
        return self.shared.calls if self.shared else self.calls

    @property
    def is_wanted_elsewhere(self) -> bool:
        """Whether another balancer or another pair waits for a slot that its calls hold."""
        return self.shared.is_wanted_by_others(self) if self.shared else len(self.calls) > self.usable_slots

    @property
    def is_silent(self) -> bool:
        """Whether it has answered nothing since its oldest call began, and so may be frozen."""
        return bool(self.calls) and self.last_answer <= next(iter(self.calls)).started

    @property
    def last_heard(self) -> float:
        return max(self.last_answer, self.last_probe)

    def has_outlived(self, call: Call) -> bool:
        """Whether it has gone on working since the call began."""
        return not self.problem and self.last_ejection < call.started < self.last_heard

    @property
    def has_overdue_call(self) -> bool:
        return any(call.delay is Delay.OVERDUE for call in self.all_calls)

    @property
    def is_proven_to_refuse(self) -> bool:
        """Refusals alone prove nothing, or a caller could eject engines with sentences that all would refuse."""
        return not self.problem and self.refuses_wrongly and self.refusals_in_a_row >= MAX_REFUSALS_IN_A_ROW

    @property
    def is_failing(self) -> bool:
        """Whether it is in use but translates nothing. The text may be at fault, so this is shown and not acted on."""
        return not self.problem and self.failures_in_a_row >= MAX_REFUSALS_IN_A_ROW

    def note_translation(self, refusers: Collection["Engine"]) -> None:
        """It has translated a sentence, which `refusers` would not."""
        self.refusals_in_a_row, self.is_on_probation, self.refuses_wrongly = 0, False, False
        self.translated_sentences += 1
        for refuser in refusers:
            refuser.refuses_wrongly |= refuser.refusals_in_a_row > 0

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


class SharedSlots:
    """The slots of an engine of many pairs, which the pairs' schedulers share.

    A scheduler that is refused a slot is woken when one is free. The pair with the fewest calls goes first, so busy
    pairs get equal shares, and one that is alone gets all. While a pair isolates the engine, no other starts a call.
    """

    def __init__(self, clock: Clock) -> None:
        self.slots = 0
        self.calls: dict[Call, None] = {}
        self._clock = clock
        self._refused: dict[Engine, Dispatch] = {}  # the earliest first
        self._isolating: dict[Engine, Dispatch] = {}
        self._turn: Engine | None = None  # it may start one call ahead of those that were refused
        self._is_wake_due = False

    def resize(self, slots: int) -> None:
        if slots != self.slots:
            self.slots = slots
            self._wake_soon()

    def admits(self, engine: Engine, dispatch: Dispatch) -> bool:
        """Whether a pair may start a call now. If not, `dispatch` is called when it may."""
        if self._has_room and (engine is self._turn or self._refused.keys() <= {engine}):
            return True
        self._refused.setdefault(engine, dispatch)
        if self._has_room:
            self._wake_soon()
        return False

    def is_wanted_by_others(self, engine: Engine) -> bool:
        return len(self.calls) > self.slots or not self._refused.keys() <= {engine}

    def add(self, call: Call) -> None:
        self.calls[call], self._turn = None, None

    def remove(self, call: Call) -> None:
        del self.calls[call]
        self._wake_soon()

    def note_isolation(self, engine: Engine, dispatch: Dispatch) -> None:
        if engine.is_isolated:
            self._isolating[engine] = dispatch
        elif self._isolating.pop(engine, None):
            self._wake_soon()

    @property
    def _has_room(self) -> bool:
        return len(self.calls) < self.slots and not self._isolating

    def _wake_soon(self) -> None:
        """Wake the waiting pairs on the clock's next turn, since the caller is a scheduler in mid-event."""
        if (self._refused or self._isolating) and not self._is_wake_due:
            self._is_wake_due = True
            self._clock.call_later(0, self._wake)

    def _wake(self) -> None:
        self._is_wake_due = False
        for dispatch in list(self._isolating.values()):
            dispatch()
        while self._has_room and self._refused:
            self._turn = min(self._refused, key=lambda engine: len(engine.calls))
            self._refused.pop(self._turn)()
        self._turn = None


class Engines:
    """The engines of one pair that are ready or loading. `dispatch` is called when another pair frees a slot."""

    def __init__(self, dispatch: Dispatch) -> None:
        self.ready: dict[Engine, None] = {}
        self.loading: set[Engine] = set()
        self._free: Ranking[Engine] = Ranking()
        self._dispatch = dispatch

    def refresh(self, engine: Engine) -> None:
        """Take note of a change in the engine's state."""
        if engine.problem:
            self.ready.pop(engine, None)
        else:
            self.ready[engine] = None
        if engine.is_loading:
            self.loading.add(engine)
        else:
            self.loading.discard(engine)
        if engine.shared:
            engine.shared.note_isolation(engine, self._dispatch)
        busy = len(engine.calls)
        if engine.problem or engine.is_isolated or busy >= engine.usable_slots:
            self._free.discard(engine)
        else:
            # Faster engines first, and equal ones evenly. One of unknown speed goes first, to be measured.
            self._free.set(engine, (engine.seconds_per_word or 1e-9) * (1 + busy / engine.usable_slots))

    def best_free(self, avoid: Collection[Engine] = ()) -> Engine | None:
        while (
            (engine := self._free.first(avoid)) and engine.shared and not engine.shared.admits(engine, self._dispatch)
        ):
            avoid = {*avoid, engine}
        return engine
