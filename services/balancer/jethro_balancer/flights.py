"""Sentences between the queue and their answer. Equal sentences share one flight, and one cache entry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jethro.pair import Pair
from jethro_balancer import metrics
from jethro_balancer.cache import Cache, Key
from jethro_balancer.clock import Clock
from jethro_balancer.job import Job, Outcome, Sentence

if TYPE_CHECKING:
    from jethro_balancer.engines import Engine

QUARANTINE_SECONDS = 3600.0
QUARANTINE_SENTENCES = 10_000
QUARANTINED = Outcome(error="two engines died or froze on it, so it is in quarantine")


@dataclass(eq=False, slots=True)
class Flight:
    key: Key
    words: int
    sentences: list[Sentence]  # all that wait for it; empty once it is settled
    running_on: set["Engine"] = field(default_factory=set)
    risked: int = 0  # engines that it runs on, or that failed while it ran
    refused_by: dict["Engine", Outcome] = field(default_factory=dict)

    @property
    def is_wanted(self) -> bool:
        return any(not sentence.job.is_closed for sentence in self.sentences)


class Flights:
    def __init__(self, pair: Pair, cache: Cache, clock: Clock, on_answer: Callable[[Job], None]) -> None:
        self.model = ""
        self._pair = pair
        self._cache = cache
        self._clock = clock
        self._on_answer = on_answer
        self._shared: dict[Key, Flight] = {}
        self._quarantined_until: dict[int, float] = {}  # by hash, so that no text is kept
        self._answered = metrics.by_label(metrics.SENTENCES, pair, metrics.SENTENCE_OUTCOMES)

    def recall(self, sentence: Sentence) -> bool:
        """Answer a sentence that needs no engine, and say whether it was one."""
        if outcome := self._cache.get(self._key(sentence)):
            self._answered["cached"].inc()
        elif self._quarantined_until and self._quarantined_until.get(hash(sentence.text), 0) > self._clock.time():
            outcome = QUARANTINED
            self._answered["untranslated"].inc()
        else:
            return False
        sentence.job.answer(sentence, outcome)
        return True

    def board(self, sentence: Sentence) -> Flight | None:
        """Return a new flight for a sentence that has left the queue, unless it needs none of its own."""
        if self.recall(sentence):
            self._stop_running(sentence.job)
            return None
        key = self._key(sentence)
        if key in self._shared:
            self._shared[key].sentences.append(sentence)
            return None
        flight = Flight(key, sentence.words, [sentence])
        if self._cache.max_bytes:
            self._shared[key] = flight
        return flight

    def settle(self, flight: Flight, outcome: Outcome) -> None:
        """Answer the flight's sentences. Only the first outcome counts."""
        if not outcome.error:
            self._cache.put(flight.key, outcome)
        for index, sentence in enumerate(flight.sentences):
            if not sentence.job.is_closed:
                self._answered["untranslated" if outcome.error else "shared" if index else "translated"].inc()
                sentence.job.answer(sentence, outcome)
                self._stop_running(sentence.job)
        self.drop(flight)

    def drop(self, flight: Flight) -> None:
        flight.sentences = []
        if self._shared.get(flight.key) is flight:
            del self._shared[flight.key]

    def quarantine(self, flight: Flight) -> None:
        self._quarantined_until[hash(flight.key.text)] = self._clock.time() + QUARANTINE_SECONDS
        if len(self._quarantined_until) > QUARANTINE_SENTENCES:
            del self._quarantined_until[next(iter(self._quarantined_until))]
        self.settle(flight, QUARANTINED)

    def _key(self, sentence: Sentence) -> Key:
        return Key(self._pair, self.model, sentence.job.spec.effort, sentence.text)

    def _stop_running(self, job: Job) -> None:
        job.running -= 1
        self._on_answer(job)
