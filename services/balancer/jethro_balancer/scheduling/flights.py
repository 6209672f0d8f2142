"""Starts and settles flights, so that equal sentences share one call to an engine, and one cache entry."""

from collections.abc import Callable

from jethro.pair import Pair
from jethro_balancer import metrics
from jethro_balancer.scheduling.cache import Cache, Key, ModelId
from jethro_balancer.scheduling.clock import Clock
from jethro_balancer.scheduling.job import Job, Outcome, PendingSentence
from jethro_balancer.scheduling.slots import Flight

MAX_FAILURES = 2
BLAME_SECONDS = 600.0
BLAMED_SENTENCES = 10_000
QUARANTINED = Outcome(error="engines died or froze on it twice, so it is in quarantine")
TIMED_OUT = Outcome(error="engines ran out of time on it twice")


class Flights:
    def __init__(self, pair: Pair, cache: Cache, clock: Clock, on_answer: Callable[[Job], None]) -> None:
        self.models: frozenset[ModelId] = frozenset()
        self._pair = pair
        self._cache = cache
        self._clock = clock
        self._on_answer = on_answer
        self._shared: dict[Key, Flight] = {}
        # Each text's failures and their expiry, kept after its job in case that is sent again. The key is a hash.
        self._blame: dict[int, tuple[int, float]] = {}
        self._answered = metrics.by_label(metrics.SENTENCES, pair, metrics.SENTENCE_OUTCOMES)

    def recall(self, sentence: PendingSentence) -> bool:
        """Answer a sentence from the cache or the quarantine. Return False if it needs an engine."""
        if self._cache.max_bytes and (outcome := self._cache.get(self._key(sentence))):
            self._answered["cached"].inc()
        elif self.failures_of(sentence.text) >= MAX_FAILURES:
            outcome = QUARANTINED
            self._answered["untranslated"].inc()
        else:
            return False
        sentence.job.answer(sentence, outcome)
        return True

    def join_or_start(self, sentence: PendingSentence) -> Flight | None:
        """Return a new flight for a sentence, or None if it was answered or joined an equal one's flight."""
        if self.recall(sentence):
            self._stop_running(sentence.job)
            sentence.job.notify()  # the job may now be complete
            return None
        key = self._key(sentence)
        if key in self._shared:
            self._shared[key].sentences.append(sentence)
            return None
        job, failures = sentence.job, self.failures_of(sentence.text)
        flight = Flight(key, job.options, sentence.words, [sentence], job.flow, sentence.prepaid, failures=failures)
        if self._cache.max_bytes:
            self._shared[key] = flight
        return flight

    def settle(self, flight: Flight, outcome: Outcome, model: ModelId | None = None) -> None:
        """Answer the flight's sentences with what `model` gave. Only the first outcome counts."""
        if not outcome.is_failure:
            if model in flight.key.models:  # otherwise the model changed while the flight waited for another call
                self._cache.put(flight.key, outcome)
            self._blame.pop(hash(flight.key.text), None)
            flight.is_translated = True
        for index, sentence in enumerate(flight.sentences):
            if not sentence.job.is_closed:
                self._answered["untranslated" if outcome.error else "shared" if index else "translated"].inc()
                self._stop_running(sentence.job)
                sentence.job.answer(sentence, outcome)
        self.drop(flight)

    def drop(self, flight: Flight) -> None:
        flight.sentences = []
        if self._shared and self._shared.get(flight.key) is flight:
            del self._shared[flight.key]

    def blame(self, flight: Flight) -> None:
        flight.failures += 1
        if not flight.is_translated and flight.failures > self.failures_of(flight.key.text):
            self._blame[hash(flight.key.text)] = flight.failures, self._clock.time() + BLAME_SECONDS
        if len(self._blame) > BLAMED_SENTENCES:
            del self._blame[next(iter(self._blame))]

    def failures_of(self, text: str) -> int:
        if not self._blame:
            return 0
        failures, expiry = self._blame.get(hash(text), (0, 0.0))
        return failures if failures and expiry > self._clock.time() else 0

    def _key(self, sentence: PendingSentence) -> Key:
        spec = sentence.job.spec
        owner = spec.caller if spec.verified else ""
        return Key(self._pair, self.models, sentence.job.options_key, sentence.text, sentence.extras, owner)

    def _stop_running(self, job: Job) -> None:
        job.running -= 1
        self._on_answer(job)
