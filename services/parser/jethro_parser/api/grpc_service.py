"""ParserService: the gRPC shell around the pipeline."""

from collections.abc import AsyncIterator, Collection
from functools import partial
from typing import Any

import grpc
from google.protobuf.message_factory import GetMessageClass

from jethro.errors import JethroError, invalid
from jethro.pair import Pair
from jethro.serving.access import Access, headers_of
from jethro.serving.grpc_server import Context
from jethro.settings.parser import Limits
from jethro.transport import tracing
from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.api.multiplexer import Multiplexer
from jethro_parser.jobs.balancer_link import BalancerLink
from jethro_parser.jobs.memory_budget import HeldBytes, size_of
from jethro_parser.jobs.pipeline import Pipeline, Send

CONTRACT = parser_pb2.DESCRIPTOR.services_by_name["ParserService"]


class ParserService:
    def __init__(self, balancer: BalancerLink, cased: Collection[Pair], limits: Limits, access: Access) -> None:
        self._balancer = balancer
        self._limits = limits
        self._access = access
        self._held = HeldBytes(limits.max_held_size)
        self._pipeline = Pipeline(balancer, cased, limits)

    def add_to(self, server: grpc.aio.Server) -> None:
        """Unlike the generated code, this serves `Translate` as if its request were a stream. That is the same on the
        wire, but gRPC then leaves a document with its caller until it is asked for.
        """
        handlers: dict[str, grpc.RpcMethodHandler[Any, Any]] = {}
        for method in CONTRACT.methods:
            make = (
                grpc.stream_stream_rpc_method_handler
                if method.server_streaming
                else grpc.unary_unary_rpc_method_handler
            )
            request, response = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
            handlers[method.name] = make(getattr(self, method.name), request.FromString, response.SerializeToString)
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(CONTRACT.full_name, handlers)])

    async def Translate(self, _requests: object, context: Context) -> None:
        try:
            await self._run_job(context, await self._receive(context), context.write)
            return
        except JethroError as error:
            # gRPC keeps an abort's traceback until the collector runs, and this one's frames hold the document.
            verdict = JethroError(error.code, error.message, error.retry_delay)
        await verdict.abort(context)

    async def TranslateStream(
        self, request_iterator: AsyncIterator[parser_pb2.TranslateStreamRequest], context: Context
    ) -> None:
        resize_uploads = partial(self._held.resize, self._caller_of(context))
        multiplexer = Multiplexer(partial(self._run_job, context), self._limits.max_document_size, resize_uploads)
        await multiplexer.serve(request_iterator, context.write)

    async def ListLanguages(
        self, request: parser_pb2.ListLanguagesRequest, context: Context
    ) -> parser_pb2.ListLanguagesResponse:
        return parser_pb2.ListLanguagesResponse(pairs=[each.pair for each in (await self._status(context)).pairs])

    async def GetStatus(self, request: parser_pb2.GetStatusRequest, context: Context) -> parser_pb2.GetStatusResponse:
        return parser_pb2.GetStatusResponse(status=await self._status(context))

    async def _receive(self, context: Context) -> parser_pb2.TranslateRequest:
        request = await self._held.receive(context.read)
        if not isinstance(request, parser_pb2.TranslateRequest):
            raise invalid("the call ended without a request")
        return request

    async def _run_job(self, context: Context, request: parser_pb2.TranslateRequest, send: Send) -> None:
        # Asked for each job, since a stream can outlive its token.
        request.caller = self._caller_of(context, request.caller)
        size = size_of(request, self._limits)
        with self._held.hold(request.caller, size), tracing.span("parser job", headers_of(context), bytes=size):
            await self._pipeline.run(request, send, context.time_remaining())

    def _caller_of(self, context: Context, claimed: str = "") -> str:
        return self._access.caller_of(context) or claimed[:128] or context.peer().rpartition(":")[0]

    async def _status(self, context: Context) -> balancer_pb2.Status:
        try:
            return await self._balancer.status(context.time_remaining())
        except JethroError as error:
            await error.abort(context)
