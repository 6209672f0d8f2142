"""One call of `TranslateJobs`, which carries many small jobs of one parser."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial

import grpc
import structlog

from jethro.errors import JethroError
from jethro.serving.grpc_server import Context
from jethro.transport.outbox import PARSER_LINGER_FOR_A_JOB, Outbox
from jethro.v1 import balancer_pb2
from jethro.v1.balancer_pb2 import JobRequest, JobResponse
from jethro_balancer.balancer import Balancer
from jethro_balancer.job_stream import JobStream

log = structlog.get_logger()


class SharedCall:
    def __init__(self, balancer: Balancer, context: Context) -> None:
        self._balancer = balancer
        self._context = context
        self._jobs: dict[int, tuple[JobStream, asyncio.Task[None]]] = {}
        self._left: set[int] = set()  # the jobs whose parser does not wait to hear of their end
        self._outbox = Outbox[JobResponse](self._jobs, PARSER_LINGER_FOR_A_JOB)

    async def run(self, batches: AsyncIterator[balancer_pb2.TranslateJobsRequest]) -> None:
        """Serve until the parser stops sending. Jobs that it has not ended by then are cancelled."""
        await self._context.write(balancer_pb2.TranslateJobsResponse())
        writing = asyncio.create_task(self._write())
        try:
            async for batch in batches:
                for request in batch.requests:
                    self._receive(request)
        finally:
            tasks = [writing, *(task for _, task in self._jobs.values())]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _receive(self, request: JobRequest) -> None:
        number = request.number
        if number not in self._jobs:
            if not request.request.HasField("job"):
                return  # it has ended here already
            assumed = request.assumed if request.HasField("assumed") else None
            stream = JobStream(self._balancer, request.request.job, partial(self._respond, number), assumed)
            self._jobs[number] = stream, asyncio.create_task(self._serve(request, stream))
        stream, task = self._jobs[number]
        if sentences := request.request.sentences:
            stream.receive(sentences)
        if request.ending in (balancer_pb2.JOB_ENDING_FINISHED, balancer_pb2.JOB_ENDING_LEFT):
            stream.end_input()
            if request.ending == balancer_pb2.JOB_ENDING_LEFT:
                self._left.add(number)
        elif request.ending:
            task.cancel()
            del self._jobs[number]

    async def _serve(self, first: JobRequest, stream: JobStream) -> None:
        try:
            await stream.run(first.trace.items())
        except Exception:  # it must neither take the other jobs with it nor leave its parser waiting
            log.exception("job crashed")
            error = JethroError(grpc.StatusCode.INTERNAL, "the balancer failed; its log has the cause")
            await self._respond(first.number, balancer_pb2.TranslateSentencesResponse(failure=error.to_failure()))
        self._jobs.pop(first.number, None)
        if first.number in self._left:
            self._left.remove(first.number)
        else:
            self._outbox.put(JobResponse(number=first.number, has_ended=True))

    async def _respond(self, number: int, response: balancer_pb2.TranslateSentencesResponse) -> None:
        self._outbox.put(JobResponse(number=number, response=response))

    async def _write(self) -> None:
        async for batch in self._outbox.batches():
            has_room = self._balancer.admission.has_room
            await self._context.write(balancer_pb2.TranslateJobsResponse(responses=batch, has_room=has_room))
