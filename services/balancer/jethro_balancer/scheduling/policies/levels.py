"""The paper's policy: a level for each size class, which follows the load."""

from collections.abc import Sequence

from jethro.levels import PARALLELISMS, SIZE_CLASSES, Level, SizeClass
from jethro_balancer.scheduling.clock import Clock
from jethro_balancer.scheduling.job import Job
from jethro_balancer.scheduling.policies.fixed import LevelledPolicy

START_PARALLELISM = 3
MIN_PARALLELISM = 2
STEPS_UP, STEPS_DOWN = 1, 2
# Requests for each slot, averaged over a period. The paper gives no figures; these did best in simulation.
LOW_LOAD, HIGH_LOAD = 4.0, 8.0

_PAPER_LIMITS = {"xsmall": 4, "small": 8}


class PaperLevels(LevelledPolicy):
    def __init__(self, clock: Clock, period_seconds: float, low: float = LOW_LOAD, high: float = HIGH_LOAD) -> None:
        super().__init__()
        self._clock = clock
        self._period_seconds = period_seconds
        self._low, self._high = low, high
        self._size_classes: Sequence[SizeClass] = ()
        self._parallelism: dict[str, int] = {}
        self._counted_until = clock.time()
        self._request_seconds = 0.0
        self.configure(0, ())
        clock.call_later(period_seconds, self._end_period)

    def configure(self, slots: int, size_classes: Sequence[SizeClass]) -> None:
        super().configure(slots, size_classes)
        self._size_classes = size_classes or _default_size_classes(slots)

    def current_levels(self) -> dict[str, Level]:
        return {each.name: self._step(each, 0) for each in self._size_classes}

    def level_for(self, job: Job) -> Level:
        return self._step([each for each in self._size_classes if each.min_words <= job.spec.words][-1], 0)

    def update(self, job: Job) -> None:
        self._count()
        super().update(job)

    def close(self, job: Job) -> None:
        self._count()
        super().close(job)

    def _count(self) -> None:
        now = self._clock.time()
        self._request_seconds += self.requests * (now - self._counted_until)
        self._counted_until = now

    def _end_period(self) -> None:
        self._count()
        if self.slots:
            load = self._request_seconds / self._period_seconds / self.slots
            steps = -STEPS_DOWN if load > self._high else STEPS_UP if load < self._low else 0
            self._parallelism = {each.name: self._step(each, steps).parallelism for each in self._size_classes}
        self._request_seconds = 0.0
        self._clock.call_later(self._period_seconds, self._end_period)

    def _step(self, size_class: SizeClass, steps: int) -> Level:
        """The level so many steps above the current one, as far as the class allows."""
        levels = [level for level in size_class.levels if level.parallelism >= MIN_PARALLELISM]
        levels = levels or [Level(MIN_PARALLELISM, size_class.levels[-1].unit_size)]
        current = self._parallelism.get(size_class.name, START_PARALLELISM)
        index = max(sum(level.parallelism <= current for level in levels) - 1, 0)
        return levels[min(max(index + steps, 0), len(levels) - 1)]


def _default_size_classes(slots: int) -> list[SizeClass]:
    """Without a levels file: what the paper measured for small jobs, and every slot for the rest."""
    return [
        SizeClass(name, min_words, tuple(Level(n) for n in PARALLELISMS if n <= _PAPER_LIMITS.get(name, max(slots, 8))))
        for name, min_words in SIZE_CLASSES.items()
    ]
