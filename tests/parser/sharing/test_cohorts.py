import asyncio
from types import SimpleNamespace

from jethro_parser.sharing import cohorts as module
from jethro_parser.sharing.cohorts import BUSY_JOBS, Cohorts


async def test_only_a_busy_callers_close_jobs_wait_and_they_start_together_in_order(monkeypatch):
    cohorts, started = Cohorts({"busy": BUSY_JOBS, "modest": BUSY_JOBS - 1}.get), []

    async def job(caller, number):
        await cohorts.gather(caller)
        started.append(number)

    for second in range(2):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda now=second: now))
        started.clear()
        jobs = [asyncio.create_task(job(caller, number)) for number, caller in enumerate(["busy"] * 5 + ["modest"])]
        await asyncio.sleep(0)
        assert started == [0, 5]
        jobs.pop(2).cancel()
        await jobs[1]
        assert started == [0, 5, 1, 3, 4]
