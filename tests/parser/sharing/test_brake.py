"""The brake, with a number in place of the process's memory."""

import asyncio

import pytest

from jethro import JethroError
from jethro_parser.sharing.brake import READS_AT_ONCE, Brake
from tests.parser.sharing.test_turns import until

MB = 1 << 20


class Process:
    def __init__(self, limit=1000 * MB):
        self.resident, self.growth, self.looks, self.started = 100 * MB, 0, 0, 0
        self.brake = Brake(limit, self.measure)
        self.tasks = []

    def measure(self):
        self.resident, self.looks = self.resident + self.growth, self.looks + 1
        return self.resident

    async def hang(self):
        self.started += 1
        await asyncio.Event().wait()

    def start(self, action):
        self.tasks.append(asyncio.create_task(action))
        return self.tasks[-1]

    def read(self, caller):
        return self.start(self.brake.read_first(caller, 70 * MB, self.hang, 600))

    async def after_looks(self, count):
        count += self.looks
        await until(lambda: self.looks >= count)

    async def verdict(self, task):
        """Memory is past the limit until the task has been ended."""
        self.resident = 2000 * MB
        task.add_done_callback(lambda _: setattr(self, "resident", 0))
        with pytest.raises(JethroError, match="--max-memory") as error:
            await task
        return error.value


@pytest.fixture
async def process():
    yield (made := Process())
    for task in made.tasks:
        task.cancel()
    await asyncio.gather(*made.tasks, return_exceptions=True)


async def test_silent_calls_give_up_their_turns_and_are_still_read(process):
    reads = [process.read("a") for _ in range(15)]
    await until(lambda: process.started == 15)
    assert not any(each.done() for each in reads)


async def test_uploads_that_pour_in_wait_for_their_callers_turns_only(process):
    process.growth = 2 * MB
    for caller in "a" * 15 + "b":
        process.read(caller)
    await process.after_looks(5)
    assert process.started == READS_AT_ONCE + 1


async def test_a_request_has_a_deadline(process):
    with pytest.raises(TimeoutError):
        await process.brake.read_first("a", MB, process.hang, 0.01)


async def test_past_the_limit_the_caller_with_most_reads_is_refused(process):
    crowd, others = [process.read("a") for _ in range(6)], [process.read("b")]
    others.append(process.start(process.brake.work(200 * MB, process.hang)))
    await until(lambda: process.started == 8)
    await process.after_looks(3)
    assert (await process.verdict(crowd[0])).retry_delay
    await asyncio.wait(crowd)
    assert not any(each.done() for each in others)


@pytest.mark.parametrize(("size", "may_retry"), [(500 * MB, True), (5000 * MB, False)])
async def test_past_the_limit_the_largest_job_is_ended(process, size, may_retry):
    largest, other = (process.start(process.brake.work(each, process.hang)) for each in (size, 100 * MB))
    read = process.read("a")
    await process.after_looks(3)
    assert bool((await process.verdict(largest)).retry_delay) == may_retry
    assert (other.done(), read.done()) == (False, False)
