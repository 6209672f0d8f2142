"""The interface of a scheduling policy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from jethro.levels import Level, SizeClass
from jethro_balancer.scheduling.job import Job, PendingSentence


class Policy(ABC):
    """Decides which of one pair's sentences runs next. It does no I/O and knows no engine."""

    slots = 0

    def configure(self, slots: int, size_classes: Sequence[SizeClass]) -> None:
        """The slots that are ready, or the tuner's size classes, have changed."""
        self.slots = slots

    def current_levels(self) -> dict[str, Level]:
        """The level that a new job of each size class would get. Empty for a policy without levels."""
        return {}

    @abstractmethod
    def open(self, job: Job) -> None: ...

    @abstractmethod
    def update(self, job: Job) -> None:
        """The job has more sentences waiting, or fewer running."""

    @abstractmethod
    def take(self) -> list[PendingSentence]:
        """A slot is free: take the next unit from its job. Empty if nothing may run."""

    @abstractmethod
    def close(self, job: Job) -> None: ...
