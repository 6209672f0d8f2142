import asyncio
from types import SimpleNamespace

import pytest

from jethro_engine.api.cost import Bill, Meter


async def test_cpu_time_is_divided_by_the_hypotheses_in_search():
    clock = SimpleNamespace(seconds=5.0)
    meter = Meter(lambda: clock.seconds)

    async def spend(seconds, *searches):
        """The searches, each a bill and a beam size, run side by side for so long."""
        queries = [(bill, SimpleNamespace(settings=SimpleNamespace(beam_size=size))) for bill, size in searches]
        tasks = [asyncio.create_task(bill.search(query)) for bill, query in queries]
        await asyncio.sleep(0)
        clock.seconds += seconds
        await asyncio.gather(*tasks)

    plain, wide, halved = bills = [Bill(meter, lambda _query: asyncio.sleep(0)) for _ in range(3)]
    await spend(7, (plain, 1), (wide, 4), (halved, 1), (halved, 1))
    plain.close()
    await spend(9, (wide, 8))  # it searches again, while the other call works on its text
    wide.close()
    halved.close()
    clock.seconds += 100  # idle
    (late := Bill(meter, None)).close()
    assert [bill.seconds for bill in (*bills, late)] == pytest.approx([1, 4 + 8, 2 + 1, 0])
