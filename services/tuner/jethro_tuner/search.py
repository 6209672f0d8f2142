"""Finds an engine's slots, and a size class's levels. It does no I/O of its own."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from jethro.levels import PARALLELISMS, Level
from jethro_tuner.comparison import Verdict, compare

LEVEL_GAIN = 0.10  # the paper's rule
SMALL_GAIN = 0.05  # for a larger unit, or for more slots
# A job with this many words for each sentence in flight keeps them all busy to nearly its end. What a
# level gains on it, it gains on any longer job, so no longer job needs timing.
WORDS_PER_SENTENCE_IN_FLIGHT = 150


class Step(NamedTuple):
    level: Level
    words_per_second: float
    kept: bool
    rounds: int
    is_certain: bool


class Search:
    """`time_job(words, level, number)` gives the seconds for each word of one job. No job is timed twice."""

    def __init__(self, time_job: Callable[[int, Level, int], float], has_time: Callable[[], bool]) -> None:
        self._time_job = cache(time_job)
        self._has_time = has_time

    def levels(self, job_words: int, slots: int, unit_sizes: Sequence[int]) -> Iterator[Step]:
        """The paper's search: the best unit for each parallelism, until one fails to gain 10%."""
        best = None
        for parallelism in _candidates(slots):
            level = Level(parallelism)
            for unit_size in unit_sizes:
                if self._compare(job_words, level, Level(parallelism, unit_size), SMALL_GAIN).is_faster:
                    level = Level(parallelism, unit_size)
            step = self._challenge(job_words, best, level, LEVEL_GAIN)
            yield step
            if not step.kept:
                return
            best = step

    def slots(self, most: int, least: int = 1) -> Iterator[Step]:
        """Try more and more slots, until two steps in a row gain too little. A batching engine gains slowly."""
        best, failures = None, 0
        for slots in [min(least, most), *(each for each in _candidates(most) if each > least)]:
            step = self._challenge(most * WORDS_PER_SENTENCE_IN_FLIGHT, best, Level(slots), SMALL_GAIN)
            yield step
            best, failures = (step, 0) if step.kept else (best, failures + 1)
            if failures == 2:
                return

    def _challenge(self, job_words: int, best: Step | None, level: Level, gain: float) -> Step:
        if best is None:
            speed = 1 / self._time_job(_sample_words(job_words, level), level, 0)
            return Step(level, speed, kept=True, rounds=1, is_certain=True)
        verdict = self._compare(job_words, best.level, level, gain)
        speed = verdict.incumbent_speed / verdict.time_ratio
        return Step(level, speed, verdict.is_faster, verdict.rounds, verdict.is_certain)

    def _compare(self, job_words: int, incumbent: Level, challenger: Level, gain: float) -> Verdict:
        words = max(_sample_words(job_words, level) for level in (incumbent, challenger))
        return compare(partial(self._time_job, words), incumbent, challenger, gain, self._has_time)


def _sample_words(job_words: int, level: Level) -> int:
    return min(job_words, level.parallelism * level.unit_size * WORDS_PER_SENTENCE_IN_FLIGHT)


def _candidates(most: int) -> list[int]:
    """The parallelisms to try. They end with `most`, unless it is too near the one before to gain enough."""
    candidates = [each for each in PARALLELISMS if each <= most]
    return [*candidates, most] if most > 1.15 * candidates[-1] else candidates
