"""Shares the tuner's time among its stages."""

import time


class OutOfTimeError(Exception):
    """The budget is spent, or the caller has gone."""


class Budget:
    def __init__(self, seconds: float, stages: int) -> None:
        self._deadline = time.monotonic() + seconds
        self._stages = stages
        self._begun = 0
        self._stage_deadline = self._deadline

    @property
    def progress(self) -> float:
        return max(self._begun - 1, 0) / self._stages

    def begin_stage(self) -> None:
        """Give the next stage an equal share of the time that is left."""
        now = time.monotonic()
        self._stage_deadline = now + (self._deadline - now) / (self._stages - self._begun)
        self._begun += 1

    def may_repeat(self) -> bool:
        """Whether the stage has time to repeat timings. Once it has not, it times each level only once."""
        return time.monotonic() < self._stage_deadline

    def seconds_left(self) -> float:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise OutOfTimeError
        return seconds

    def cancel(self) -> None:
        self._deadline = 0.0
