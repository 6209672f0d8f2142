import random
from collections import Counter

import grpc
import pytest

from jethro.levels import Level, SizeClass
from jethro.v1 import common_pb2
from jethro_balancer.scheduling.flights import QUARANTINED
from tests.support.simulation import Simulation, sentences


def fleet(engines=2, slots=4, restart_seconds=None, **options):
    simulation = Simulation(**options)
    for _ in range(engines):
        simulation.add_engine(slots, restart_seconds=restart_seconds)
    return simulation


def calls(simulation):
    return Counter(text for engine in simulation.engines for _, text in engine.started)


def assert_whole(job, but=()):
    assert job.translations == [None if text in but else text.upper() for text in job.texts]
    assert set(job.answer_counts.values()) == {1}


def freeze(engine, is_frozen=True):
    return lambda: setattr(engine, "is_frozen", is_frozen)


def test_sentences_leave_a_dead_engine_which_is_later_taken_back():
    simulation = fleet(restart_seconds=2)
    job = simulation.add_job(sentences(500))
    simulation.at(1.05, simulation.engines[0].kill)
    simulation.run()
    assert_whole(job)
    times = [time for time, _ in simulation.engines[0].started]
    assert not [time for time in times if 1.05 < time < 3.05]
    assert max(times) > 4


def test_sentences_leave_a_frozen_engine_even_when_no_slot_is_idle():
    simulation = fleet()
    job = simulation.add_job(sentences(100))
    simulation.add_job(sentences(100_000, name="other"), at=0.5, priority="PRIORITY_BULK")
    simulation.at(0.55, freeze(simulation.engines[0]))
    while job.ended is None:
        simulation.clock.step()
    assert_whole(job)
    assert job.seconds < 7
    assert simulation.engines[0].state.problem == "stopped answering"


@pytest.mark.parametrize(("words", "seconds_per_word", "repeated_after"), [(10, 0.1, 3), (100, 0.1, 30), (10, 1, 30)])
def test_the_wait_for_a_straggler_follows_its_length_and_the_engines_speed(words, seconds_per_word, repeated_after):
    simulation = Simulation()
    first, second = (simulation.add_engine(1, seconds_per_word) for _ in range(2))
    simulation.add_job(sentences(20))
    simulation.at(999, freeze(first))
    job = simulation.add_job(sentences(2, words, "late"), at=1000)
    simulation.run()
    assert_whole(job)
    assert second.started[-1][0] - 1000 == pytest.approx(repeated_after, rel=0.25)


def test_a_lone_engine_that_thaws_finishes_the_job():
    simulation = fleet(engines=1)
    job = simulation.add_job(sentences(100))
    simulation.at(0.55, freeze(simulation.engines[0]))
    simulation.at(20, freeze(simulation.engines[0], False))
    simulation.run()
    assert_whole(job)


def test_a_merely_slow_sentence_is_waited_for():
    simulation = fleet()
    simulation.add_job(sentences(100))
    simulation.at(9, lambda: [setattr(engine, "seconds_per_word", 6) for engine in simulation.engines])
    job = simulation.add_job(["slow" + " w" * 9], at=10)
    simulation.run()
    assert_whole(job)


@pytest.mark.parametrize("policy", ["adaptive", "fixed:16"])
@pytest.mark.parametrize(("engines", "restart_seconds"), [(4, None), (2, 1), (1, 1)])
def test_a_fatal_sentence_kills_two_engines_at_most_and_harms_no_other(policy, engines, restart_seconds):
    simulation = fleet(engines, restart_seconds=restart_seconds, policy=policy)
    job = simulation.add_job([*sentences(50), "poison", *sentences(50, name="t")])
    again = simulation.add_job(["poison", "fine"], at=100)
    simulation.run()
    assert_whole(job, but=["poison"])
    assert_whole(again, but=["poison"])
    assert job.outcomes[50] == QUARANTINED
    assert sum(engine.deaths for engine in simulation.engines) == 2


def test_a_sentence_that_freezes_engines_takes_no_other_with_it():
    simulation = fleet(engines=0)
    first = simulation.add_engine(8)
    job = simulation.add_job(["jam", *sentences(7)])
    simulation.at(0.001, lambda: [simulation.add_engine(8) for _ in range(2)])

    def jam():
        for engine in simulation.engines:
            engine.is_frozen = any(text == "jam" for _, text in engine.started)

    simulation.run(jam)
    assert first.is_frozen
    assert_whole(job, but=["jam"])
    assert calls(simulation)["jam"] == 2


def test_a_crash_looping_engine_convicts_nobody():
    simulation = fleet(engines=3, slots=7, restart_seconds=0.4)
    looping = simulation.engines[0]
    job = simulation.add_job(sentences(3000))
    simulation.run(lambda: looping.kill() if looping.state.calls and looping.is_alive else None)
    assert looping.deaths > 5
    assert_whole(job)


