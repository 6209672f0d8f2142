import asyncio
import random

import pytest

from jethro import JethroError
from jethro.settings.parser import Limits
from jethro_parser.sharing import budget as module
from jethro_parser.sharing.budget import LIGHT_POOL_BYTES, Budget
from jethro_parser.sharing.pool import Pool

MB = 1 << 20
LIMITS = Limits(max_held_size=100 * MB, max_memory=600 * MB, max_calls=200)


def is_empty(budget):
    return not any(each.total for each in vars(budget).values() if isinstance(each, Pool))


async def started(hold, size):
    """A task that has had its chance to start the work."""
    task = asyncio.create_task(hold.start_work(size))
    await asyncio.sleep(0)
    return task


def test_one_caller_cannot_take_all_the_room():
    budget = Budget(LIMITS)
    budget.hold("greedy").resize(40 * MB)
    with pytest.raises(JethroError, match="--max-held-size") as refusal:
        budget.hold("greedy").resize(20 * MB)
    assert refusal.value.retry_delay
    budget.hold("modest").resize(20 * MB)


def test_callers_that_take_all_the_calls_that_they_can_leave_some():
    budget, counts = Budget(LIMITS), []
    for caller in "abcd":
        holds = []
        with pytest.raises(JethroError, match="--max-calls"):
            holds.extend(budget.hold(caller) for _ in range(200))
        counts.append(len(holds))
    assert counts == [100, 50, 25, 12]


async def test_a_huge_document_always_fits_and_holds_up_only_its_callers_large_ones():
    budget = Budget(LIMITS)
    with budget.hold("a") as huge:
        await huge.start_work(10_000 * MB)
        for caller, size in [("a", MB), ("a", 10 * MB), ("b", 40 * MB)]:
            assert (await started(budget.hold(caller), size)).done()
        second = await started(budget.hold("a"), 40 * MB)
        assert not second.done()
    await second


async def test_a_callers_work_leaves_room_for_its_next_requests():
    budget = Budget(LIMITS)
    holds = [budget.hold("a") for _ in range(25)]
    jobs = []
    for hold in holds:
        hold.resize(MB)
        jobs.append(await started(hold, 10 * MB))
    assert sum(each.done() for each in jobs) == 3
    for hold, job in zip(holds, jobs, strict=True):
        await job
        hold.close()


async def test_a_wait_for_room_is_refused_unless_it_is_behind_its_own_caller(monkeypatch):
    monkeypatch.setattr(module, "ROOM_SECONDS", 0.01)
    budget = Budget(LIMITS)
    await budget.hold("b").start_work(200 * MB)
    with budget.hold("a") as first:
        await first.start_work(200 * MB)
        second = await started(budget.hold("a"), 200 * MB)
        with pytest.raises(JethroError, match="--max-held-size"):
            await budget.hold("c").start_work(200 * MB)
    await second


@pytest.mark.parametrize("seed", range(20))
async def test_any_mix_stays_within_the_pools_and_ends(seed):
    budget, rng, holds, outcomes = Budget(LIMITS), random.Random(seed), set(), set()

    async def pause():
        for _ in range(rng.randrange(30)):
            await asyncio.sleep(0)
            counted = sum(hold.size for hold in holds if hold.pool)
            assert counted <= LIGHT_POOL_BYTES + LIMITS.max_held_size + LIMITS.max_memory * 2 // 3

    async def job(size):
        await pause()
        try:
            with budget.hold(rng.choice("abcdefgh")) as hold:
                holds.add(hold)
                hold.resize(size)
                await pause()
                await hold.start_work(size * rng.choice([2, 10, 100]))
                await pause()
            outcomes.add("done")
        except JethroError as error:
            outcomes.add(bool(error.retry_delay))

    jobs = [asyncio.create_task(job(rng.choice([100, 50_000, MB, 20 * MB, 60 * MB]))) for _ in range(80)]
    for victim in rng.sample(jobs, 15):
        await pause()
        victim.cancel()
    done, waiting = await asyncio.wait(jobs, timeout=60)
    assert not waiting
    assert not any(each.exception() for each in done if not each.cancelled())
    assert outcomes == {"done", True}
    assert is_empty(budget)
