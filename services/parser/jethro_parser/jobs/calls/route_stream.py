"""The balancer's streams for the steps of one job's routes, read and written as one."""

import asyncio
import time
from collections.abc import Sequence
from types import TracebackType
from typing import Self

from jethro.pair import Pair
from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.jobs.balancer_link import BalancerLink, JobStream
from jethro_parser.jobs.window import step_of

_WINDOW_WITHOUT_ENGINES = 128
_HEAD_START_SECONDS = 0.5  # of a route's first step


class RouteStream:
    """Leaving it as a context manager ends the streams."""

    def __init__(self, balancer: BalancerLink, request: parser_pb2.TranslateRequest, timeout: float | None) -> None:
        self._balancer = balancer
        self._request = request
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self.steps: list[JobStream] = []
        self._reading: dict[JobStream, asyncio.Task[Sequence[balancer_pb2.Answer]]] = {}

    @property
    def window(self) -> int:
        """How many sentences may be open: enough to fill the engines of every step."""
        return sum([step.window for step in self.steps]) or _WINDOW_WITHOUT_ENGINES

    async def open(self, route: Sequence[Pair], words: int) -> list[JobStream]:
        """Add a route's steps: all of them, or none."""
        timeout = None if self._deadline is None else self._deadline - time.monotonic()
        jobs = [_job_for(self._request, pair, words, is_last_step=pair == route[-1]) for pair in route]
        opened = [await self._balancer.start(jobs[0], timeout)] if len(jobs) == 1 else await self._start(jobs, timeout)
        self.steps += opened
        return opened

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

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        try:
            if self._reading:
                await _cancel(list(self._reading.values()))
            for step in () if error else self.steps:
                await step.finish()
        finally:
            for step in self.steps:
                self._balancer.release(step, error)

    async def _start(self, jobs: Sequence[balancer_pb2.Job], timeout: float | None) -> list[JobStream]:
        """Start them in order. One that waits for a pod or a model does not keep the next from asking for its own."""
        starting: list[asyncio.Task[JobStream]] = []
        try:
            for job in jobs:
                starting.append(asyncio.create_task(self._balancer.start(job, timeout)))
                done, _ = await asyncio.wait(starting, timeout=_HEAD_START_SECONDS, return_when=asyncio.FIRST_EXCEPTION)
                for task in done:
                    task.result()  # raises its refusal
            return await asyncio.gather(*starting)
        except BaseException as error:
            for task in starting:
                if task.done() and not task.cancelled() and not task.exception():
                    self._balancer.release(task.result(), error)
            await _cancel(starting)
            raise


def _job_for(request: parser_pb2.TranslateRequest, pair: Pair, words: int, is_last_step: bool) -> balancer_pb2.Job:
    job = balancer_pb2.Job(id=request.job_id, words=words, caller=request.caller, priority=request.priority)
    job.pair.source, job.pair.target = pair
    job.options.effort = request.effort
    if request.alternatives and is_last_step:
        job.options.candidates = request.alternatives + 1  # the best is the translation
    if request.HasField("trial"):
        job.trial.CopyFrom(request.trial)
    return job


async def _cancel(tasks: Sequence[asyncio.Task[object]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
