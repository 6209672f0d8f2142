"""ParserService: the gRPC shell around the pipeline."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import lru_cache, partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message_factory import GetMessageClass

from jethro.errors import JethroError, invalid
from jethro.languages.routes import all_routes
from jethro.pair import Pair
from jethro.serving.access import Access, headers_of
from jethro.serving.grpc_server import Context
from jethro.v1 import common_pb2, parser_pb2
from jethro_parser.api.multiplexer import Multiplexer
from jethro_parser.jobs.balancer_link import served_pairs
from jethro_parser.jobs.pipeline import Caller, Pipeline, Send

CONTRACT = parser_pb2.DESCRIPTOR.services_by_name["ParserService"]

_DETECTED_LANGUAGES = 5

_Message = TypeVar("_Message")
_Method = Callable[["ParserService", Any, Context], Awaitable[_Message]]


def _aborting_on_error(method: _Method[_Message]) -> _Method[_Message]:
    """Make a `JethroError` the call's status."""

    async def handle(service: "ParserService", requests: Any, context: Context) -> _Message:
        try:
            return await method(service, requests, context)
        except JethroError as error:
            # gRPC keeps an abort's traceback until the collector runs, and this one's frames hold the document.
            verdict = JethroError(error.code, error.message, error.retry_delay)
        return await verdict.abort(context)

    return handle


class ParserService:
    def __init__(self, pipeline: Pipeline, access: Access) -> None:
        self._pipeline = pipeline
        self._access = access

    def add_to(self, server: grpc.aio.Server) -> None:
        """Register the methods. Unlike the generated code, this serves every request as if it were a stream.

        That is the same on the wire, but gRPC then leaves a document with its caller until it is asked for.
        """
        handlers: dict[str, grpc.RpcMethodHandler[Any, Any]] = {}
        for method in CONTRACT.methods:
            make = (
                grpc.stream_stream_rpc_method_handler
                if method.server_streaming
                else grpc.stream_unary_rpc_method_handler
            )
            request, response = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
            handlers[method.name] = make(getattr(self, method.name), request.FromString, response.SerializeToString)
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(CONTRACT.full_name, handlers)])

    @_aborting_on_error
    async def Translate(self, _requests: object, context: Context) -> None:
        await self._run_job(context, await self._receive(context, parser_pb2.TranslateRequest), context.write)

    async def TranslateStream(
        self, request_iterator: AsyncIterator[parser_pb2.TranslateStreamRequest], context: Context
    ) -> None:
        resize_uploads = partial(self._pipeline.memory.resize, self._caller_of(context))
        multiplexer = Multiplexer(
            partial(self._run_job, context), self._pipeline.limits.max_document_size, resize_uploads
        )
        await multiplexer.serve(request_iterator, context.write)

    @_aborting_on_error
    async def DetectLanguage(self, _requests: object, context: Context) -> parser_pb2.DetectLanguageResponse:
        asked = await self._receive(context, parser_pb2.DetectLanguageRequest)
        request = parser_pb2.TranslateRequest(**{field.name: value for field, value in asked.ListFields()})
        guesses = await self._pipeline.detect(request, Caller(self._caller_of(context), headers_of(context)))
        return parser_pb2.DetectLanguageResponse(
            languages=(
                parser_pb2.DetectedLanguage(language=language, confidence=confidence)
                for language, confidence in guesses[:_DETECTED_LANGUAGES]
            )
        )

    @_aborting_on_error
    async def ListLanguages(
        self, requests: AsyncIterator[object], context: Context
    ) -> parser_pb2.ListLanguagesResponse:
        await anext(requests, None)
        return _list_languages(served_pairs(await self._pipeline.status(context.time_remaining())))

    @_aborting_on_error
    async def GetStatus(self, requests: AsyncIterator[object], context: Context) -> parser_pb2.GetStatusResponse:
        await anext(requests, None)
        return parser_pb2.GetStatusResponse(status=await self._pipeline.status(context.time_remaining()))

    async def _receive(self, context: Context, kind: type[_Message]) -> _Message:
        request = await self._pipeline.memory.receive(context.read)
        if not isinstance(request, kind):
            raise invalid("the call ended without a request")
        return request

    async def _run_job(self, context: Context, request: parser_pb2.TranslateRequest, send: Send) -> None:
        # Asked for each job, since a stream can outlive its token.
        caller = Caller(self._caller_of(context, request.caller), headers_of(context))
        await self._pipeline.run(request, caller, send, context.time_remaining())

    def _caller_of(self, context: Context, claimed: str = "") -> str:
        return self._access.caller_of(context) or claimed[:128] or context.peer().rpartition(":")[0]


@lru_cache(maxsize=1)
def _list_languages(served: frozenset[Pair]) -> parser_pb2.ListLanguagesResponse:
    routes = all_routes(served)
    return parser_pb2.ListLanguagesResponse(
        pairs=map(_message_of, routes),
        routes=(parser_pb2.Route(steps=map(_message_of, route)) for route in routes.values()),
    )


def _message_of(pair: Pair) -> common_pb2.Pair:
    return common_pb2.Pair(source=pair.source, target=pair.target)
