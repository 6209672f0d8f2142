"""Engines that leave, or are shared with another balancer, while a job runs."""

import grpc

from jethro_balancer.scheduling import flights
from tests.balancer.scheduling.test_scheduler import assert_whole, calls, fleet
from tests.support.simulation import sentences


def test_a_retired_engine_finishes_its_calls_and_gets_no_more():
    simulation = fleet()
    job, leaving = simulation.add_job(sentences(200)), simulation.engines[0]
    simulation.at(1.05, lambda: simulation.scheduler.retire(leaving.state))
    simulation.run()
    assert_whole(job)
    assert 0.9 < max(time for time, _ in leaving.started) < 1.05
    assert set(calls(simulation).values()) == {1}


def test_a_job_whose_last_engine_retires_fails_after_the_wait():
    simulation = fleet(engines=1, engine_wait=5)
    job = simulation.add_job(sentences(200))
    simulation.at(1.05, lambda: simulation.scheduler.retire(simulation.engines[0].state))
    simulation.run()
    assert (job.job.failure.code, round(job.ended, 2)) == (grpc.StatusCode.UNAVAILABLE, 6.05)


def test_a_share_bounds_new_calls_and_all_slots_return_with_it():
    simulation = fleet(engines=1, engine_wait=1)
    job, (engine,) = simulation.add_job(sentences(300)), simulation.engines
    busy = []
    for second, share in enumerate([1, 0, 0, 3, None], 1):
        simulation.at(second + 0.05, lambda share=share: simulation.scheduler.set_shares({engine.state: share}))
        simulation.at(second + 0.57, lambda: busy.append(len(engine.state.calls)))
    simulation.run()
    assert_whole(job)  # an engine with no share is not an engine that is down
    assert busy == [1, 0, 0, 3, 4]


def test_only_the_latest_fatal_sentences_are_remembered(monkeypatch):
    monkeypatch.setattr(flights, "BLAMED_SENTENCES", 1)
    simulation = fleet(restart_seconds=1)
    for start, text in enumerate(["old poison", "new poison", "new poison", "old poison"]):
        simulation.add_job([text], at=20 * start)
    simulation.run()
    assert calls(simulation) == {"old poison": 2 * flights.MAX_FAILURES, "new poison": flights.MAX_FAILURES}
