"""Cuts a claim down to what has changed since a version that a peer knows, and puts it together again there."""

from jethro.v1.balancer_pb2 import Claim, ClaimChanges


class ChangeLog:
    """When each engine's held slots last changed in one balancer's claim."""

    def __init__(self) -> None:
        self._claim = Claim()
        self._held: dict[tuple[str, str], int] = {}  # by pair and URL
        self._changed_in: dict[tuple[str, str], int] = {}
        self._start = 0  # the log leads only from this version or a later one, since it cannot say that an engine left

    def record(self, claim: Claim) -> None:
        held = {(pair, url): slots for pair, each in claim.pairs.items() for url, slots in each.held_slots.items()}
        if not self._held.keys() <= held.keys():
            self._start, self._changed_in = claim.version, {}
        self._changed_in.update((key, claim.version) for key, slots in held.items() if self._held.get(key) != slots)
        self._claim, self._held = claim, held

    def since(self, version: int) -> ClaimChanges:
        claim = self._claim
        if not max(self._start, 1) <= version <= claim.version:
            return ClaimChanges(claim=claim)
        changes = ClaimChanges(claim=Claim(balancer=claim.balancer, version=claim.version), since=version)
        if version < claim.version:
            pairs = changes.claim.pairs
            for pair, each in claim.pairs.items():
                pairs[pair].demand, pairs[pair].turn = each.demand, each.turn
            for (pair, url), changed_in in self._changed_in.items():
                if changed_in > version:
                    pairs[pair].held_slots[url] = self._held[pair, url]
        return changes


def apply_changes(known: Claim | None, changes: ClaimChanges) -> Claim | None:
    """The later of a known claim and the changed one. None if the changes start from a version that is not known."""
    if known and known.version >= changes.claim.version:
        return known
    if not changes.since:
        return changes.claim
    if known is None or known.version < changes.since:
        return None
    claim = Claim(balancer=known.balancer, version=changes.claim.version)
    for pair, changed in changes.claim.pairs.items():
        if pair in known.pairs:
            claim.pairs[pair].held_slots.MergeFrom(known.pairs[pair].held_slots)
        claim.pairs[pair].MergeFrom(changed)
    return claim
