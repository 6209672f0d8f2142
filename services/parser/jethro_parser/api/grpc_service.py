"""ParserService: the gRPC shell around the pipeline."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import Any

import grpc
from google.protobuf.message import Message

from jethro.errors import JethroError
from jethro.languages.routes import all_routes
from jethro.pair import Pair
from jethro.serving.access import Access
from jethro.serving.grpc_server import Context
from jethro.v1 import common_pb2, parser_pb2
from jethro_parser.api.grpc_call import Call
from jethro_parser.api.multiplexer import Multiplexer
from jethro_parser.jobs.balancer_link import served_pairs
from jethro_parser.jobs.pipeline import Pipeline, Send
from jethro_parser.metrics import count_refusal
from jethro_parser.sharing.bursts import Bursts

CONTRACT = parser_pb2.DESCRIPTOR.services_by_name["ParserService"]

_DETECTED_LANGUAGES = 5

_Method = Callable[[Call], Awaitable[Message | None]]


class ParserService:
    def __init__(self, pipeline: Pipeline, access: Access) -> None:
        self._pipeline = pipeline
        self._access = access
        self._bursts = Bursts()
        access.on_refusal = partial(count_refusal, "grpc")

    def add_to(self, server: grpc.aio.Server) -> None:
        """Register the methods. Unlike the generated code, this serves each as a stream of requests with one response.

        That is the same on the wire. But gRPC then leaves a document with its caller until it is asked for, and sends
        the last response together with the status. A method writes its other responses itself.
        """
        handlers: dict[str, grpc.RpcMethodHandler[Any, Any]] = {}
        for method in CONTRACT.methods:
            make = (
                grpc.stream_stream_rpc_method_handler
                if method.client_streaming
                else grpc.stream_unary_rpc_method_handler
            )
            handlers[method.name] = make(self._handler_of(getattr(self, method.name)))
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(CONTRACT.full_name, handlers)])

    async def Translate(self, call: Call) -> parser_pb2.TranslateResponse:
        request, size = await call.receive_only(parser_pb2.TranslateRequest)
        caller, call.has_job = call.caller(request.caller), True
        return await self._pipeline.run(request, size, caller, call.write, call.time_remaining())

    async def TranslateStream(self, call: Call) -> None:
        async def run_job(request: parser_pb2.TranslateRequest, size: int, send: Send) -> None:
            try:
                caller = call.caller(request.caller)
            except JethroError as error:
                count_refusal("grpc", error)
                raise
            await send(await self._pipeline.run(request, size, caller, send, call.time_remaining()))

        multiplexer = Multiplexer(
            run_job,
            self._pipeline.limits.max_document_size,
            lambda claimed: self._pipeline.budget.hold(call.caller(claimed).name),
        )
        await multiplexer.serve(call.receive_each(parser_pb2.TranslateStreamRequest), call.write)

    async def DetectLanguage(self, call: Call) -> parser_pb2.DetectLanguageResponse:
        asked, size = await call.receive_only(parser_pb2.DetectLanguageRequest)
        request = parser_pb2.TranslateRequest(**{field.name: value for field, value in asked.ListFields()})
        del asked  # a second copy of the document
        caller, call.has_job = call.caller(), True
        guesses = await self._pipeline.detect(request, size, caller)
        return parser_pb2.DetectLanguageResponse(
            languages=(
                parser_pb2.DetectedLanguage(language=language, confidence=confidence)
                for language, confidence in guesses[:_DETECTED_LANGUAGES]
            )
        )

    async def ListLanguages(self, call: Call) -> parser_pb2.ListLanguagesResponse:
        await call.receive_only(parser_pb2.ListLanguagesRequest)
        return _list_languages(served_pairs(await self._pipeline.status(call.time_remaining())))

    async def ListGlossaries(self, call: Call) -> parser_pb2.ListGlossariesResponse:
        await call.receive_only(parser_pb2.ListGlossariesRequest)
        return parser_pb2.ListGlossariesResponse(glossaries=await self._pipeline.list_glossaries())

    async def GetStatus(self, call: Call) -> parser_pb2.GetStatusResponse:
        await call.receive_only(parser_pb2.GetStatusRequest)
        return parser_pb2.GetStatusResponse(status=await self._pipeline.status(call.time_remaining()))

    def _handler_of(self, method: _Method) -> Callable[[object, Context], Awaitable[bytes | None]]:
        """Not a `partial`, since gRPC inspects the handler at each call, and takes long over one of those."""

        async def handle(_requests: object, context: Context) -> bytes | None:
            return await self._serve(method, context)

        return handle

    async def _serve(self, method: _Method, context: Context) -> bytes | None:
        """Count the call while it is open, and make a `JethroError` its status."""
        self._pipeline.turns.note_arrival()
        call = None
        with ExitStack() as stack:
            try:
                call = Call(context, self._pipeline, self._access)
                stack.enter_context(self._pipeline.budget.open_call(call.origin))
                async with self._bursts.admit(call.origin):
                    last = await method(call)
                return None if last is None else last.SerializeToString()
            except JethroError as error:
                if not (call and call.has_job):
                    count_refusal("grpc", error)
                # gRPC keeps an abort's traceback until the collector runs, and this one's frames hold the document.
                verdict = JethroError(error.code, error.message, error.retry_delay)
            return await verdict.abort(context)


@lru_cache(maxsize=1)
def _list_languages(served: frozenset[Pair]) -> parser_pb2.ListLanguagesResponse:
    routes = all_routes(served)
    return parser_pb2.ListLanguagesResponse(
        pairs=map(_message_of, routes),
        routes=(parser_pb2.Route(steps=map(_message_of, route)) for route in routes.values()),
    )


def _message_of(pair: Pair) -> common_pb2.Pair:
    return common_pb2.Pair(source=pair.source, target=pair.target)
