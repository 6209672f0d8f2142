"""The asyncio client."""

import asyncio
from collections.abc import AsyncGenerator
from functools import cached_property
from typing import Self, Unpack

import grpc

from jethro.channel import CHANNEL_OPTIONS, DEFAULT_SERVER
from jethro.client.attempts import Attempts
from jethro.client.job import JobOptions, make_request
from jethro.client.results import Piece, Result
from jethro.errors import JethroError, jethro_errors
from jethro.pair import Pair
from jethro.v1 import balancer_pb2, parser_pb2, parser_pb2_grpc


class AsyncClient:
    """`Client` for asyncio. It belongs to the event loop that first uses it."""

    def __init__(self, server: str = DEFAULT_SERVER, *, retry_seconds: float = 60.0) -> None:
        self._server = server
        self._peer = f"Jethro at {server}"
        self._retry_seconds = retry_seconds

    @cached_property
    def _channel(self) -> grpc.aio.Channel:
        return grpc.aio.insecure_channel(self._server, CHANNEL_OPTIONS)

    @cached_property
    def _stub(self) -> "parser_pb2_grpc.ParserServiceAsyncStub":
        return parser_pb2_grpc.ParserServiceStub(self._channel)

    async def translate(
        self, document: str | bytes, *, source: str, target: str, **options: Unpack[JobOptions]
    ) -> Result:
        return Result.from_pieces(
            [each async for each in self.stream(document, source=source, target=target, **options)]
        )

    async def stream(
        self, document: str | bytes, *, source: str, target: str, **options: Unpack[JobOptions]
    ) -> AsyncGenerator[Piece, None]:
        """Yield the translation in order as it becomes ready. Closing the generator cancels the job."""
        job = Attempts(make_request(document, source, target, options), options.get("timeout"), self._retry_seconds)
        while True:
            call = self._stub.Translate(job.request, timeout=job.timeout)
            try:
                async for response in call:
                    for piece in job.receive(response):
                        yield piece
                for piece in job.finish():
                    yield piece
                return
            except grpc.RpcError as error:
                await asyncio.sleep(job.delay_after(JethroError.from_rpc(error, self._peer)))
            finally:
                call.cancel()

    async def languages(self, timeout: float | None = 10.0) -> list[Pair]:
        """The (source, target) pairs that the server translates."""
        with jethro_errors(self._peer):
            response = await self._stub.ListLanguages(parser_pb2.ListLanguagesRequest(), timeout=timeout)
        return [Pair(pair.source, pair.target) for pair in response.pairs]

    async def status(self, timeout: float | None = 10.0) -> balancer_pb2.Status:
        with jethro_errors(self._peer):
            return (await self._stub.GetStatus(parser_pb2.GetStatusRequest(), timeout=timeout)).status

    async def close(self) -> None:
        await self._channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
