"""The interface of a scheduling policy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from jethro.levels import Level, SizeClass
from jethro_balancer.scheduling.job import FlowName, Job, PendingSentence


class Policy(ABC):
    """Decides which of one pair's sentences runs next. It does no I/O and knows no engine."""

    slots = 0
    heeds_callers = False  # whether `charge` and `hold` do anything

    def configure(self, slots: int, size_classes: Sequence[SizeClass]) -> None:
        """The slots that are ready, or the tuner's size classes, have changed."""
        self.slots = slots

    def current_levels(self) -> dict[str, Level]:
        """The level that a new job of each size class would get. Empty for a policy without levels."""
        return {}

    @property
    def has_waiting(self) -> bool:
        """Whether a caller that is not held has a sentence for a free slot."""
        return False

    def charge(self, name: FlowName, words: int, prepaid: float, cost: float) -> None:  # noqa: B027
        """A call for so many words has cost as much engine time as `cost` ordinary ones."""

    def hold(self, caller: str, is_held: bool) -> None:  # noqa: B027
        """Give out none of a caller's sentences, or go on giving them."""

    @abstractmethod
    def open(self, job: Job) -> None: ...

    @abstractmethod
    def update(self, job: Job) -> None:
        """The job has more sentences waiting."""

    def answered(self, job: Job) -> None:
        """The job has one sentence fewer running."""
        self.update(job)

    @abstractmethod
    def take(self) -> list[PendingSentence]:
        """A slot is free: take the next unit from its job. Empty if nothing may run."""

    @abstractmethod
    def close(self, job: Job) -> None: ...
