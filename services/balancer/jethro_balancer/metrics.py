"""Prometheus metrics. No label holds a caller's name or text."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import grpc
import prometheus_client
from prometheus_client import Counter, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from jethro.pair import Pair
from jethro.v1 import balancer_pb2

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600)

SENTENCE_OUTCOMES = ("translated", "cached", "shared", "untranslated")
RETRY_REASONS = ("suspect", "straggler", "returned")

SENTENCES = Counter("jethro_sentences", "Sentences answered.", ["pair", "outcome"])
RETRIES = Counter("jethro_retries", "Second and later calls for a sentence.", ["pair", "reason"])
EJECTIONS = Counter("jethro_ejections", "Times that an engine was taken out of use.", ["pair"])
JOBS = Counter("jethro_ended_jobs", "Jobs that ended or were refused, by gRPC status code.", ["pair", "code"])
JOB_SECONDS = Histogram("jethro_job_seconds", "Time of jobs that finished.", ["pair"], buckets=_SECONDS)
CALL_SECONDS = Histogram("jethro_call_seconds", "Time of calls that engines answered.", ["pair"], buckets=_SECONDS)

_jobs, _job_seconds = cache(JOBS.labels), cache(JOB_SECONDS.labels)  # `labels` takes longer than the counting

_PAIR_GAUGES: dict[str, tuple[str, Callable[[balancer_pb2.PairStatus], int]]] = {
    "backlog_sentences": ("Sentences queued or running.", lambda pair: pair.queued_sentences + pair.running_sentences),
    "backlog_words": ("Words that jobs have still to get translated.", lambda pair: pair.backlog_words),
    "queued_sentences": ("Sentences that wait for a slot.", lambda pair: pair.queued_sentences),
    "jobs": ("Jobs in progress.", lambda pair: pair.jobs),
    "engines": ("Engines known.", lambda pair: len(pair.engines)),
    "ready_engines": ("Engines that are given sentences.", lambda pair: sum(each.ready for each in pair.engines)),
    "failing_engines": ("Ready engines that translate nothing.", lambda pair: sum(one.failing for one in pair.engines)),
    "tuned_engines": ("Engines that have levels.", lambda pair: sum(bool(each.tuned_on) for each in pair.engines)),
    "slots": (
        "This balancer's share of ready engines' slots.",
        lambda pair: sum(each.share for each in pair.engines if each.ready),
    ),
    "busy_slots": ("Slots in use.", lambda pair: sum(each.busy_slots for each in pair.engines)),
}
_DEMAND_GAUGES: dict[str, tuple[str, Callable[[balancer_pb2.Demand], int]]] = {
    "demand_words": ("The backlog in words, but at least 1 for a minute after a job.", lambda demand: demand.words),
    "scaled_to_zero": ("1 while a pool that may have no pods has none.", lambda demand: int(demand.scaled_to_zero)),
}


def by_label(counter: Counter, pair: Pair, labels: Iterable[str]) -> dict[str, Counter]:
    """A pair's counter for each label. Looking them up once is faster, and makes each series start at zero."""
    return {label: counter.labels(str(pair), label) for label in labels}


def count_job(pair: str, code: grpc.StatusCode, seconds: float) -> None:
    _jobs(pair, code.name).inc()
    if code is grpc.StatusCode.OK:
        _job_seconds(pair).observe(seconds)


class StatusCollector(Collector):
    """Makes the gauges from the status at each scrape, so that the two always agree."""

    def __init__(self, read_status: Callable[[], balancer_pb2.Status]) -> None:
        self._read_status = read_status

    def describe(self) -> list[GaugeMetricFamily]:
        return []  # without this method, registering the collector would call `collect`

    def collect(self) -> Iterator[GaugeMetricFamily]:
        status = self._read_status()
        pairs = {str(Pair(each.pair.source, each.pair.target)): each for each in status.pairs}
        for name, (meaning, read) in _PAIR_GAUGES.items():
            gauge = GaugeMetricFamily(f"jethro_{name}", meaning, labels=["pair"])
            for pair, each in pairs.items():
                gauge.add_metric([pair], read(each))
            yield gauge
        for name, (meaning, read_demand) in _DEMAND_GAUGES.items():
            gauge = GaugeMetricFamily(f"jethro_{name}", meaning, labels=["pair"])
            for demand in status.demands:
                gauge.add_metric([demand.pair], read_demand(demand))
            yield gauge
        levels = GaugeMetricFamily("jethro_level_parallelism", "What a new job gets.", labels=["pair", "size_class"])
        for pair, each in pairs.items():
            for current in each.levels:
                levels.add_metric([pair, current.size_class], current.level.parallelism)
        yield levels
        failed = GaugeMetricFamily("jethro_failed_tuners", "Tuners that failed.", labels=["pair", "pool", "node_type"])
        for labels in {(tuner.pair, tuner.pool, tuner.node_type) for tuner in status.failed_tuners}:
            failed.add_metric(labels, 1)
        yield failed
        yield GaugeMetricFamily("jethro_peers", "Other balancers that this one hears from.", status.peers)
        yield GaugeMetricFamily("jethro_cache_bytes", "Memory that the cache holds.", status.cache_bytes)


def collect_status(status: Callable[[], balancer_pb2.Status]) -> None:
    loop = asyncio.get_running_loop()

    async def read_status() -> balancer_pb2.Status:
        return status()

    # Scrapes come on another thread, which must not walk the scheduler while it changes.
    collector = StatusCollector(lambda: asyncio.run_coroutine_threadsafe(read_status(), loop).result(timeout=5))
    prometheus_client.REGISTRY.register(collector)
