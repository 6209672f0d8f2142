"""All the pairs' fleets, and the admission of jobs to them."""

import asyncio
import ssl
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

import grpc

from jethro.errors import JethroError, invalid
from jethro.pair import Pair
from jethro.serving.access import ssl_contexts
from jethro.settings.balancer import BalancerSettings
from jethro.settings.credentials import ServiceCredentials
from jethro.v1 import balancer_pb2
from jethro_balancer.admission import Admission
from jethro_balancer.engines.connections import Pool
from jethro_balancer.engines.driver import Driver, OnProbed
from jethro_balancer.engines.fleet import Fleet
from jethro_balancer.engines.members import Member, PoolLevels
from jethro_balancer.engines.xmlrpc_driver import XmlRpcDriver
from jethro_balancer.replicas.peers import Peers
from jethro_balancer.scheduling.cache import Cache
from jethro_balancer.scheduling.job import Job
from jethro_balancer.scheduling.policies import make_policy
from jethro_balancer.scheduling.scheduler import Scheduler


class Balancer:
    def __init__(self, settings: BalancerSettings, credentials: ServiceCredentials) -> None:
        self._settings = settings
        self._cache = Cache(settings.cache_size)
        self._admission = Admission(settings)
        self._fleets: dict[Pair, Fleet] = {}
        self._served: list[Pair] = []  # a fleet outlives its pair's removal, for the jobs that it still has
        self._levels: Sequence[PoolLevels] = ()
        self._ssl_contexts = ssl_contexts(credentials.tls, ssl.Purpose.SERVER_AUTH)
        self.peers = Peers(self._fleets, credentials)

    def set_members(self, members: Mapping[Pair, Collection[Member]], peers: Collection[str]) -> None:
        self._served = sorted(members)
        for pair in members.keys() - self._fleets.keys():
            self._fleets[pair] = self._make_fleet(pair)
        for pair, fleet in self._fleets.items():
            fleet.set_members(members.get(pair, ()))
        self.peers.set_addresses(peers)

    def _make_fleet(self, pair: Pair) -> Fleet:
        loop, settings = asyncio.get_running_loop(), self._settings
        policy = make_policy(settings.policy, loop, settings.level_period)
        scheduler = Scheduler(pair, policy, self._cache, loop, settings.engine_wait)
        fleet = Fleet(scheduler, settings.slots, self._make_driver)
        fleet.apply_levels(self._levels)
        return fleet

    def _make_driver(self, member: Member, scheduler: Scheduler, on_probed: OnProbed) -> Driver:
        return XmlRpcDriver(Pool(member.url, self._ssl_contexts), scheduler, on_probed)

    async def probe_engines(self, patience_seconds: float = 1.0) -> None:
        """Return when every engine has had a first probe. Once each pair can translate, wait only briefly."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + patience_seconds
        fleets = self._fleets.values()
        pending = {
            asyncio.create_task(driver.first_probe.wait()) for fleet in fleets for driver in fleet.drivers.values()
        }
        while pending and (loop.time() < deadline or not all(fleet.kind for fleet in fleets)):
            _, pending = await asyncio.wait(pending, timeout=patience_seconds)
        for task in pending:
            task.cancel()

    def apply_levels(self, levels: Sequence[PoolLevels]) -> None:
        self._levels = levels
        for fleet in self._fleets.values():
            fleet.apply_levels(levels)

    def fleet_for(self, spec: balancer_pb2.Job) -> Fleet:
        if (pair := Pair(spec.pair.source, spec.pair.target)) in self._served:
            return self._fleets[pair]
        served = ", ".join(map(str, self._served)) or "none"
        message = f"no engine translates {spec.pair.source[:8]}-{spec.pair.target[:8]}; the pairs served are {served}"
        raise JethroError(grpc.StatusCode.NOT_FOUND, message)

    @contextmanager
    def admit(self, fleet: Fleet, job: Job) -> Iterator[None]:
        if job.spec.HasField("trial") and self._settings.policy != "trial":
            raise invalid("only a tuner's own balancer accepts `trial`; leave it unset")
        with self._admission.place_for(job.spec):
            fleet.scheduler.open(job)
            try:
                yield
            finally:
                fleet.scheduler.close(job)

    def status(self) -> balancer_pb2.Status:
        return balancer_pb2.Status(
            pairs=[self._fleets[pair].status() for pair in self._served],
            policy=self._settings.policy,
            cache_bytes=self._cache.bytes,
            peers=len(self.peers),
        )

    def close(self) -> None:
        self.peers.close()
        for fleet in self._fleets.values():
            fleet.close()
