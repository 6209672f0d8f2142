"""Several pairs' schedulers on one simulated engine."""

from hypothesis import given
from hypothesis import strategies as st

from jethro.pair import Pair
from jethro_balancer.scheduling.policies import make_policy
from jethro_balancer.scheduling.scheduler import Scheduler
from jethro_balancer.scheduling.slots import SharedSlots
from tests.support.simulation import Simulation, sentences


class SharedEngine:
    """A simulation for each pair, all on one clock. If the engine dies for one pair, it dies for all."""

    def __init__(self, pairs, slots):
        self.pairs = [Simulation() for _ in range(pairs)]
        self.clock = self.pairs[0].clock
        self.shared = SharedSlots(self.clock)
        self.shared.resize(slots)
        for pair in self.pairs:
            pair.clock = self.clock
            pair.scheduler = Scheduler(
                Pair("es", "en"), make_policy("adaptive", self.clock, 1), pair.cache, self.clock, 30
            )
            pair.add_engine(slots, restart_seconds=1).state.shared = self.shared
        kills = [pair.engines[0].kill for pair in self.pairs]
        for pair in self.pairs:
            pair.engines[0].kill = lambda: [kill() for kill in kills]

    def run(self, after_each_event=lambda: None):
        while any(pair.unfinished for pair in self.pairs):
            self.clock.step()
            assert len(self.shared.calls) <= self.shared.slots
            assert self.clock.now < 1e4, "a job never ended"
            after_each_event()


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 25), st.floats(0, 1)), max_size=8), st.integers(1, 5))
def test_every_sentence_is_answered_and_no_slot_stays_idle(arrivals, slots):
    engine = SharedEngine(4, slots)
    jobs = [engine.pairs[pair].add_job(sentences(count), at) for pair, count, at in arrivals]
    idle_since = None

    def check_no_time_passes_with_a_slot_idle():
        nonlocal idle_since
        assert idle_since in (None, engine.clock.now)
        is_idle = len(engine.shared.calls) < slots and any(job.job.waiting for job in jobs)
        idle_since = engine.clock.now if is_idle else None

    engine.run(check_no_time_passes_with_a_slot_idle)
    assert all(job.translations == [text.upper() for text in job.texts] for job in jobs)


def test_a_pair_that_comes_later_gets_half_of_the_slots():
    engine = SharedEngine(2, slots=8)
    engine.pairs[0].add_job(sentences(2000))
    later = engine.pairs[1].add_job(sentences(40), at=1.05)
    engine.run()
    assert 1.0 <= later.seconds <= 1.11  # ten rounds of four, each of 0.1 s, after those that were running


def test_pairs_take_turns_on_one_slot():
    engine = SharedEngine(3, slots=1)
    jobs = [pair.add_job(sentences(20)) for pair in engine.pairs]
    engine.run()
    assert max(job.ended for job in jobs) - min(job.ended for job in jobs) < 0.45


def test_a_fatal_sentence_does_not_convict_another_pairs():
    engine = SharedEngine(2, slots=4)
    fatal = engine.pairs[0].add_job([*sentences(6), "poison w w"])
    innocent = engine.pairs[1].add_job(sentences(30, words=20))
    engine.run()
    assert fatal.translations.count(None) == 1
    assert None not in innocent.translations
    assert engine.pairs[0].engines[0].deaths == 2
