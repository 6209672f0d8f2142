"""Converts the engine time that a call took into words, which is the unit that policies count in."""

from jethro_balancer.scheduling.job import Outcome

_STEP = 1.05  # how far one call can move the typical cost


class _TypicalCost:
    """About the median of recent seconds for a word. A few very dear sentences hardly move it."""

    def __init__(self) -> None:
        self._seconds_per_word = 0.0

    def in_words(self, seconds: float, words: int) -> float:
        if seconds <= 0:
            return words
        typical = self._seconds_per_word or seconds / words
        self._seconds_per_word = min(max(seconds / words, typical / _STEP), typical * _STEP)
        return seconds / self._seconds_per_word


class Costs:
    """A call costs as many words as ordinary text would get translated with the same engine time.

    That is the CPU time that the engine reports, since in a batch a sentence's duration depends on its neighbours.
    For an engine that reports none it is the time in the slot.
    """

    def __init__(self) -> None:
        self._reported, self._in_slot = _TypicalCost(), _TypicalCost()

    def of_call(self, words: int, seconds: float, outcome: Outcome | None) -> float:
        in_slot = self._in_slot.in_words(seconds, words)
        return self._reported.in_words(outcome.cost_seconds, words) if outcome and outcome.cost_seconds else in_slot
