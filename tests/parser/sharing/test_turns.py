import asyncio
import sys
import threading
from collections import Counter

import pytest

from jethro_parser.sharing.turns import SMALL_BYTES, Turns, flow_of, one_step

SIZES = [1, SMALL_BYTES, SMALL_BYTES + 1]  # one in each lane


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110 (threads and timers change it)
            await asyncio.sleep(0.001)


class Endless:
    def __init__(self):
        self.count, self.has_ended = 0, False

    def steps(self, pauses):
        try:
            while True:
                self.count += 1
                if pauses:
                    yield
        finally:
            self.has_ended = True


async def test_only_short_text_is_worked_on_in_the_loops_thread():
    threads = [await Turns().run(flow_of("a", size), one_step(threading.get_ident)) for size in SIZES]
    assert [each == threading.get_ident() for each in threads] == [True, False, False]


@pytest.mark.parametrize("size", SIZES)
async def test_an_error_reaches_its_job_and_no_other(size):
    turns = Turns()
    with pytest.raises(ZeroDivisionError):
        await turns.run(flow_of("a", size), one_step(lambda: 1 / 0))
    assert await turns.run(flow_of("a", size), one_step(lambda: 2)) == 2


@pytest.mark.parametrize(
    ("size", "pauses"), [*((size, True) for size in SIZES), *((size, False) for size in SIZES[1:])]
)
async def test_endless_work_holds_up_nobody_and_stops_when_it_is_cancelled(size, pauses):
    turns, endless = Turns(), [Endless() for _ in range(30)]
    jobs = [asyncio.create_task(turns.run(flow_of("greedy", size), each.steps(pauses))) for each in endless]
    await until(lambda: endless[0].count)
    for other in SIZES:
        assert await turns.run(flow_of("modest", other), one_step(lambda: "done")) == "done"
    for job in jobs:
        job.cancel()
    await asyncio.wait(jobs)
    assert all(each.has_ended or not each.count for each in endless)
    assert await turns.run(flow_of("greedy", size), one_step(lambda: "done")) == "done"


async def test_endless_work_stops_even_if_it_is_cancelled_twice():
    endless = Endless()
    job = asyncio.create_task(Turns().run(flow_of("a", SMALL_BYTES), endless.steps(pauses=False)))
    await until(lambda: endless.count)
    while job.cancel():  # noqa: ASYNC110
        await asyncio.sleep(0)
    await until(lambda: endless.has_ended)


async def test_slices_make_way_for_a_crowd_of_calls_but_not_for_ever():
    turns, endless, counts = Turns(), Endless(), []
    job = asyncio.create_task(turns.run(flow_of("a", 1), endless.steps(pauses=True)))
    while len(set(counts)) < 10:
        turns.note_arrival()
        await asyncio.sleep(0)
        counts.append(endless.count)
    job.cancel()
    await asyncio.wait([job])
    assert max(Counter(counts).values()) > 100  # with no crowd, a slice comes after every few


async def test_an_import_is_not_interrupted(tmp_path, monkeypatch):
    (tmp_path / "slow_to_load.py").write_text("import threading\ngo = threading.Event()\ngo.wait()\nis_whole = True\n")
    monkeypatch.syspath_prepend(tmp_path)
    job = asyncio.create_task(Turns().run(flow_of("a", SMALL_BYTES), one_step(lambda: __import__("slow_to_load"))))
    await until(lambda: hasattr(sys.modules.get("slow_to_load"), "go"))
    job.cancel()
    await asyncio.sleep(0)
    sys.modules["slow_to_load"].go.set()
    await asyncio.wait([job])
    assert sys.modules.pop("slow_to_load").is_whole
