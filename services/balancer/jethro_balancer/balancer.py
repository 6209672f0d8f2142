"""All the pairs' fleets, and the admission of jobs to them."""

import asyncio
import ssl
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import grpc

from jethro.errors import JethroError, invalid
from jethro.pair import EVERY_PAIR, Pair
from jethro.serving.access.files import ssl_contexts
from jethro.settings.balancer import BalancerSettings
from jethro.settings.credentials import ServiceCredentials
from jethro.v1 import balancer_pb2
from jethro_balancer.admission import Admission
from jethro_balancer.engines.affinity import Affinity
from jethro_balancer.engines.connections import Pool, SslContexts
from jethro_balancer.engines.driver import Driver, OnProbed
from jethro_balancer.engines.fleet import Fleet
from jethro_balancer.engines.many_pair_fleet import ManyPairFleet
from jethro_balancer.engines.members import Member, PoolLevels, Sleep
from jethro_balancer.engines.pair_driver import PairDriver
from jethro_balancer.engines.xmlrpc_driver import XmlRpcDriver
from jethro_balancer.replicas.peers import Peers
from jethro_balancer.scheduling.cache import Cache
from jethro_balancer.scheduling.job import Job
from jethro_balancer.scheduling.load import SlotUser
from jethro_balancer.scheduling.policies import make_policy
from jethro_balancer.scheduling.scheduler import Scheduler

MAX_PAIRS_NAMED = 10  # in a message
DEMAND_SECONDS = 60.0  # a job counts for this long, so that an autoscaler that polls sees a light load


