"""Puts gRPC's own services, health and reflection, within the parser's limits.

Left alone, they take any number of calls, and read each request whole, however large, as soon as it comes.
"""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeAlias

import grpc
from google.protobuf import descriptor_pool
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from jethro.errors import JethroError, invalid
from jethro.serving.access import Access
from jethro.serving.grpc_server import Context
from jethro_parser.api.grpc_call import Call
from jethro_parser.jobs.pipeline import Pipeline

_Handler: TypeAlias = "grpc.RpcMethodHandler[Any, Any]"

_MAX_REQUEST_BYTES = 1 << 10  # each holds only a name


class StandardServices(grpc.aio.ServerInterceptor):
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._access = Access()  # health needs no token, so each connection counts as a caller

    async def intercept_service(
        self,
        continuation: "Callable[[grpc.HandlerCallDetails], Awaitable[_Handler | None]]",
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "_Handler | None":
        handler, method = await continuation(handler_call_details), handler_call_details.method
        if handler is None or not method.startswith("/grpc."):
            return handler
        kind = GetMessageClass(descriptor_pool.Default().FindMethodByName(method[1:].replace("/", ".")).input_type)
        return grpc.stream_stream_rpc_method_handler(
            partial(self._serve, handler, kind), None, handler.response_serializer
        )

    async def _serve(self, handler: _Handler, kind: type[Message], _requests: object, context: Context) -> None:
        call = Call(context, self._pipeline, self._access)
        behaviour: Any = handler.unary_unary or handler.unary_stream or handler.stream_stream
        try:
            # A health check is never refused, or a full parser would be restarted.
            with self._pipeline.budget.open_call(call.origin) if handler.response_streaming else nullcontext():
                asked = _each(call, kind) if handler.request_streaming else _small(*await call.receive_only(kind))
                answer = behaviour(asked, context)
                if inspect.isasyncgen(answer):
                    async for response in answer:
                        await context.write(response)
                elif (response := await answer) is not None:
                    await context.write(response)
                return
        except JethroError as error:
            verdict = JethroError(error.code, error.message, error.retry_delay)  # without the frames of the request
        await verdict.abort(context)


async def _each(call: Call, kind: type[Message]) -> AsyncIterator[Message]:
    async for request, size in call.receive_each(kind):
        yield _small(request, size)


def _small(request: Message, size: int | JethroError) -> Message:
    if isinstance(size, JethroError) or size > _MAX_REQUEST_BYTES:
        raise invalid(f"a request to this service has up to {_MAX_REQUEST_BYTES} bytes")
    return request