def test_two_engines_that_freeze_together_convict_nobody():
    simulation = fleet(engines=3, slots=7)
    simulation.add_job(sentences(100))
    for engine in simulation.engines[:2]:
        simulation.at(5, freeze(engine))
    job = simulation.add_job(sentences(9, name="t"), at=6)
    simulation.run()
    assert_whole(job)
    assert job.seconds < 2


def test_a_fatal_sentence_is_remembered_from_job_to_job():
    simulation = fleet(engines=1, restart_seconds=40, engine_wait=30)
    jobs = [simulation.add_job(["poison"], at=50 * index) for index in range(6)]
    simulation.run()
    assert simulation.engines[0].deaths == 2
    assert jobs[-1].outcomes == {0: QUARANTINED}


def test_suspects_of_a_mass_failure_are_tried_side_by_side():
    simulation = fleet(engines=40, slots=7)
    job = simulation.add_job(sentences(280))
    for engine in simulation.engines[:20]:
        simulation.at(0.05, engine.kill)
    simulation.run()
    assert_whole(job)
    assert job.seconds < 2  # one at a time they would take 14 s


def test_a_lone_engine_serves_others_between_its_suspects():
    simulation = fleet(engines=1, slots=64, restart_seconds=0.1)
    simulation.add_job(sentences(64))
    simulation.at(0.05, simulation.engines[0].kill)
    job = simulation.add_job(sentences(1, name="t"), at=1)
    simulation.run()
    assert job.seconds < 0.3


def test_a_job_sent_again_does_not_join_its_own_stuck_call():
    simulation = fleet(cache_bytes=1 << 20)
    freeze(simulation.engines[0])()
    first, again = simulation.add_job(sentences(4)), simulation.add_job(sentences(4), at=10)
    simulation.at(0.2, first.end)
    simulation.run()
    assert again.seconds < 1


def test_a_refused_sentence_is_offered_to_other_engines_then_given_up():
    simulation = fleet(engines=5)
    job = simulation.add_job(["odd", *sentences(10)])
    simulation.run()
    assert_whole(job, but=["odd"])
    assert calls(simulation)["odd"] == 3


def test_a_sentence_that_an_engine_gives_back_is_not_offered_again():
    simulation, hard = fleet(), sentences(40, name="hard")
    job = simulation.add_job([*hard, *sentences(10)])
    simulation.run()
    assert_whole(job, but=hard)
    assert set(calls(simulation).values()) == {1}
    assert [engine.state.refusals_in_a_row for engine in simulation.engines] == [0, 0]


def test_an_engine_that_refuses_everything_costs_no_sentence():
    simulation = fleet()
    broken = simulation.engines[0]
    broken.refuses_all, broken.seconds_per_word = True, 0.0001
    job = simulation.add_job(sentences(200))
    simulation.run()
    assert_whole(job)


def test_without_engines_jobs_wait_a_bounded_time():
    simulation = fleet(engines=1, engine_wait=30)
    running, later = simulation.add_job(sentences(100)), simulation.add_job(sentences(1), at=11)
    simulation.at(1, simulation.engines[0].kill)
    simulation.run()
    assert (running.ended, later.ended) == pytest.approx((31, 41))
    assert running.job.failure.code is grpc.StatusCode.UNAVAILABLE
    assert "engine-0: " in later.job.failure.message


def test_a_closed_job_leaves_the_queue():
    simulation = fleet()
    job, other = simulation.add_job(sentences(100)), simulation.add_job(sentences(1, name="other"), at=5)
    simulation.at(0.15, job.end)
    simulation.run()
    assert_whole(other)
    assert calls(simulation).total() == 16 + 1


def test_equal_sentences_are_translated_once_in_flight_or_later():
    simulation = fleet(cache_bytes=1 << 20)
    jobs = [simulation.add_job(sentences(5) * 3, at=at) for at in (0, 0, 10)]
    simulation.run()
    for job in jobs:
        assert_whole(job)
    assert set(calls(simulation).values()) == {1}


def test_a_shared_sentence_outlives_the_job_that_started_it():
    simulation = fleet(cache_bytes=1 << 20)
    first, second = simulation.add_job(sentences(1)), simulation.add_job(sentences(1), at=0.01)
    simulation.at(0.02, first.end)
    simulation.at(0.03, simulation.engines[0].kill)
    simulation.run()
    assert_whole(second)


def test_the_cache_tells_efforts_and_models_apart():
    simulation = fleet(engines=1, cache_bytes=1 << 20)
    state = simulation.engines[0].state
    simulation.add_job(["a"])
    simulation.add_job(["a"], at=1, effort=common_pb2.EFFORT_FAST)
    simulation.at(2, lambda: (setattr(state, "model", "new"), simulation.scheduler.admit(state)))
    simulation.add_job(["a"], at=3)
    simulation.add_job(["a"], at=4)
    simulation.run()
    assert calls(simulation)["a"] == 3


