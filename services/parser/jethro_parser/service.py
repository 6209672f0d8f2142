"""ParserService: the gRPC shell around the pipeline."""

from collections.abc import AsyncIterator, Collection
from functools import partial

from jethro import tracing
from jethro.errors import JethroError
from jethro.limits import Limits
from jethro.pair import Pair
from jethro.serving.access import Access, headers_of
from jethro.serving.grpc_server import Context
from jethro.v1 import balancer_pb2, parser_pb2, parser_pb2_grpc
from jethro_parser.balancer_link import BalancerLink
from jethro_parser.held import HeldBytes
from jethro_parser.multiplexer import Multiplexer
from jethro_parser.pipeline import Pipeline, Send


class ParserService(parser_pb2_grpc.ParserServiceServicer):
    def __init__(self, balancer: BalancerLink, cased: Collection[Pair], limits: Limits, access: Access) -> None:
        self._balancer = balancer
        self._limits = limits
        self._access = access
        self._held = HeldBytes(limits.max_held_size)
        self._pipeline = Pipeline(balancer, cased, limits)

    async def Translate(self, request: parser_pb2.TranslateRequest, context: Context) -> None:
        try:
            await self._run_job(context, request, context.write)
        except JethroError as error:
            await error.abort(context)

    async def TranslateStream(
        self, request_iterator: AsyncIterator[parser_pb2.TranslateStreamRequest], context: Context
    ) -> None:
        multiplexer = Multiplexer(partial(self._run_job, context), self._limits.max_document_size, self._held)
        await multiplexer.serve(request_iterator, context.write)

    async def ListLanguages(
        self, request: parser_pb2.ListLanguagesRequest, context: Context
    ) -> parser_pb2.ListLanguagesResponse:
        return parser_pb2.ListLanguagesResponse(pairs=[each.pair for each in (await self._status(context)).pairs])

    async def GetStatus(self, request: parser_pb2.GetStatusRequest, context: Context) -> parser_pb2.GetStatusResponse:
        return parser_pb2.GetStatusResponse(status=await self._status(context))

    async def _run_job(self, context: Context, request: parser_pb2.TranslateRequest, send: Send) -> None:
        # Asked for each job, since a stream can outlive its token.
        request.caller = self._access.caller_of(context) or request.caller[:128] or context.peer().rpartition(":")[0]
        size = request.ByteSize()
        with self._held.hold(size), tracing.span("parser job", headers_of(context), request_bytes=size):
            await self._pipeline.run(request, send, context.time_remaining())

    async def _status(self, context: Context) -> balancer_pb2.Status:
        try:
            return await self._balancer.status(context.time_remaining())
        except JethroError as error:
            await error.abort(context)
