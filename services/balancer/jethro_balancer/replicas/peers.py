"""Exchanges claims with the other balancers, and applies the shares that follow from them."""

import asyncio
import math
import secrets
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import grpc
import structlog

from jethro.pair import Pair
from jethro.settings.credentials import ServiceCredentials
from jethro.transport.dialer import AsyncDialer
from jethro.v1 import balancer_pb2, balancer_pb2_grpc
from jethro_balancer.replicas.shares import Shares
from jethro_balancer.scheduling.load import SlotUser

REVIEW_SECONDS = 0.05
HEARTBEAT_SECONDS = 0.5
# A peer that is silent for this long is taken for dead. If it is not, engines queue the extra calls.
SILENCE_SECONDS = 2.0

log = structlog.get_logger()


@dataclass
class _Link:
    heard_version: float = 0  # infinite while the peer is not waited for
    due: asyncio.Event = field(default_factory=asyncio.Event)


class Peers:
    def __init__(self, fleets: Mapping[Pair, SlotUser], credentials: ServiceCredentials) -> None:
        self._fleets = fleets
        self._credentials = credentials
        self._shares = Shares(secrets.token_hex(8))
        self._links: dict[str, tuple[_Link, asyncio.Task[None]]] = {}
        self._last_heard: dict[str, float] = {}
        self._timer: asyncio.TimerHandle | None = None

    def __len__(self) -> int:
        return len(self._shares.peers)

    def set_addresses(self, addresses: Collection[str]) -> None:
        """Exchange claims with the balancers at these addresses, which may include this one's own."""
        for address in self._links.keys() - addresses:
            self._links.pop(address)[1].cancel()
        for address in set(addresses) - self._links.keys():
            link = _Link()
            self._links[address] = link, asyncio.create_task(self._talk(address, link))
        self._review()

    def exchange(self, claim: balancer_pb2.Claim) -> balancer_pb2.Claim:
        """Take note of a peer's claim, and return this balancer's."""
        if claim.balancer != self._shares.claim.balancer:
            self._shares.hear(claim)
            self._last_heard[claim.balancer] = time.monotonic()
        self._review()
        return self._shares.claim

    def close(self) -> None:
        for _, task in self._links.values():
            task.cancel()
        if self._timer:
            self._timer.cancel()

    def _review(self) -> None:
        for name in [name for name, heard in self._last_heard.items() if time.monotonic() - heard > SILENCE_SECONDS]:
            del self._last_heard[name], self._shares.peers[name]
        links = [link for link, _ in self._links.values()]
        heard_version = min((link.heard_version for link in links), default=math.inf)
        version = self._shares.claim.version
        loads = {str(pair): fleet.load() for pair, fleet in self._fleets.items()}
        shares = self._shares.update(loads, heard_version, time.monotonic())
        is_alone = not links and not self._last_heard
        for pair, fleet in self._fleets.items():
            fleet.set_shares(None if is_alone else shares[str(pair)])
        if self._shares.claim.version > version:
            self._wake_links()
        if not self._timer and not is_alone:
            self._timer = asyncio.get_running_loop().call_later(REVIEW_SECONDS, self._tick)

    def _tick(self) -> None:
        self._timer = None
        self._review()
        if self._shares.is_short:
            self._wake_links()

    def _wake_links(self) -> None:
        for link, _ in self._links.values():
            link.due.set()

    async def _talk(self, address: str, link: _Link) -> None:
        dialer: AsyncDialer[balancer_pb2_grpc.BalancerServiceAsyncStub] = AsyncDialer(
            address, balancer_pb2_grpc.BalancerServiceStub, self._credentials.tls, self._credentials.token
        )
        last_failure = None
        try:
            while True:
                link.due.clear()
                request = balancer_pb2.ShareSlotsRequest(claim=self._shares.claim)
                try:
                    reply = await dialer.stub.ShareSlots(request, timeout=SILENCE_SECONDS, metadata=dialer.metadata)
                except grpc.RpcError as error:
                    if error.code() != last_failure:
                        log.info("no answer from a peer", peer=address, code=error.code().name)
                    link.heard_version, last_failure = math.inf, error.code()
                    await asyncio.sleep(HEARTBEAT_SECONDS)
                    continue
                if reply.claim.balancer == request.claim.balancer:
                    link.heard_version = math.inf
                    return
                link.heard_version, last_failure = request.claim.version, None
                self.exchange(reply.claim)
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await link.due.wait()
        finally:
            await dialer.close()
