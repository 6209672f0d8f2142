"""Documents in progress: how long they stay, who gets them, and how two parsers share them."""

import asyncio
from urllib.parse import urlsplit

import grpc
import pytest

from jethro.errors import JethroError
from jethro.settings.parser import Limits
from jethro.transport.dialer import Dialer
from jethro.v1 import documents_pb2, documents_pb2_grpc, parser_pb2
from jethro_parser.http.documents.store import MAX_WARNINGS, Store
from jethro_parser.jobs.pipeline import Caller
from jethro_parser.sharing.budget import Budget
from jethro_parser.sharing.turns import Turns
from tests.support.certificates import Authority
from tests.support.http import start_http
from tests.support.services import ES_EN, free_port, is_listening, wait_until

Visit = documents_pb2.VisitDocumentRequest
ANA, BEN = Caller("ana"), Caller("ben")
MEGABYTE = 1 << 20


class Copying:
    """A pipeline whose jobs copy their file, with a warning for each `!`, once `may_end` is set."""

    def __init__(self):
        self.limits = Limits(max_held_size=6 * MEGABYTE, max_memory=MEGABYTE, max_calls=32)
        self.budget, self.turns, self.may_end = Budget(self.limits), Turns(), asyncio.Event()
        self.may_end.set()

    async def run(self, request, _size, _caller, send, _timeout):
        await send(parser_pb2.TranslateResponse(source="es", warnings=[{}] * request.content.count(b"!")))
        await self.may_end.wait()
        return parser_pb2.TranslateResponse(source="es", content=request.content)

    @property
    def held(self):
        return self.budget._shared.total + self.budget._jobs.total


@pytest.fixture
async def pipeline():
    return Copying()


@pytest.fixture
async def store(pipeline):
    opened = Store(pipeline, 600)
    yield opened
    opened.close()
    assert not pipeline.held


async def translated(store, content=b"a", caller=ANA):
    ticket = store.start(caller, parser_pb2.TranslateRequest(content=content), "a.txt")
    await store.finish(ticket)
    return ticket


async def fetch(store, ticket):
    async with store.visit(store.find(ticket), Visit(fetch=True)) as (_, content):
        return content


async def test_only_its_key_opens_a_document(store):
    ticket, other = await translated(store), await translated(store)
    assert ticket.is_well_formed
    assert [store.find(ticket._replace(key=key)) for key in (other.key, "", "é" * 64)] == [None] * 3
    assert await fetch(store, ticket) == b"a"


async def test_a_document_expires(store, pipeline):
    store.seconds = 0.01
    ticket = await translated(store, b"a" * MEGABYTE)
    assert pipeline.held > MEGABYTE
    await store.wait_until_fetched()
    assert (store.find(ticket), pipeline.held) == (None, 0)


async def test_a_document_is_counted_until_its_last_reader_leaves(store, pipeline):
    document = store.find(await translated(store, b"a" * MEGABYTE))
    async with store.visit(document, Visit(fetch=True)):
        async with store.visit(document, Visit(discard=True)):
            pass
        assert (store.find(document.ticket), pipeline.held > MEGABYTE) == (None, True)
    assert not pipeline.held


@pytest.mark.parametrize(
    ("content", "count", "limit"), [(b"a" * MEGABYTE, 2, "held-size"), (b"a", 4, "calls")], ids=["bytes", "count"]
)
async def test_a_caller_that_is_full_is_refused_until_it_fetches_one(store, content, count, limit):
    first, *_ = [await translated(store, content + b"a") for _ in range(count)]
    with pytest.raises(JethroError, match=f"--max-{limit}") as refusal:
        await translated(store, content)
    assert refusal.value.retry_delay
    await translated(store, content, BEN)
    await fetch(store, first)
    await translated(store, content)
    assert not store.find(first)


async def test_discarding_ends_the_job_and_tells_whoever_waits(store, pipeline):
    pipeline.may_end.clear()
    ticket = store.start(ANA, parser_pb2.TranslateRequest(content=b"a"), "a.txt")
    waiting, document = asyncio.create_task(store.finish(ticket)), store.find(ticket)
    async with store.visit(document, Visit(wait={"nanos": 1_000_000}, fetch=True)) as (status, content):
        assert (status.source, status.WhichOneof("outcome"), content) == ("es", None, b"")
    async with store.visit(document, Visit(discard=True)):
        pass
    with pytest.raises(JethroError, match="cancelled"):
        await waiting


async def test_warnings_past_the_limit_are_counted(store):
    *listed, last = store.find(await translated(store, b"!" * (MAX_WARNINGS + 7))).status.warnings
    assert (len(listed), last.message) == (MAX_WARNINGS, "7 more warnings are not listed")


def upload(http, content):
    """The path of its download."""
    answer = http.post("/translate_file", data=ES_EN, files={"file": ("a.txt", content)}).json()
    return urlsplit(answer["translatedFileUrl"]).path


def test_a_made_up_name_finds_nothing(http):
    path = upload(http, "Uno.")
    wrong = path.replace(path[-12:], "00000000.txt")
    for each in (wrong, path.partition("-")[0], "/download_file/%ff", "/download_file/..%2F..%2Fa"):
        assert http.get(each).status_code == 404
    assert (http.head(path).status_code, http.get(path).text, http.get(path).text) == (200, "Unoo.", "Unoo.")


def test_two_parsers_serve_each_others_documents(replicas, engine, tmp_path):
    tls, token = Authority().issue(tmp_path, "jethro-service"), "the-services-own-token"
    inner, ports = (f"--service-tls={tmp_path}", f"--service-token={token}"), (free_port(), free_port())
    balancer = replicas.start("balancer", f"--engine=es-en={engine.url}", *inner).wait_until_ready()
    peers = [f"--document-peer=127.0.0.1:{port}" for port in ports]
    one, other = (start_http(replicas, [balancer], f"--document-listen=:{port}", *peers, *inner) for port in ports)

    padding = " " * 600_000  # several pieces
    assert other.get(upload(one, f"Uno.{padding}")).text == f"Unoo.{padding}"
    path = upload(other, "Dos.")
    assert one.get(path).text == "Doso."
    assert one.get(path.replace(path[-12:], "00000000.txt")).status_code == 404

    name, key = path.removeprefix("/download_file/").removesuffix(".txt").split("-")
    secure = type(tls).between_services(tmp_path)
    stranger = Dialer(f"127.0.0.1:{ports[1]}", documents_pb2_grpc.DocumentServiceStub, secure)
    with pytest.raises(grpc.RpcError, match="needs a token"):
        next(stranger.stub.VisitDocument(Visit(id=name, key=key), timeout=60))
    stranger.close()

    # A parser that is stopping stays until its documents have been fetched.
    path = upload(one, "Tres.")
    one.parser.process.terminate()
    wait_until(lambda: not is_listening(urlsplit(one.url).port))
    assert other.get(path).text == "Treso."
    assert one.parser.process.wait(60) == 0
    gone = other.get(path)
    assert (gone.status_code, gone.headers["Retry-After"]) == (503, "2")
    assert other.get(upload(other, "Cuatro.")).text == "Cuatroo."
