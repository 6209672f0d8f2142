"""The asyncio client."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from typing import Self, Unpack

import grpc

from jethro.client.request import JobOptions, make_batch, make_detection_request, make_request
from jethro.client.results import (
    DetectedLanguage,
    NamedGlossary,
    Piece,
    Result,
    read_detected,
    read_glossaries,
    read_routes,
)
from jethro.client.retries import Attempts, BaseAttempts, BatchAttempts, Part, RetryPolicy
from jethro.errors import JethroError, jethro_errors
from jethro.languages.tags import AUTO
from jethro.pair import Pair
from jethro.tls import TLS
from jethro.transport.channel import DEFAULT_SERVER
from jethro.transport.dialer import AsyncDialer, Token
from jethro.v1 import balancer_pb2, parser_pb2, parser_pb2_grpc


class AsyncClient:
    """`Client` for asyncio. It belongs to the event loop that first uses it."""

    def __init__(
        self, server: str = DEFAULT_SERVER, *, tls: TLS | None = None, token: Token = None, retry_seconds: float = 60.0
    ) -> None:
        self._peer = f"Jethro at {server}"
        self._retry_policy = RetryPolicy(retry_seconds)
        self._dialer: AsyncDialer[parser_pb2_grpc.ParserServiceAsyncStub] = AsyncDialer(
            server, parser_pb2_grpc.ParserServiceStub, tls, token
        )

    async def translate(
        self, document: str | bytes, *, source: str = AUTO, target: str, **options: Unpack[JobOptions]
    ) -> Result:
        return Result.from_pieces(
            [each async for each in self.stream(document, source=source, target=target, **options)]
        )

    async def stream(
        self, document: str | bytes, *, source: str = AUTO, target: str, **options: Unpack[JobOptions]
    ) -> AsyncGenerator[Piece, None]:
        """Yield the translation in order as it becomes ready. Closing the generator cancels the job."""
        job = Attempts(make_request(document, source, target, options), options.get("timeout"), self._retry_policy)
        async with aclosing(self._run(job)) as pieces:
            async for piece in pieces:
                yield piece

    async def translate_many(
        self,
        texts: Iterable[str],
        *,
        source: str = AUTO,
        target: str,
        detect_each: bool = False,
        **options: Unpack[JobOptions],
    ) -> list[Result]:
        """Translate many texts in one job, and return a result for each. One that failed has an `error`.

        A source that is not named is detected from all the texts together, or with `detect_each` for each of them.
        """
        request, unsent = make_batch(texts, source, target, detect_each, options)
        job = BatchAttempts(request, options.get("timeout"), self._retry_policy)
        return job.results_of([part async for part in self._run(job)], unsent)

    async def detect(
        self,
        document: str | bytes,
        *,
        format: str | None = None,  # noqa: A002 (named as the job option is)
        encoding: str | None = None,
        timeout: float | None = 60.0,
    ) -> list[DetectedLanguage]:
        """Up to five languages that the document may be in, best first, whether or not they are served."""
        request = make_detection_request(document, format, encoding)
        with jethro_errors(self._peer):
            response = await self._dialer.stub.DetectLanguage(request, timeout=timeout, metadata=self._dialer.metadata)
        return read_detected(response)

    async def languages(self, timeout: float | None = 10.0) -> list[Pair]:
        """The (source, target) pairs that the server translates, directly or through English."""
        return list(await self.routes(timeout))

    async def routes(self, timeout: float | None = 10.0) -> dict[Pair, list[Pair]]:
        """Each of those pairs, with the one or two that its sentences go through."""
        with jethro_errors(self._peer):
            response = await self._dialer.stub.ListLanguages(
                parser_pb2.ListLanguagesRequest(), timeout=timeout, metadata=self._dialer.metadata
            )
        return read_routes(response)

    async def glossaries(self, timeout: float | None = 10.0) -> list[NamedGlossary]:
        """The glossaries that a job can name with `glossary_name`."""
        with jethro_errors(self._peer):
            response = await self._dialer.stub.ListGlossaries(
                parser_pb2.ListGlossariesRequest(), timeout=timeout, metadata=self._dialer.metadata
            )
        return read_glossaries(response)

    async def status(self, timeout: float | None = 10.0) -> balancer_pb2.Status:
        with jethro_errors(self._peer):
            return (
                await self._dialer.stub.GetStatus(
                    parser_pb2.GetStatusRequest(), timeout=timeout, metadata=self._dialer.metadata
                )
            ).status

    async def close(self) -> None:
        await self._dialer.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, job: BaseAttempts[Part]) -> AsyncGenerator[Part, None]:
        while True:
            call = self._dialer.stub.Translate(job.request, timeout=job.timeout, metadata=self._dialer.metadata)
            try:
                async for response in call:
                    for part in job.receive(response):
                        yield part
                for part in job.finish():
                    yield part
                return
            except grpc.RpcError as error:
                await asyncio.sleep(job.delay_after(JethroError.from_rpc(error, self._peer)))
            finally:
                call.cancel()
