"""The balancer's streams for the steps of one job's route, read and written as one."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from jethro.pair import Pair
from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.jobs.balancer_link import BalancerLink, JobStream
from jethro_parser.jobs.job import step_of

_WINDOW_WITHOUT_ENGINES = 128


class RouteStream:
    def __init__(self, steps: Sequence[JobStream]) -> None:
        self.steps = steps
        self._reading: dict[JobStream, asyncio.Task[Sequence[balancer_pb2.Answer]]] = {}

    @property
    def window(self) -> int:
        """How many sentences may be open: enough to fill the engines of every step."""
        return sum(step.window for step in self.steps) or _WINDOW_WITHOUT_ENGINES

    async def write(self, sentences: Sequence[balancer_pb2.SourceSentence]) -> None:
        for index, step in enumerate(self.steps):
            await step.write([each for each in sentences if step_of(each.id) == index])

    async def read(self) -> Sequence[balancer_pb2.Answer]:
        """The next answers, from whichever step has some first."""
        if len(self.steps) == 1:
            return await self.steps[0].read()
        for step in self.steps:
            if step.awaits_answers and step not in self._reading:
                self._reading[step] = asyncio.create_task(step.read())
        done, _ = await asyncio.wait(self._reading.values(), return_when=asyncio.FIRST_COMPLETED)
        step = next(step for step, task in self._reading.items() if task in done)
        return self._reading.pop(step).result()

    async def close(self) -> None:
        for task in self._reading.values():
            task.cancel()
        if self._reading:
            await asyncio.gather(*self._reading.values(), return_exceptions=True)


@asynccontextmanager
async def open_route(
    balancer: BalancerLink,
    request: parser_pb2.TranslateRequest,
    route: Sequence[Pair],
    words: int,
    timeout: float | None,
) -> AsyncIterator[RouteStream]:
    async with AsyncExitStack() as stack:
        jobs = (balancer.open_job(request, pair, words, timeout, is_last_step=pair == route[-1]) for pair in route)
        stream = RouteStream([await stack.enter_async_context(job) for job in jobs])
        stack.push_async_callback(stream.close)
        yield stream
