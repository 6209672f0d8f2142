"""A job's own call. gRPC carries its deadline and cancellation, and its flow control holds up no other job."""

import asyncio
import math
import time
from contextlib import suppress
from typing import TypeAlias

import grpc

from jethro.errors import ConnectionLostError, JethroError
from jethro.transport.service_dialer import ServiceDialer
from jethro.v1 import balancer_pb2, balancer_pb2_grpc

BalancerDialer: TypeAlias = "ServiceDialer[balancer_pb2_grpc.BalancerServiceAsyncStub]"

STATUS_SECONDS = 10.0


class OwnCall:
    def __init__(self, dialer: BalancerDialer, deadline: float) -> None:
        self._dialer = dialer
        self._deadline = deadline
        self._has_responded = False
        timeout = None if deadline == math.inf else deadline - time.monotonic()
        self._call = dialer.stub.TranslateSentences(timeout=timeout, metadata=dialer.metadata)

    async def send(self, request: balancer_pb2.TranslateSentencesRequest) -> None:
        with suppress(asyncio.InvalidStateError, grpc.RpcError):  # the call has ended, and reading says why
            await self._call.write(request)

    async def receive(self) -> balancer_pb2.TranslateSentencesResponse:
        try:
            response = await self._call.read()
        except grpc.RpcError as error:
            raise await self._explain(error) from None
        if not isinstance(response, balancer_pb2.TranslateSentencesResponse):
            raise ConnectionLostError(grpc.StatusCode.UNAVAILABLE, "the balancer ended the job early; try again")
        self._has_responded = True
        return response

    async def finish(self) -> None:
        with suppress(grpc.RpcError, grpc.aio.InternalError):  # the job is whole, whatever happens to the balancer now
            await self._call.done_writing()
            await self._call.code()

    def cancel(self) -> None:
        self._call.cancel()

    async def _explain(self, error: grpc.RpcError) -> JethroError:
        """Find why the call ended. If a write crossed its end, grpc.aio has put INTERNAL in place of its status."""
        if error.code() is grpc.StatusCode.INTERNAL:
            if time.monotonic() >= self._deadline:
                return past_deadline()
            if not self._has_responded:  # a token is refused only as a call opens
                try:
                    await ask_status(self._dialer, min(STATUS_SECONDS, self._deadline - time.monotonic()))
                except grpc.RpcError as refusal:  # a call with one request keeps its status
                    if refusal.code() is grpc.StatusCode.UNAUTHENTICATED:
                        error = refusal
        return link_error(error)


async def ask_status(dialer: BalancerDialer, timeout: float) -> balancer_pb2.Status:
    await dialer.choose_channel()
    call = dialer.stub.WatchStatus(balancer_pb2.WatchStatusRequest(), timeout=timeout, metadata=dialer.metadata)
    try:
        return (await anext(aiter(call))).status
    finally:
        call.cancel()


def past_deadline() -> JethroError:
    return JethroError(grpc.StatusCode.DEADLINE_EXCEEDED, "the job did not finish before its deadline")


def link_error(error: grpc.RpcError) -> JethroError:
    """The error for a call's status, which is about the deadline or the link: a job's own faults come in messages."""
    if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
        return past_deadline()
    if error.code() is grpc.StatusCode.UNAUTHENTICATED:
        # The caller would take that code for its own fault. Another balancer may know the token, or this one soon.
        return ConnectionLostError(grpc.StatusCode.UNAVAILABLE, "the balancer refuses this parser's --service-token")
    return no_answer(JethroError.from_rpc(error, "it").message)


def no_answer(reason: str) -> ConnectionLostError:
    return ConnectionLostError(grpc.StatusCode.UNAVAILABLE, f"no answer from the balancer: {reason}")