def test_the_cache_keeps_to_its_bytes_and_forgets_the_oldest():
    simulation = fleet(cache_bytes=20_000)
    texts = sentences(1000)
    simulation.add_job(texts)
    simulation.add_job([texts[0], texts[-1]], at=100)
    simulation.run()
    assert 19_000 < simulation.cache.bytes <= 20_000
    assert (calls(simulation)[texts[0]], calls(simulation)[texts[-1]]) == (2, 1)


def random_jobs(simulation, rng, special=()):
    return [
        simulation.add_job(
            [rng.choice([*special, *[f"s{rng.randrange(400)}"] * 100]) + " w" * rng.randrange(40) for _ in range(size)],
            at=rng.uniform(0, 20),
            caller=rng.choice("abc"),
            priority=rng.randrange(4),
        )
        for size in rng.choices([1, 3, 20, 200], k=12)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_adaptive_leaves_no_slot_idle_while_a_sentence_waits(seed):
    rng = random.Random(seed)
    simulation = Simulation(cache_bytes=rng.choice([0, 1 << 20]))
    engines = [
        simulation.add_engine(rng.randint(1, 6), rng.uniform(0.002, 0.02)).state for _ in range(rng.randint(1, 4))
    ]
    jobs = random_jobs(simulation, rng)

    def check():
        assert not any(job.job.waiting for job in jobs) or all(len(each.calls) == each.slots for each in engines)

    simulation.run(check)
    for job in jobs:
        assert_whole(job)


@pytest.mark.parametrize("seed", range(150))
def test_through_any_faults_each_sentence_gets_one_answer_and_nothing_leaks(seed):
    rng = random.Random(seed)
    policy = rng.choice(["adaptive", "adaptive", "levels", "fixed:4", "serial"])
    simulation = fleet(0, policy=policy, cache_bytes=rng.choice([0, 1 << 20]), engine_wait=1000)
    simulation.scheduler.size_classes = rng.choice([(), [SizeClass("all", 0, (Level(3, unit_size=4),))]])
    engines = [
        simulation.add_engine(rng.randint(1, 6), restart_seconds=rng.uniform(0.1, 5)) for _ in range(rng.randint(1, 4))
    ]
    special = rng.choice([["odd"], ["odd", "poison"]])
    jobs = random_jobs(simulation, rng, special)
    cancelled = jobs[:2]
    for job in cancelled:
        simulation.at(20 + rng.random(), job.end)
    victim, time, has_fault = rng.choice(engines), rng.uniform(0, 20), seed % 3
    if has_fault:
        simulation.at(time, rng.choice([victim.kill, freeze(victim)]))
        simulation.at(time + rng.choice([3, 20, 300]), freeze(victim, False))
    simulation.run()

    wronged = set()
    for job in jobs[2:]:
        assert set(job.answer_counts.values()) == {1}
        for text, translation in zip(job.texts, job.translations, strict=True):
            if text.startswith(("odd", "poison")):
                assert translation is None
            elif translation != text.upper():
                assert translation is None
                wronged.add(text)
    # A sentence that meets two unrelated failures cannot be told from a fatal one.
    assert len(wronged) <= (1 if has_fault and "poison" in special else 0)
    simulation.add_job(["last"], at=simulation.clock.now + 1000)
    simulation.run()
    assert not simulation.scheduler.jobs
    assert not any(engine.state.calls or engine.state.problem for engine in engines)
    assert not simulation.scheduler._flights._shared


def test_options_key_the_cache_in_either_spelling():
    simulation = Simulation(cache_bytes=1 << 20)
    engine = simulation.add_engine(1)
    jobs = [{"candidates": 2}, {"options": {"candidates": 2}}, {"candidates": 2, "options": {}}, {}]
    for time, spec in enumerate(jobs):
        simulation.add_job(["same"], at=time, **spec)
    simulation.run()
    assert [time for time, _ in engine.started] == [0, 2]


def test_a_new_models_answer_is_not_cached_as_the_old_ones():
    simulation = Simulation(cache_bytes=1 << 20)
    engine = simulation.add_engine(1, seconds_per_word=1, restart_seconds=0.1)

    def restart_with(model):
        engine.kill()
        engine.state.model = model

    simulation.add_job(["same"])
    simulation.at(0.5, lambda: restart_with("new"))  # so the sentence, which began under the old model, ends here
    simulation.at(5, lambda: restart_with(""))
    simulation.at(6, lambda: simulation.scheduler.admit(engine.state))
    simulation.add_job(["same"], at=7)
    simulation.run()
    assert len(engine.started) == 3
