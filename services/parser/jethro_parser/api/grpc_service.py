"""ParserService: the gRPC shell around the pipeline."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import grpc
from google.protobuf.message_factory import GetMessageClass

from jethro.errors import JethroError, invalid
from jethro.serving.access import Access, headers_of
from jethro.serving.grpc_server import Context
from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.api.multiplexer import Multiplexer
from jethro_parser.jobs.pipeline import Caller, Pipeline, Send

CONTRACT = parser_pb2.DESCRIPTOR.services_by_name["ParserService"]


class ParserService:
    def __init__(self, pipeline: Pipeline, access: Access) -> None:
        self._pipeline = pipeline
        self._access = access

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
        resize_uploads = partial(self._pipeline.memory.resize, self._caller_of(context))
        multiplexer = Multiplexer(
            partial(self._run_job, context), self._pipeline.limits.max_document_size, resize_uploads
        )
        await multiplexer.serve(request_iterator, context.write)

    async def ListLanguages(
        self, request: parser_pb2.ListLanguagesRequest, context: Context
    ) -> parser_pb2.ListLanguagesResponse:
        return parser_pb2.ListLanguagesResponse(pairs=[each.pair for each in (await self._status(context)).pairs])

    async def GetStatus(self, request: parser_pb2.GetStatusRequest, context: Context) -> parser_pb2.GetStatusResponse:
        return parser_pb2.GetStatusResponse(status=await self._status(context))

    async def _receive(self, context: Context) -> parser_pb2.TranslateRequest:
        request = await self._pipeline.memory.receive(context.read)
        if not isinstance(request, parser_pb2.TranslateRequest):
            raise invalid("the call ended without a request")
        return request

    async def _run_job(self, context: Context, request: parser_pb2.TranslateRequest, send: Send) -> None:
        # Asked for each job, since a stream can outlive its token.
        caller = Caller(self._caller_of(context, request.caller), headers_of(context))
        await self._pipeline.run(request, caller, send, context.time_remaining())

    def _caller_of(self, context: Context, claimed: str = "") -> str:
        return self._access.caller_of(context) or claimed[:128] or context.peer().rpartition(":")[0]

    async def _status(self, context: Context) -> balancer_pb2.Status:
        try:
            return await self._pipeline.status(context.time_remaining())
        except JethroError as error:
            await error.abort(context)
