"""Calls that small jobs share, since a call of its own costs such a job more than its sentences do.

A shared call takes jobs only once the balancer has greeted it. Until then, and if it fails, jobs use calls of their
own. So this module has no need to explain a refusal, or to know a balancer that predates shared calls. A call takes
jobs only for a short time, so that they spread over the balancers and leave one that is stopping.
"""

import asyncio
import math
import time
from collections import deque
from contextlib import suppress
from itertools import count

import grpc

from jethro.transport import tracing
from jethro.transport.outbox import CROWD_JOBS, Outbox
from jethro.v1 import balancer_pb2
from jethro.v1.balancer_pb2 import JobRequest, JobResponse
from jethro_parser.jobs.calls.own import BalancerDialer, no_answer, past_deadline

RENEWAL_SECONDS = 1.0  # while jobs come, each balancer is given a new call this often
LIFE_SECONDS = 2.0  # how long a call takes jobs


class SharedCall:
    def __init__(self, dialer: BalancerDialer) -> None:
        self.takes_jobs = False
        self.is_refused = False  # it ended with no greeting
        self.has_room = False  # as the balancer last said
        self.places: dict[int, Place] = {}
        self.outbox = Outbox[JobRequest](self.places)
        self.numbers = count()
        self._is_old = False
        self._call = dialer.stub.TranslateJobs(metadata=dialer.metadata)
        self.task = asyncio.create_task(self._run())

    def leave(self, number: int) -> None:
        del self.places[number]
        self._close_if_done()

    async def _run(self) -> None:
        ageing = asyncio.get_running_loop().call_later(LIFE_SECONDS, self._grow_old)
        writing = asyncio.create_task(self._write())
        batch = None
        try:
            with suppress(grpc.RpcError, grpc.aio.InternalError):
                while isinstance(batch := await self._call.read(), balancer_pb2.TranslateJobsResponse):
                    self.takes_jobs, self.has_room = not self._is_old, batch.has_room
                    for response in batch.responses:
                        if place := self.places.get(response.number):
                            place.deliver(response)
        finally:
            self.takes_jobs, self.is_refused = False, batch is None
            for ending in (ageing, writing, self._call):
                ending.cancel()
            for place in self.places.values():
                place.deliver(None)

    async def _write(self) -> None:
        with suppress(asyncio.InvalidStateError, grpc.RpcError, grpc.aio.InternalError):  # reading then ends too
            async for batch in self.outbox.batches():
                await self._call.write(balancer_pb2.TranslateJobsRequest(requests=batch))
            await self._call.done_writing()

    def _grow_old(self) -> None:
        self._is_old, self.takes_jobs = True, False
        self._close_if_done()

    def _close_if_done(self) -> None:
        if self._is_old and not self.places:
            self.outbox.close()


class Place:
    """One job's part of a shared call. With `assumed`, the balancer sends no acceptance."""

    def __init__(self, call: SharedCall, deadline: float, assumed: balancer_pb2.Acceptance | None) -> None:
        self._call = call
        self._deadline = deadline
        self._assumed = assumed
        self._number = next(call.numbers)
        self._responses: list[balancer_pb2.TranslateSentencesResponse] = []
        self._has_ended = False  # no more responses will come
        self._news: asyncio.Future[None] | None = None
        call.places[self._number] = self

    async def send(self, request: balancer_pb2.TranslateSentencesRequest) -> None:
        own = JobRequest(number=self._number, request=request)
        if request.HasField("job"):
            if headers := tracing.headers():
                own.trace.update(headers)
            if self._assumed:
                own.assumed.CopyFrom(self._assumed)
        self._call.outbox.put(own)

    def deliver(self, response: JobResponse | None) -> None:
        """Take a response from the call, or None once that is lost."""
        if response is None or response.has_ended:
            self._has_ended = True
        else:
            self._responses.append(response.response)
        if self._news and not self._news.done():
            self._news.set_result(None)

    async def receive(self) -> balancer_pb2.TranslateSentencesResponse:
        try:
            if not (self._responses or self._has_ended):
                await self._wait()
        except TimeoutError:
            raise past_deadline() from None
        if not self._responses:
            raise no_answer("the call that it shared with other jobs was lost")
        return self._responses.pop(0)

    async def finish(self) -> None:
        """Wait until the balancer has freed the job's place, which the caller's next job may need.

        In a crowd that wait is costly, and it is skipped while the balancer has places to spare.
        """
        call = self._call
        if call.has_room and len(call.places) >= CROWD_JOBS:
            call.outbox.put(JobRequest(number=self._number, ending=balancer_pb2.JOB_ENDING_LEFT))
            self._has_ended = True
            return
        call.outbox.put(JobRequest(number=self._number, ending=balancer_pb2.JOB_ENDING_FINISHED))
        with suppress(TimeoutError):  # the job is whole, whatever happens to the balancer now
            while not self._has_ended:
                await self._wait()

    def cancel(self) -> None:
        if self._number in self._call.places:
            if not self._has_ended:
                self._call.outbox.put(JobRequest(number=self._number, ending=balancer_pb2.JOB_ENDING_CANCELLED))
            self._call.leave(self._number)

    async def _wait(self) -> None:
        self._news = asyncio.get_running_loop().create_future()
        if self._deadline == math.inf:
            await self._news
        else:
            async with asyncio.timeout(self._deadline - time.monotonic()):
                await self._news


class SharedCalls:
    """About one call for each balancer, which take jobs in turn.

    While any balancer refuses such calls, as in an upgrade, none takes jobs, or the others would get them all.
    """

    def __init__(self, dialer: BalancerDialer) -> None:
        self.balancers = 1
        self._dialer = dialer
        self._calls: deque[SharedCall] = deque()  # the newest first
        self._running: set[asyncio.Task[None]] = set()
        self._renewed = -math.inf
        self._turns = count()

    def next_ready(self) -> SharedCall | None:
        if time.monotonic() - self._renewed >= RENEWAL_SECONDS / self.balancers:
            self._renew()
        if any(call.is_refused for call in self._calls):
            return None
        ready = [call for call in self._calls if call.takes_jobs][: self.balancers]
        return ready[next(self._turns) % len(ready)] if ready else None

    def close(self) -> None:
        for task in self._running:
            task.cancel()

    def _renew(self) -> None:
        self._renewed, call = time.monotonic(), SharedCall(self._dialer)
        self._calls.appendleft(call)
        self._running.add(call.task)
        call.task.add_done_callback(self._running.discard)
        while len(self._calls) > 2 * self.balancers:
            self._calls.pop()
