import random
from collections import Counter

import pytest

from jethro_parser.sharing.fair_queue import CREDIT_SECONDS, FairQueue, Flow

SLICE = 0.001


def flow(caller, weight=1.0, lane=0):
    return Flow(caller, weight, lane)


def serve(queue, turns, seconds=lambda _flow: SLICE):
    """Give turns to work that never ends. Returns each turn's flow and length."""
    served = []
    for _ in range(turns):
        chosen, item = queue.take()
        served.append((chosen, seconds(chosen)))
        queue.add(chosen, item)
        queue.charge(*served[-1])
    return served


@pytest.mark.parametrize("seed", range(10))
def test_time_follows_weights_whatever_the_number_of_jobs_and_the_length_of_their_steps(seed):
    rng, queue, totals = random.Random(seed), FairQueue(4), Counter()
    longest = {flow(name, rng.choice([1 / 8, 1, 8]), rng.randrange(3)): rng.choice([0.01, 0.1]) for name in "abcde"}
    for each in longest:
        for job in range(rng.choice([1, 200])):
            queue.add(each, job)
    for each, seconds in serve(queue, 5000, lambda each: rng.uniform(0, longest[each])):
        totals[each] += seconds
    least = min(totals[each] / each.weight + CREDIT_SECONDS for each in longest)
    assert all((totals[each] - longest[each]) / each.weight - CREDIT_SECONDS <= least for each in longest)


@pytest.mark.parametrize("seed", range(10))
def test_each_item_is_taken_once_in_order_and_no_lane_is_overfull_or_idle(seed):
    rng, queue, running = random.Random(seed), FairQueue(2), []
    waiting = {flow(name, lane=lane): [] for name in "abcd" for lane in range(2)}
    for number in range(2000):
        action = rng.choice(["add", "take", "take", "charge", "charge"])
        if action == "add":
            queue.add(chosen := rng.choice(list(waiting)), number)
            waiting[chosen].append(number)
        elif action == "charge" and running:
            queue.charge(running.pop(rng.randrange(len(running))), rng.random())
        elif action == "take":
            lanes = Counter(each.lane for each in running)
            may_run = [
                each for each, items in waiting.items() if items and each not in running and lanes[each.lane] < 2
            ]
            taken = queue.take()
            assert (taken and taken[0]) in (may_run or [None])
            if taken:
                assert taken[1] == waiting[taken[0]].pop(0)
                running.append(taken[0])
        assert bool(queue) == bool(running or any(waiting.values()))


def test_a_light_caller_goes_first_but_only_for_its_credit():
    queue = FairQueue(4)
    for name in "abc":
        queue.add(flow(name), None)
    serve(queue, 3000)
    queue.add(flow("light"), None)
    callers = [each.caller for each, _ in serve(queue, 650)]
    assert callers[:249] == ["light"] * 249
    assert callers[250:].count("light") == pytest.approx(100, abs=2)


def test_a_new_flow_of_low_weight_does_not_hold_up_a_light_caller():
    queue = FairQueue(4)
    queue.add(flow("bulk", 1 / 8), None)
    queue.add(flow("light"), None)
    assert [each.caller for each, _ in serve(queue, 2)] == ["bulk", "light"]


def test_a_long_step_is_paid_for_even_by_a_caller_that_leaves_and_comes_back():
    queue = FairQueue(4)
    queue.add(flow("long"), None)
    queue.add(flow("steady"), None)
    assert queue.take()[0].caller == "long"
    queue.charge(flow("long"), 1.0)
    queue.add(flow("long"), None)
    callers = [each.caller for each, _ in serve(queue, 1100)]
    assert callers.index("long") == pytest.approx(1000, abs=2)


def test_callers_that_have_gone_are_forgotten():
    queue = FairQueue(4)
    queue.add(flow("running"), None)
    queue.take()
    for number in range(5000):
        queue.add(flow(str(number)), None)
        queue.charge(queue.take()[0], SLICE)
    assert len(queue._served) < 1100
