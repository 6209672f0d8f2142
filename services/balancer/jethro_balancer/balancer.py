"""All the pairs' fleets, and the admission of jobs to them."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import grpc

from jethro.errors import JethroError, invalid
from jethro.levels import Levels
from jethro.pair import Pair
from jethro.settings import BalancerSettings
from jethro.v1 import balancer_pb2
from jethro_balancer.cache import Cache
from jethro_balancer.fleet import Fleet
from jethro_balancer.job import Job
from jethro_balancer.policies import make_policy
from jethro_balancer.scheduler import Scheduler

RETRY_DELAY_SECONDS = 1.0


class Balancer:
    def __init__(self, engines: Sequence[tuple[Pair, str]], settings: BalancerSettings) -> None:
        self._settings = settings
        self._cache = Cache(settings.cache_size)
        self._jobs_by_caller: Counter[str] = Counter()
        self._jobs = 0
        self._fleets = {pair: self._make_fleet(pair) for pair in sorted({pair for pair, _ in engines})}
        for pair, url in dict.fromkeys(engines):
            self._fleets[pair].add_engine(url)

    def _make_fleet(self, pair: Pair) -> Fleet:
        loop, settings = asyncio.get_running_loop(), self._settings
        policy = make_policy(settings.policy, loop, settings.level_period)
        return Fleet(Scheduler(pair, policy, self._cache, loop, settings.engine_wait), settings.slots)

    async def probe_engines(self, patience_seconds: float = 1.0) -> None:
        """Return when every engine has had a first probe. Once each pair can translate, wait only briefly."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + patience_seconds
        fleets = self._fleets.values()
        pending = {asyncio.create_task(driver.first_probe.wait()) for fleet in fleets for driver in fleet.drivers}
        while pending and (loop.time() < deadline or not all(fleet.kind for fleet in fleets)):
            _, pending = await asyncio.wait(pending, timeout=patience_seconds)
        for task in pending:
            task.cancel()

    def apply_levels(self, levels: Sequence[Levels]) -> None:
        for fleet in self._fleets.values():
            fleet.apply_levels(levels)

    def fleet_for(self, spec: balancer_pb2.Job) -> Fleet:
        if fleet := self._fleets.get(Pair(spec.pair.source, spec.pair.target)):
            return fleet
        served = ", ".join(map(str, self._fleets))
        message = f"no engine translates {spec.pair.source[:8]}-{spec.pair.target[:8]}; the pairs served are {served}"
        raise JethroError(grpc.StatusCode.NOT_FOUND, message)

    @contextmanager
    def admit(self, fleet: Fleet, job: Job) -> Iterator[None]:
        """Hold a place for the job, or refuse it. A job queues one window at most, so this bounds the queue."""
        caller, limit = job.spec.caller, self._settings.max_jobs
        if job.spec.HasField("trial") and self._settings.policy != "trial":
            raise invalid("only a tuner's own balancer accepts `trial`; leave it unset")
        # The last tenth of the places is kept for callers that hold few, so that one cannot shut out the rest.
        reserve = limit // 10
        if self._jobs >= limit - (reserve if self._jobs_by_caller[caller] >= reserve else 0):
            message = f"the service is busy with {self._jobs} jobs; try again in a moment"
            raise JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, message, RETRY_DELAY_SECONDS)

        self._jobs += 1
        self._jobs_by_caller[caller] += 1
        fleet.scheduler.open(job)
        try:
            yield
        finally:
            fleet.scheduler.close(job)
            self._jobs -= 1
            self._jobs_by_caller[caller] -= 1
            if not self._jobs_by_caller[caller]:
                del self._jobs_by_caller[caller]

    def status(self) -> balancer_pb2.Status:
        pairs = [fleet.status() for fleet in self._fleets.values()]
        return balancer_pb2.Status(pairs=pairs, policy=self._settings.policy, cache_bytes=self._cache.bytes)

    def close(self) -> None:
        for fleet in self._fleets.values():
            for driver in fleet.drivers:
                driver.close()
