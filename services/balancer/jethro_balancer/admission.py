"""Limits the jobs in progress. That also bounds the queue, since a job queues one window of sentences at most."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import grpc

from jethro.errors import JethroError, past_limit
from jethro.settings.balancer import BalancerSettings
from jethro.v1 import balancer_pb2

RETRY_DELAY_SECONDS = 1.0


@dataclass(slots=True)
class _Account:
    jobs: int = 0
    words: int = 0
    steps: dict[tuple[str, str], int] = field(default_factory=dict)  # each job's words, by its id and target


class Admission:
    def __init__(self, settings: BalancerSettings) -> None:
        self._settings = settings
        self._jobs = self._words = 0
        self._accounts: dict[str, _Account] = {}

    @property
    def has_room(self) -> bool:
        """Whether even one caller of all the jobs would be under half of each limit."""
        most_jobs = min(self._settings.max_jobs, self._settings.max_caller_jobs)
        return 2 * self._jobs < most_jobs and 2 * self._words < self._settings.max_caller_words

    @contextmanager
    def place_for(self, job: balancer_pb2.Job) -> Iterator[None]:
        """Hold a place for the job, or refuse it."""
        if job.words > (limit := self._settings.max_caller_words):
            raise past_limit(f"the document has more than {limit} words; divide it", "max_caller_words")
        account = self._accounts.get(job.caller) or _Account()
        self._refuse_endless_wait(account, job)
        if reason := self._reason_to_wait(account, job.words):
            message = f"{reason}; try again in a moment"
            raise JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, message, RETRY_DELAY_SECONDS)

        self._accounts[job.caller] = account
        self._count(account, 1, job.words)
        account.steps[job.id, job.pair.target] = job.words
        try:
            yield
        finally:
            account.steps.pop((job.id, job.pair.target), None)
            self._count(account, -1, -job.words)
            if not account.jobs:
                del self._accounts[job.caller]

    def _refuse_endless_wait(self, account: _Account, job: balancer_pb2.Job) -> None:
        """The second step of a route through English runs beside its first, so it cannot wait for that one's place."""
        first_words, settings = account.steps.get((job.id, job.pair.source)), self._settings
        if first_words is None:
            return
        if first_words + job.words > (limit := settings.max_caller_words):
            message = f"through English the document counts twice, which is more than {limit} words; divide it"
            raise past_limit(message, "max_caller_words")
        for name in ("max_jobs", "max_caller_jobs"):
            if getattr(settings, name) < 2:
                raise past_limit("a translation through English counts as two jobs, and only one may run", name)

    def _reason_to_wait(self, account: _Account, words: int) -> str:
        settings = self._settings
        # The last tenth of the places is kept for callers that hold few, so that one cannot shut out the rest.
        reserve = settings.max_jobs // 10
        if self._jobs >= settings.max_jobs - (reserve if account.jobs >= reserve else 0):
            return f"the service is busy with {self._jobs} jobs"
        if account.jobs >= settings.max_caller_jobs:
            return f"this caller has {account.jobs} jobs in progress (the server's --max-caller-jobs)"
        if account.words + words > settings.max_caller_words:
            return f"this caller has {account.words} words in progress (the server's --max-caller-words)"
        return ""

    def _count(self, account: _Account, jobs: int, words: int) -> None:
        self._jobs += jobs
        self._words += words
        account.jobs += jobs
        account.words += words
