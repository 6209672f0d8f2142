"""A call that its server ends early must still tell the caller why.

grpc.aio reports INTERNAL, in place of the status, when one of its writes crosses the end of the call.
"""

import asyncio
from contextlib import asynccontextmanager

import grpc
import pytest

from jethro import JethroError
from jethro.serving import access
from jethro.serving.access import Access
from jethro.settings.credentials import ServiceCredentials
from jethro.transport.channel import SERVER_OPTIONS
from jethro.v1 import balancer_pb2, balancer_pb2_grpc, common_pb2, parser_pb2, parser_pb2_grpc
from jethro_parser.jobs.balancer_link import BalancerLink
from tests.support.services import ES_EN

UNAUTHENTICATED = grpc.StatusCode.UNAUTHENTICATED
GUARDED = ServiceCredentials(service_token=("service-0123456789ab",))
# Too large for a connection's window, so its write is sure to be unfinished while the server does not read.
LARGE = "a" * 3_000_000
PAIR = common_pb2.Pair(**ES_EN)


@asynccontextmanager
async def listening(*interceptors, balancer=None):
    server = grpc.aio.server(options=SERVER_OPTIONS, interceptors=interceptors)
    if balancer:
        balancer_pb2_grpc.add_BalancerServiceServicer_to_server(balancer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        await server.stop(None)


@asynccontextmanager
async def guarded_parser():
    async with listening(Access.for_services(GUARDED)) as address, grpc.aio.insecure_channel(address) as channel:
        yield parser_pb2_grpc.ParserServiceStub(channel)


async def code_of(call):
    with pytest.raises(grpc.RpcError) as error:
        await anext(aiter(call))
    return error.value.code()


async def test_a_refusal_waits_for_the_requests_that_are_being_sent(monkeypatch):
    monkeypatch.setattr(access, "LINGER_SECONDS", 600)
    step = parser_pb2.TranslateStreamRequest(chunk=LARGE.encode())
    async with guarded_parser() as stub:
        for _ in range(10):
            call = stub.TranslateStream()
            await call.write(step)
            await call.write(step)
            await call.done_writing()
            assert await code_of(call) is UNAUTHENTICATED


async def test_a_refusal_does_not_wait_for_ever():
    async with guarded_parser() as stub:
        calls = [stub.TranslateStream() for _ in range(3 * access.MAX_LINGERING_CALLS)]
        assert {await code_of(call) for call in calls} == {UNAUTHENTICATED}


async def test_a_refused_document_is_not_read(monkeypatch):
    monkeypatch.setattr(access, "discard_requests", None)
    async with guarded_parser() as stub:
        assert await code_of(stub.Translate(parser_pb2.TranslateRequest(text=LARGE))) is UNAUTHENTICATED


class Abrupt(balancer_pb2_grpc.BalancerServiceServicer):
    """Refuses every call at once, as released balancers do, and as today's do when many are refused together."""

    async def TranslateSentences(self, _request, context):  # noqa: N802
        await context.abort(UNAUTHENTICATED)

    WatchStatus = TranslateSentences


class Deaf(balancer_pb2_grpc.BalancerServiceServicer):
    async def TranslateSentences(self, _requests, _context):  # noqa: N802
        await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("balancer", "timeout", "cause"),
    [(Abrupt(), None, "refuses this parser's --service-token"), (Deaf(), 0.02, "DEADLINE_EXCEEDED")],
    ids=["token", "deadline"],
)
async def test_the_parser_learns_why_a_call_ended_under_its_write(balancer, timeout, cause):
    async with listening(balancer=balancer) as address:
        link = BalancerLink(address, ServiceCredentials(), 0, False)
        for _ in range(20):
            with pytest.raises(JethroError, match=cause):
                async with link.open(balancer_pb2.Job(id=LARGE, pair=PAIR), timeout):
                    pass
        await link.close()
