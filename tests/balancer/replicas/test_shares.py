"""Balancers that exchange the changes in their claims over a network that delays and reorders them."""

import random

import pytest

from jethro_balancer.replicas.shares import Shares, divide
from jethro_balancer.scheduling.load import Load, Usage


class Simulated:
    def __init__(self, name, slots, peers):
        self.shares, self.slots = Shares(name), slots
        self.heard = dict.fromkeys(peers, 0)
        self.busy = dict.fromkeys(slots, 0)
        self.unanswered = 0
        self.usable = {}
        self.now = self.started = 0

    def review(self):
        self.now += 0.02
        load = Load(self.unanswered, {url: Usage(self.slots[url], self.busy[url]) for url in self.slots})
        self.usable = self.shares.update({"es-en": load}, min(self.heard.values()), self.now)["es-en"]

    def fill(self):
        for url, share in self.usable.items():
            calls = max(min(share - self.busy[url], self.unanswered - sum(self.busy.values())), 0)
            self.busy[url] += calls
            self.started += calls

    def hear(self, changes, whole):
        assert self.shares.hear(changes)
        known = self.shares.peers[whole.balancer]
        assert known.version > whole.version or known == whole
        self.review()

    def news_since(self, version):
        """The changes, and the whole claim that they must amount to."""
        return self.shares.changes.since(version), self.shares.claim

    def known_version(self, peer):
        return self.shares.peers[peer].version if peer in self.shares.peers else 0


def step(rng, balancers, network):
    name = rng.choice(list(balancers))
    balancer = balancers[name]
    match rng.choice(["send", "deliver", "deliver", "finish", "review"]):
        case "send" if len(network) < 20:
            peer = rng.choice(list(balancer.heard))
            network.append((name, peer, balancer.news_since(balancer.heard[peer]), balancer.known_version(peer), True))
        case "deliver" if network:
            sender, name, news, known_version, is_request = network.pop(rng.randrange(len(network)))
            receiver = balancers[name]
            if not is_request:
                receiver.heard[sender] = max(receiver.heard[sender], known_version)
            receiver.hear(*news)
            if is_request:
                network.append(
                    (name, sender, receiver.news_since(known_version), receiver.known_version(sender), False)
                )
        case "finish":
            url = rng.choice(list(balancer.busy))
            balancer.busy[url] = max(balancer.busy[url] - rng.randint(1, 3), 0)
        case _:
            balancer.review()
    balancer.fill()


@pytest.mark.parametrize("seed", range(30))
def test_slots_are_never_exceeded_nobody_starves_and_a_lone_balancer_gets_all(seed):
    rng = random.Random(seed)
    slots = {f"http://{number}": rng.choice([1, 2, 7]) for number in range(rng.randint(1, 3))}
    names = set("abcd"[: rng.randint(2, 4)])
    balancers = {name: Simulated(name, slots, sorted(names - {name})) for name in sorted(names)}
    network = []

    def run(steps, fickleness):
        for _ in range(steps):
            if rng.random() < fickleness:
                rng.choice(list(balancers.values())).unanswered = rng.choice([0, 0, 1, 3, 500])
            step(rng, balancers, network)
            for url, count in slots.items():
                assert sum(each.busy[url] for each in balancers.values()) <= count

    run(1500, fickleness=0.05)
    for balancer in balancers.values():
        balancer.unanswered = 500
    for steps in (300, 2000):  # the first lets the old shares go
        before = {name: each.started for name, each in balancers.items()}
        run(steps, fickleness=0)
    assert all(each.started > before[name] for name, each in balancers.items())
    for name, balancer in balancers.items():
        balancer.unanswered = 500 if name == "a" else 0
    run(1200, fickleness=0)
    assert balancers["a"].usable == slots


@pytest.mark.parametrize(
    ("wants", "shares"),
    [((0, 0), (4, 4)), ((8, 0), (8, 0)), ((8, 8), (4, 4)), ((8, 1), (7, 1)), ((5, 0), (5, 3)), ((8, 8, 8), (3, 3, 2))],
)
def test_the_division_of_eight_slots(wants, shares):
    assert divide(8, wants, 0) == shares
