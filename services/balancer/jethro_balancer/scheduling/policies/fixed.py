"""Policies that give each job one level from start to end, as the paper's parser gives it a pool of processes."""

from abc import abstractmethod
from collections import deque
from dataclasses import dataclass

from jethro.levels import Level
from jethro_balancer.scheduling.job import Job, PendingSentence
from jethro_balancer.scheduling.policies.base import Policy


@dataclass(slots=True)
class _Allowance:
    level: Level
    in_line: int = 0
    requests: int = 0  # in line or running


class LevelledPolicy(Policy):
    """Each job has at most `parallelism` requests, and all requests wait in one line."""

    def __init__(self) -> None:
        self._allowances: dict[Job, _Allowance] = {}
        self._line: deque[Job] = deque()
        self.requests = 0

    @abstractmethod
    def level_for(self, job: Job) -> Level: ...

    def open(self, job: Job) -> None:
        self._allowances[job] = _Allowance(self.level_for(job))

    def update(self, job: Job) -> None:
        allowance = self._allowances[job]
        running, waiting = (-(-count // allowance.level.unit_size) for count in (job.running, len(job.waiting)))
        while allowance.in_line < min(waiting, allowance.level.parallelism - running):
            allowance.in_line += 1
            self._line.append(job)
        self.requests += allowance.in_line + running - allowance.requests
        allowance.requests = allowance.in_line + running

    def take(self) -> list[PendingSentence]:
        while self._line:
            job = self._line.popleft()
            if allowance := self._allowances.get(job):
                allowance.in_line -= 1
                return [job.take(job.earliest()) for _ in range(min(allowance.level.unit_size, len(job.waiting)))]
        return []

    def close(self, job: Job) -> None:
        self.requests -= self._allowances.pop(job).requests


class Fixed(LevelledPolicy):
    def __init__(self, parallelism: int) -> None:
        super().__init__()
        self._level = Level(parallelism)

    def level_for(self, job: Job) -> Level:
        return self._level


class Trial(LevelledPolicy):
    """Each job names its own level. A tuner starts its balancer with this."""

    def level_for(self, job: Job) -> Level:
        return Level(job.spec.trial.parallelism or 1, job.spec.trial.unit_size or 1)
