import asyncio

from jethro_parser.sharing import cohorts as module
from jethro_parser.sharing.cohorts import CROWD_JOBS, Cohorts


async def test_only_a_busy_callers_jobs_wait_and_they_start_together_in_order(monkeypatch):
    monkeypatch.setattr(module, "WAIT_SECONDS", 0.05)
    cohorts, started = Cohorts({"busy": CROWD_JOBS, "modest": CROWD_JOBS - 1}.get), []

    async def job(caller, number):
        await cohorts.gather(caller)
        started.append(number)

    for _ in range(2):
        started.clear()
        first, cancelled, *rest = (asyncio.create_task(job("busy", number)) for number in range(4))
        await asyncio.create_task(job("modest", 4))
        assert started == [4]
        cancelled.cancel()
        await first
        assert started == [4, 0, 2, 3]
        await asyncio.gather(*rest)
