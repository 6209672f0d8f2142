import statistics
from collections import Counter

import pytest

from jethro.levels import Level, SizeClass
from jethro.v1 import common_pb2
from jethro_balancer.scheduling.policies.adaptive import PATIENCE
from tests.support.simulation import Simulation, sentences


def simulate(policy="adaptive", slots=12, **options):
    simulation = Simulation(policy, **options)
    simulation.add_engine(slots)  # a sentence of ten words takes 0.1 s
    return simulation


def most_running(simulation, job):
    counts = []
    simulation.run(lambda: counts.append(job.job.running))
    return max(counts)


@pytest.mark.parametrize(("policy", "parallelism"), [("serial", 1), ("fixed:4", 4), ("levels", 3), ("adaptive", 12)])
def test_parallelism_of_a_lone_job(policy, parallelism):
    simulation = simulate(policy)
    job = simulation.add_job(sentences(240))
    assert most_running(simulation, job) == parallelism
    assert job.seconds == pytest.approx(24 / parallelism)


def parallelism_now(simulation):
    return [level.parallelism for level in simulation.scheduler.policy.current_levels().values()]


def test_levels_rise_one_step_a_period_to_each_class_limit():
    simulation, seen = simulate("levels"), []
    for time in range(5, 65, 10):
        simulation.at(time, lambda: seen.append(parallelism_now(simulation)))
    simulation.add_job(sentences(1), at=60)
    simulation.run()
    assert seen == [[3] * 4, [4] * 4, [4, 6, 6, 6], [4, 8, 8, 8], [4, 8, 12, 12], [4, 8, 12, 12]]


def test_levels_fall_two_steps_but_not_under_two_and_a_job_keeps_its_own():
    simulation, seen = simulate("levels"), []
    jobs = [simulation.add_job(sentences(900), at=50.001) for _ in range(10)]
    for time in (65, 75, 85):
        simulation.at(time, lambda: seen.append(parallelism_now(simulation)[-1]))
    simulation.at(86, lambda: [job.end() for job in jobs[1:]])
    simulation.at(87, lambda: seen.append(jobs[0].job.running))
    simulation.run()
    assert seen == [6, 3, 2, 12]


def test_levels_come_from_the_tuner_and_units_are_one_call():
    simulation = Simulation("levels")
    simulation.scheduler.size_classes = [SizeClass("all", 0, (Level(1), Level(2, unit_size=5)))]
    engine, sizes = simulation.add_engine(12), set()
    job = simulation.add_job(sentences(23))
    simulation.run(lambda: sizes.add(tuple(len(call.flights) for call in engine.state.calls)))
    assert (5, 5) in sizes
    assert max(map(len, sizes)) == 2
    assert job.translations == [text.upper() for text in job.texts]


@pytest.mark.parametrize("caller", ["same", "other"])
def test_a_short_job_overtakes_a_long_one(caller):
    simulation = simulate()
    simulation.add_job(sentences(2000), caller="same")
    short = simulation.add_job(sentences(24), at=1.05, caller=caller)
    simulation.run()
    assert short.seconds == pytest.approx(0.25)  # half a sentence's wait, then two rounds


def test_an_endless_run_of_short_jobs_does_not_starve_a_long_one():
    simulation = simulate(slots=1)
    short = [simulation.add_job(sentences(1), at=0.08 * index) for index in range(4000)]
    long = simulation.add_job(sentences(10), at=0.01)
    simulation.run()
    assert long.seconds < 1.3 * PATIENCE + 2
    assert long.ended < short[-1].arrived


def test_a_thousand_small_jobs_leave_another_caller_its_half():
    simulation = simulate()
    for _ in range(1000):
        simulation.add_job(sentences(6), caller="flood")
    other = simulation.add_job(sentences(1200), at=1, caller="other")
    simulation.run()
    assert 18 < other.seconds < 23  # 10 s alone; the flood lasts 50 s


def test_many_callers_of_single_sentences_cannot_starve_another():
    simulation = simulate(slots=8)
    for index in range(5000):  # 24 are always waiting, for a minute
        simulation.add_job(sentences(1), at=(index - 32) / 80, caller=str(index))
    other = simulation.add_job(sentences(300), at=1, caller="other", priority="PRIORITY_INTERACTIVE")
    simulation.run()
    assert other.ended < 35


def test_jobs_that_share_many_slots_still_stream():
    simulation = simulate(slots=210)
    texts = [text for words in range(5, 45) for text in sentences(5, words)]
    jobs = [simulation.add_job(texts, caller=str(caller)) for caller in range(40)]
    simulation.run()
    assert statistics.median(job.first_output / job.seconds for job in jobs) < 0.2


def test_priorities_share_busy_engines_by_weight():
    simulation, priorities = simulate(), ["INTERACTIVE", "NORMAL", "BULK"]
    jobs = [simulation.add_job(sentences(30_000, name=name[0]), priority=f"PRIORITY_{name}") for name in priorities]
    simulation.at(200, lambda: [job.end() for job in jobs])
    simulation.run()
    served = Counter(text[0] for time, text in simulation.engines[0].started if time > 140)
    assert served["I"] / served["N"] == pytest.approx(8, rel=0.05)
    assert served["N"] / served["B"] == pytest.approx(8, rel=0.05)


def test_no_priority_is_normal():
    simulation = simulate()
    first = simulation.add_job(sentences(600))
    second = simulation.add_job(sentences(600), priority=common_pb2.PRIORITY_NORMAL)
    simulation.run()
    assert (first.seconds, second.seconds) == pytest.approx((5, 10), abs=0.11)


def test_a_long_last_sentence_starts_early_but_not_before_the_first():
    simulation = simulate(slots=4)
    job = simulation.add_job([*sentences(100), *sentences(1, words=100)])
    simulation.run()
    assert job.seconds == pytest.approx(2.8, abs=0.05)  # in order it would take 3.5 s
    assert job.first_output == pytest.approx(0.1)


def test_faster_engines_are_preferred():
    simulation = Simulation()
    slow, fast = simulation.add_engine(4, 0.03), simulation.add_engine(4, 0.01)
    for index in range(20):
        simulation.add_job(sentences(3), at=index)
    simulation.run()
    assert not [time for time, _ in slow.started if time >= 1]
    assert len(fast.started) >= 57


def test_equal_engines_are_used_evenly():
    simulation = Simulation()
    engines = [simulation.add_engine(4) for _ in range(3)]
    for index in range(10):
        simulation.add_job(sentences(3), at=index)
    simulation.run()
    assert [len(engine.started) for engine in engines] == [10, 10, 10]
