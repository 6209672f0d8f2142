import random

import pytest

from jethro.v1.balancer_pb2 import Claim
from jethro_balancer.replicas.changes import ChangeLog, apply_changes


@pytest.mark.parametrize("seed", range(10))
def test_changes_lead_from_their_version_or_any_later_one_as_pairs_and_engines_come_and_go(seed):
    rng, log, claims = random.Random(seed), ChangeLog(), {}
    for version in range(1, 30):
        pairs = {
            pair: {
                "demand": rng.randrange(2),
                "held_slots": {url: rng.randrange(2) for url in "xyz" if rng.random() < 0.97},
            }
            for pair in ("es-en", "en-de")
            if rng.random() < 0.95
        }
        claims[version] = Claim(balancer="a", version=version, pairs=pairs)
        log.record(claims[version])
        for since in range(version + 1):
            changes = log.since(since)
            for known, claim in claims.items():
                assert apply_changes(claim, changes) == (None if known < changes.since else claims[version])
            assert apply_changes(None, changes) == (None if changes.since else claims[version])


def test_only_the_engines_that_changed_are_sent():
    log, held = ChangeLog(), {f"http://engine-{number}": 1 for number in range(200)}
    log.record(Claim(version=1, pairs={"es-en": {"held_slots": held}}))
    log.record(Claim(version=2, pairs={"es-en": {"held_slots": held | {"http://engine-7": 0}}}))
    assert dict(log.since(1).claim.pairs["es-en"].held_slots) == {"http://engine-7": 0}
    assert not log.since(2).claim.pairs
