"""The parser's side of BalancerService.

Each job has its own call. So gRPC itself carries its deadline and cancellation to the balancer's
queue, and one job's flow control never holds up another.
"""

from asyncio import InvalidStateError
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress

import grpc

from jethro.channel import CHANNEL_OPTIONS
from jethro.errors import JethroError
from jethro.pair import Pair
from jethro.v1 import balancer_pb2, balancer_pb2_grpc, common_pb2, parser_pb2

_Request = balancer_pb2.TranslateSentencesRequest
_Response = balancer_pb2.TranslateSentencesResponse


class JobStream:
    engine_kind = common_pb2.ENGINE_KIND_UNSPECIFIED
    window = 0

    def __init__(self, call: grpc.aio.StreamStreamCall[_Request, _Response]) -> None:
        self._call = call

    async def start(self, job: balancer_pb2.Job) -> None:
        await self._write(_Request(job=job))
        await self.read()

    async def write(self, sentences: Sequence[balancer_pb2.SourceSentence]) -> None:
        await self._write(_Request(sentences=sentences))

    async def read(self) -> Sequence[balancer_pb2.Answer]:
        response = await self._call.read()
        if not isinstance(response, _Response):
            raise JethroError(grpc.StatusCode.UNAVAILABLE, "the balancer ended the job early; try again")
        if response.HasField("failure"):
            raise JethroError.from_failure(response.failure)
        self.engine_kind = response.engine_kind or self.engine_kind
        self.window = response.window
        return response.answers

    async def _write(self, request: _Request) -> None:
        try:
            await self._call.write(request)
        except InvalidStateError:  # the call has ended, and reading says why
            while True:
                await self.read()


class BalancerLink:
    def __init__(self, target: str) -> None:
        self._peer = f"the balancer at {target}"
        self._channel = grpc.aio.insecure_channel(target, CHANNEL_OPTIONS)
        self._stub = balancer_pb2_grpc.BalancerServiceStub(self._channel)

    @asynccontextmanager
    async def open_job(
        self, request: parser_pb2.TranslateRequest, pair: Pair, words: int, timeout: float | None
    ) -> AsyncIterator[JobStream]:
        job = balancer_pb2.Job(
            id=request.job_id,
            pair=common_pb2.Pair(source=pair.source, target=pair.target),
            words=words,
            caller=request.caller,
            priority=request.priority,
            effort=request.effort,
            candidates=getattr(request, "alternatives", 0) and getattr(request, "alternatives", 0) + 1,
            trial=request.trial if request.HasField("trial") else None,
        )
        call = self._stub.TranslateSentences(timeout=timeout)
        try:
            with self._own_errors():
                stream = JobStream(call)
                await stream.start(job)
                yield stream
            with suppress(grpc.RpcError):  # the job is whole, whatever happens to the balancer now
                await call.done_writing()
                await call.code()
        finally:
            call.cancel()

    async def status(self, timeout: float | None) -> balancer_pb2.Status:
        call = self._stub.WatchStatus(balancer_pb2.WatchStatusRequest(), timeout=timeout)
        try:
            with self._own_errors():
                return (await anext(aiter(call))).status
        finally:
            call.cancel()

    async def close(self) -> None:
        await self._channel.close(None)

    @contextmanager
    def _own_errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                raise JethroError(error.code(), "the job did not finish before its deadline") from None
            # The balancer reports a job's faults in messages, so any other status means that it has gone.
            reason = JethroError.from_rpc(error, self._peer).message
            raise JethroError(grpc.StatusCode.UNAVAILABLE, f"no answer from the balancer: {reason}") from None
