"""Divides each engine's slots between balancers, without I/O and without a leader.

Each balancer tells the others its demand, and how many of each engine's slots it holds. From the demands
all compute the same targets. A balancer holds its target, or more while its calls finish. It uses a slot
only after every peer has heard that it holds it, and only if their holdings leave it free. So two
balancers that reach for one slot at the same moment cannot both use it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from jethro.v1.balancer_pb2 import Claim, ClaimChanges, PairClaim
from jethro_balancer.replicas.changes import ChangeLog, apply_changes
from jethro_balancer.scheduling.load import Load

TURN_SECONDS = 0.25


class _Targets(NamedTuple):
    own: dict[str, int]  # by URL
    holders: set[str]  # the balancers that get any slot


@dataclass(slots=True)
class _Holding:
    target: int = 0
    held: int = 0
    heard: int = 0  # the part of `held` that every peer knows of
    usable: int = 0
    raised_in: int = 0  # the version of the claim in which `held` last rose


class Shares:
    def __init__(self, name: str) -> None:
        self.claim = Claim(balancer=name)
        self.changes = ChangeLog()
        self.changes.record(self.claim)
        self.peers: dict[str, Claim] = {}
        self.is_short = False  # some share is under its target, so fresh claims are worth asking for
        self._holdings: dict[str, dict[str, _Holding]] = {}
        self._turn_ends: dict[str, float] = {}

    def hear(self, changes: ClaimChanges) -> bool:
        """Keep a peer's claim, unless a later one is known. Claims come as requests and as replies, in any order.

        Return False if the changes are this balancer's own, or cannot be applied.
        """
        name = changes.claim.balancer
        if name == self.claim.balancer or (claim := apply_changes(self.peers.get(name), changes)) is None:
            return False
        self.peers[name] = claim
        return True

    def update(self, loads: Mapping[str, Load], heard_version: float, now: float) -> dict[str, dict[str, int]]:
        """Renew `claim`, and return this balancer's share of each pair's engines.

        `heard_version` is the latest version of the claim that all peers have answered.
        """
        claim = Claim(balancer=self.claim.balancer, version=self.claim.version)
        self._holdings = {
            pair: {url: self._holdings.get(pair, {}).get(url) or _Holding() for url in load.engines}
            for pair, load in loads.items()
        }
        for pair, load in loads.items():
            self._hold(claim, pair, load, heard_version, now)
        if claim != self.claim:
            claim.version += 1
            self.claim = claim
            self.changes.record(claim)

        self.is_short = False
        return {pair: self._usable(pair, load) for pair, load in loads.items()}

    def _hold(self, claim: Claim, pair: str, load: Load, heard_version: float, now: float) -> None:
        ours, capacity = claim.pairs[pair], sum(usage.slots for usage in load.engines.values())
        # Rounded up to a power of two, so that claims change seldom.
        ours.demand = min(load.unanswered and 1 << (load.unanswered - 1).bit_length(), capacity)
        ours.turn = self.claim.pairs.get(pair, PairClaim()).turn
        claims = {name: each.pairs.get(pair, PairClaim()) for name, each in self.peers.items()} | {claim.balancer: ours}
        targets = _targets(claims, claim.balancer, load, capacity)
        if self._has_had_its_turn(pair, claims, targets, now):
            ours.turn = max(each.turn for each in claims.values()) + 1
            targets = _targets(claims, claim.balancer, load, capacity)
        for url, usage in load.engines.items():
            holding = self._holdings[pair][url]
            holding.target = targets.own[url]
            held = max(holding.target, usage.busy)
            if held > holding.held:
                holding.raised_in = claim.version + 1
            holding.held = ours.held_slots[url] = held
            holding.heard = held if holding.raised_in <= heard_version else min(holding.heard, held)

    def _has_had_its_turn(self, pair: str, claims: Mapping[str, PairClaim], targets: _Targets, now: float) -> bool:
        """Whether to give way to a busy balancer that has no slot. Where slots are that few, balancers take turns."""
        keeps_one_out = any(each.demand and name not in targets.holders for name, each in claims.items())
        if not keeps_one_out or not any(holding.usable for holding in self._holdings[pair].values()):
            self._turn_ends.pop(pair, None)
            return False
        return now >= self._turn_ends.setdefault(pair, now + TURN_SECONDS) and self.claim.balancer in targets.holders

    def _usable(self, pair: str, load: Load) -> dict[str, int]:
        others = [claim.pairs[pair].held_slots for claim in self.peers.values() if pair in claim.pairs]
        shares = {}
        for url, holding in self._holdings[pair].items():
            free = load.engines[url].slots - sum(held.get(url, 0) for held in others)
            shares[url] = holding.usable = max(min(holding.target, holding.heard, free), 0)
            self.is_short |= shares[url] < holding.target
        return shares


def _targets(claims: Mapping[str, PairClaim], own_name: str, load: Load, capacity: int) -> _Targets:
    names = sorted(claims, key=lambda name: (claims[name].turn, name))
    targets = _Targets({}, set())
    own_shares: dict[tuple[int, int], int] = {}  # by slots, and by who is first: many engines are alike in both
    for place, (url, usage) in enumerate(sorted(load.engines.items())):
        slots, first = key = usage.slots, place % len(names)
        if key not in own_shares:
            shares = divide(slots, tuple(-(-claims[name].demand * slots // capacity) for name in names), first)
            targets.holders.update(name for name, share in zip(names, shares, strict=True) if share)
            own_shares[key] = shares[names.index(own_name)]
        targets.own[url] = own_shares[key]
    return targets


@lru_cache(maxsize=4096)
def divide(slots: int, wants: tuple[int, ...], first: int) -> tuple[int, ...]:
    """Divide slots evenly among those who want more, starting with `first`. Spare ones go to those with fewest."""
    shares = [0] * len(wants)
    turns = [(first + step) % len(wants) for step in range(len(wants))]
    for _ in range(slots):
        shares[min(turns, key=lambda each: (shares[each] >= wants[each], shares[each]))] += 1
    return tuple(shares)