class Balancer:
    """A pair goes to its own engines if it was given any, and otherwise to the engines of many pairs."""

    def __init__(self, settings: BalancerSettings, credentials: ServiceCredentials) -> None:
        self._settings = settings
        self._cache = Cache(settings.cache_size)
        self.admission = Admission(settings)
        self.has_tls = credentials.tls is not None
        self._ssl_contexts: SslContexts | None = None
        if tls := credentials.tls:
            self._ssl_contexts = SslContexts(ssl_contexts(tls, ssl.Purpose.SERVER_AUTH), credentials.service_permissive)
        self._own_members: Mapping[Pair, Collection[Member]] = {}
        self._many = ManyPairFleet(settings.slots, self._ssl_contexts, on_new_pairs=self._assign_engines)
        self._fleets: dict[Pair, Fleet] = {}  # a fleet outlives its pair's removal, for the jobs that it still has
        self._slot_users: dict[Pair, SlotUser] = {}
        self._levels: Sequence[PoolLevels] = ()
        self.failed_tuners: Sequence[balancer_pb2.FailedTuner] = ()
        self._sleeps: Mapping[Pair, Sleep] = {}
        self._unrouted_words = 0  # of the jobs in `await_pairs`
        self.peers = Peers(self._slot_users, credentials)

    def set_members(
        self,
        members: Mapping[Pair, Collection[Member]],
        peers: Collection[str],
        sleeps: Mapping[Pair, Sleep] | None = None,
    ) -> None:
        """The members under `EVERY_PAIR` are engines of many pairs."""
        self._sleeps = sleeps or {}
        self._own_members = {pair: own for pair, own in members.items() if pair != EVERY_PAIR}
        self._many.set_members(members.get(EVERY_PAIR))
        for pair in self._own_members.keys() - self._fleets.keys():
            self._fleets[pair] = self._make_fleet(pair)
        self._assign_engines()
        self.peers.set_addresses(peers)

    def _assign_engines(self) -> None:
        for pair, fleet in self._fleets.items():
            if pair in self._own_members:
                fleet.set_members(self._own_members[pair], self._sleep_of(pair).wake_seconds)
            else:
                fleet.set_members(self._many.members_for(pair), self._sleep_of(EVERY_PAIR).wake_seconds)
        self._many.fleets = [fleet for pair, fleet in self._fleets.items() if pair not in self._own_members]
        self._slot_users.clear()
        self._slot_users.update({pair: self._fleets[pair] for pair in self._own_members})
        if self._many.is_expected:
            self._slot_users[EVERY_PAIR] = self._many

    def _sleep_of(self, pair: Pair) -> Sleep:
        return self._sleeps.get(pair, Sleep())

    @property
    def _awaits_pairs(self) -> bool:
        """Whether a pod of a pool that scales to zero is needed, to say which pairs that pool serves."""
        return EVERY_PAIR in self._sleeps and not self._many.pairs

    @property
    def _served(self) -> list[Pair]:
        return sorted(self._many.pairs.union(self._own_members))

    def _make_fleet(self, pair: Pair) -> Fleet:
        loop, settings = asyncio.get_running_loop(), self._settings
        policy = make_policy(settings.policy, loop, settings.level_period)
        scheduler = Scheduler(pair, policy, self._cache, loop, settings.engine_wait)
        fleet = Fleet(scheduler, Affinity(scheduler, loop), settings.slots, self._make_driver)
        fleet.apply_levels(self._levels)
        return fleet

    def _make_driver(self, member: Member, scheduler: Scheduler, on_probed: OnProbed, affinity: Affinity) -> Driver:
        if member.serves_many:
            return PairDriver(self._many.engines[member.url], scheduler, on_probed, on_lost=affinity.review)
        return XmlRpcDriver(Pool(member.url, self._ssl_contexts), scheduler, on_probed)

    async def probe_engines(self, patience_seconds: float = 1.0) -> None:
        """Return when every engine has had a first probe. Once each pair can translate, wait only briefly."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + patience_seconds
        fleets = list(self._fleets.values())
        drivers = [driver for fleet in fleets for driver in fleet.drivers.values()]
        probes = [each.first_probe for each in drivers] + [each.first_probe for each in self._many.engines.values()]
        pending = {asyncio.create_task(probe.wait()) for probe in probes}
        while pending and (loop.time() < deadline or self._many.problem or not all(fleet.kind for fleet in fleets)):
            _, pending = await asyncio.wait(pending, timeout=patience_seconds)
        for task in pending:
            task.cancel()

    def apply_levels(self, levels: Sequence[PoolLevels]) -> None:
        self._levels = levels
        self._many.apply_levels(levels)
        for fleet in self._fleets.values():
            fleet.apply_levels(levels)

    async def await_pairs(self, spec: balancer_pb2.Job) -> None:
        """Wait for the first pod of many pairs, if only that can say whether the job's pair is served."""
        if not self._awaits_pairs or Pair(spec.pair.source, spec.pair.target) in self._own_members:
            return
        with self.admission.place_for(spec), suppress(TimeoutError):
            self._unrouted_words += spec.words
            try:
                await asyncio.wait_for(self._many.has_pairs.wait(), self._sleeps[EVERY_PAIR].wake_seconds)
            finally:
                self._unrouted_words -= spec.words

    def fleet_for(self, spec: balancer_pb2.Job) -> Fleet:
        """The fleet of a job's pair. That of a many-pair engine is made on first use, so idle pairs cost nothing."""
        pair = Pair(spec.pair.source, spec.pair.target)
        if pair not in self._own_members and pair not in self._many.pairs:
            raise self._not_served(pair)
        if pair not in self._fleets:
            self._fleets[pair] = self._make_fleet(pair)
            self._assign_engines()
        return self._fleets[pair]

    def _not_served(self, pair: Pair) -> JethroError:
        if problem := self._many.problem:
            message = f"no engine of many pairs has said yet which it serves ({problem}); check it, then try again"
            return JethroError(grpc.StatusCode.UNAVAILABLE, message)
        served = self._served
        if len(served) > MAX_PAIRS_NAMED:
            advice = f"'jethro languages' lists the {len(served)} pairs served"
        else:
            advice = f"the pairs served are {', '.join(map(str, served)) or 'none'}"
        asked = Pair(pair.source[:64], pair.target[:64])  # longer than any tag that Jethro accepts
        return JethroError(grpc.StatusCode.NOT_FOUND, f"no engine translates {asked}; {advice}")

    @contextmanager
    def admit(self, fleet: Fleet, job: Job) -> Iterator[None]:
        if job.spec.HasField("trial") and self._settings.policy != "trial":
            raise invalid("only a tuner's own balancer accepts `trial`; leave it unset")
        with self.admission.place_for(job.spec):
            fleet.open(job)
            try:
                yield
            finally:
                fleet.scheduler.close(job)

    def status(self) -> balancer_pb2.Status:
        return balancer_pb2.Status(
            pairs=map(self._pair_status, self._served),
            many_pair_engines=self._many.engine_statuses(),
            failed_tuners=self.failed_tuners,
            demands=self._demands(),
            policy=self._settings.policy,
            cache_bytes=self._cache.bytes,
            peers=len(self.peers),
        )

    def _demands(self) -> Iterator[balancer_pb2.Demand]:
        for pair in sorted(self._own_members):
            yield self._demand(pair, [self._fleets[pair]])
        if self._many.is_expected:
            demand = self._demand(EVERY_PAIR, self._many.fleets)
            demand.awaits_pairs = self._awaits_pairs
            demand.words = max(demand.words + self._unrouted_words, int(demand.awaits_pairs))
            yield demand

    def _demand(self, pair: Pair, fleets: Collection[Fleet]) -> balancer_pb2.Demand:
        schedulers, sleep = [fleet.scheduler for fleet in fleets], self._sleep_of(pair)
        since = asyncio.get_running_loop().time() - DEMAND_SECONDS
        is_in_use = any(each.jobs or each.last_job_end > since for each in schedulers)
        words = max(sum(job.backlog_words for each in schedulers for job in each.jobs), int(is_in_use))
        return balancer_pb2.Demand(
            pair=str(pair), words=words, scaled_to_zero=sleep.is_at_zero, wake_seconds=sleep.wake_seconds
        )

    def _pair_status(self, pair: Pair) -> balancer_pb2.PairStatus:
        if pair in self._own_members:
            return self._fleets[pair].status()
        return self._many.pair_status(pair, self._fleets.get(pair))

    def close(self) -> None:
        self.peers.close()
        self._many.close()
        for fleet in self._fleets.values():
            fleet.close()
