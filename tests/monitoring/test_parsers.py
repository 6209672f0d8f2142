"""What real parsers count, on each way in."""

import asyncio
import threading
import time
import xmlrpc.client
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import count
from types import SimpleNamespace

import grpc
import pytest
from prometheus_client import REGISTRY

import jethro
from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from jethro.settings.parser import ParserSettings, PublicSettings
from jethro.transport.address import Address
from jethro.v1 import parser_pb2, parser_pb2_grpc
from jethro_parser.metrics import MAX_CALLERS, SHORT_JOB_BYTES, CallerLabels, JobRecord
from tests.support.certificates import Authority
from tests.support.http import Http
from tests.support.metrics import Scrape
from tests.support.replicas import Replicas
from tests.support.services import ES_EN, free_port, numbered, wait_until
from tests.support.standin import StandIn, shift

TOKEN = "a-token-of-anas-own"
TEXT = "La casa es grande."


@pytest.fixture(scope="module")
def local():
    """An open service, as `jethro serve` runs it. Its engine answers only while `is_open` is set."""
    is_open, ports = threading.Event(), [free_port() for _ in range(3)]
    is_open.set()
    engine = StandIn(lambda *arguments: is_open.wait() and shift(*arguments))
    metrics, http, rpc = (Address("127.0.0.1", port) for port in ports)
    with LocalServices("error") as services, Http(f"http://{http}") as session:
        address = services.start(
            [EngineSpec(Pair("es", "en"), engine.url)],
            BalancerSettings(cache_size=0, metrics=metrics),
            ParserSettings(public=PublicSettings(http=http, xmlrpc=rpc)),
        )
        with jethro.Client(str(address)) as client:
            yield SimpleNamespace(
                port=metrics.port, address=str(address), client=client, http=session, rpc=rpc, is_open=is_open
            )
    engine.kill()


@pytest.fixture(scope="module")
def stranded(tmp_path_factory):
    """A parser with tokens and low limits, whose balancer is not there."""
    (tokens := tmp_path_factory.mktemp("tokens") / "tokens").write_text(f"ana {TOKEN}\n")
    metrics, http, rpc, balancer = (free_port() for _ in range(4))
    ports = f"--metrics=:{metrics}", f"--http=:{http}", f"--xmlrpc=:{rpc}", f"--balancer=127.0.0.1:{balancer}"
    limits = "--balancer-wait=0", "--max-document-size=1000", "--max-calls=8"
    with Replicas() as replicas, Http(f"http://127.0.0.1:{http}") as session:
        parser = replicas.start("parser", *ports, *limits, f"--tokens={tokens}").wait_until_ready()
        yield SimpleNamespace(port=metrics, address=parser.address, http=session, rpc=Address("127.0.0.1", rpc))


@contextmanager
def counted(service, expected, name="jethro_requests_total", keys=("way", "format", "status")):
    """The block must add just these counts. A job may be counted a moment after its caller has left."""

    def read():
        return Counter(Scrape(service.port).by(name, *keys))

    before = read()
    yield
    wait_until(lambda: (read() - before).total() >= sum(expected.values()))
    assert read() - before == expected


def by_grpc(service, token="", timeout=None, **fields):
    request = parser_pb2.TranslateRequest(**{"text": TEXT} | ES_EN | fields)
    with grpc.insecure_channel(service.address) as channel, suppress(grpc.RpcError):
        stub = parser_pb2_grpc.ParserServiceStub(channel)
        list(stub.Translate(request, timeout, metadata=[("authorization", f"Bearer {token}")]))


def by_stream(service, token="", more=False, **fields):
    start = parser_pb2.TranslateRequest(**{"text": TEXT} | ES_EN | fields)
    steps = iter([parser_pb2.TranslateStreamRequest(job_id="a", start=start, more=more)])
    with grpc.insecure_channel(service.address) as channel, suppress(grpc.RpcError):
        stub = parser_pb2_grpc.ParserServiceStub(channel)
        list(stub.TranslateStream(steps, metadata=[("authorization", f"Bearer {token}")]))


def by_http(service, token="", text=TEXT, **fields):
    headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
    service.http.post("/translate", json={"q": text} | ES_EN | fields, headers=headers)


def by_xmlrpc(service, token="", text=TEXT, target="en"):
    url = f"http://a:{token}@{service.rpc}/es-{target}/RPC2"
    with xmlrpc.client.ServerProxy(url) as proxy, suppress(xmlrpc.client.Error):
        proxy.translate({"text": text})


WAYS = [(by_grpc, "grpc"), (by_stream, "grpc"), (by_http, "http"), (by_xmlrpc, "xmlrpc")]


@pytest.mark.parametrize(("call", "way"), WAYS)
def test_each_request_is_counted_once(local, stranded, call, way):
    keys = "way", "status"
    for service, options, status in [
        (local, {}, "OK"),
        (local, {"target": "fi"}, "NOT_FOUND"),
        (stranded, {}, "UNAUTHENTICATED"),
        (stranded, {"token": "a-token-of-nobodys"}, "UNAUTHENTICATED"),
        (stranded, {"token": TOKEN}, "UNAVAILABLE"),
    ]:
        with counted(service, {f"{way} {status}": 1}, keys=keys):
            call(service, **options)


def test_a_request_over_a_limit_is_told_from_a_lack_of_room(stranded):
    with counted(stranded, {"grpc unknown RESOURCE_EXHAUSTED": 2, "http unknown RESOURCE_EXHAUSTED": 1}):
        by_grpc(stranded, TOKEN, text="a" * 2000)
        by_stream(stranded, TOKEN, text="a" * 2000, more=True)
        stranded.http.post("/translate", headers={"Content-Length": str(1 << 40), "Authorization": f"Bearer {TOKEN}"})

    async def crowd(port, way):
        connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(9)]
        assert await connections[-1][0].read()
        assert Scrape(stranded.port).total("jethro_requests_total", way=way, status="OVERLOADED") >= 1
        for _, writer in connections:
            writer.close()
            await writer.wait_closed()

    asyncio.run(crowd(int(stranded.http.url.rpartition(":")[2]), "http"))
    asyncio.run(crowd(stranded.rpc.port, "xmlrpc"))


def test_the_format_is_the_one_that_was_recognised(local):
    expected = {"grpc html OK": 1, "grpc batch OK": 1, "grpc json INVALID_ARGUMENT": 1, "http text OK": 1}
    with counted(local, expected):
        by_grpc(local, text="<!DOCTYPE html><p>La casa.</p>")
        local.client.translate_many(["Uno", "Dos"], **ES_EN)
        by_grpc(local, text="{", format=parser_pb2.FORMAT_JSON)
        local.http.get("/favicon.png")
        local.http.post("/translate_file", data=ES_EN, files={"file": ("a.txt", TEXT)}).raise_for_status()


def test_words_are_counted_by_caller_and_no_label_holds_text_or_an_address(local):
    with counted(local, {"shop": 4 + 3, "unnamed": 3 * 4}, "jethro_words_total", ["caller"]):
        by_grpc(local, caller="shop")
        by_grpc(local, caller="shop", text=None, batch={"texts": ["La casa", "Sí"]})
        by_grpc(local, caller="failing", target="fi")
        by_grpc(local, caller="La casa es secreta")
        by_http(local)
        by_xmlrpc(local)
    assert "casa" not in Scrape(local.port).text


def test_callers_labels_are_bounded_in_number_and_length():
    labels = CallerLabels(is_guarded=False)
    assert len({labels.label(f"app-{number}") for number in range(5000)}) == MAX_CALLERS + 1
    assert [labels.label(name) for name in ("app-0", "late", "a" * 65, "ipv4:10.0.0.1", "fe80::1")] == [
        *("app-0", "other"),
        *["unnamed"] * 3,
    ]
    assert CallerLabels(is_guarded=True).label("Zoë Ltd " * 20) == "Zoë Ltd " * 8


def test_large_and_bulk_jobs_are_timed_apart_from_short_ones(local):
    expected, keys = {"grpc short": 1, "grpc long": 2}, ("way", "kind")
    with (
        counted(local, expected, "jethro_first_piece_seconds_count", keys),
        counted(local, expected, "jethro_last_piece_seconds_count", keys),
    ):
        by_grpc(local)
        by_grpc(local, priority="PRIORITY_BULK")
        by_grpc(local, text=numbered(40) + " " * SHORT_JOB_BYTES)
    first, last = (Scrape(local.port).total(f"jethro_{n}_piece_seconds_sum", kind="long") for n in ("first", "last"))
    assert 0 < first <= last


@pytest.mark.parametrize(("earlier_pieces", "expected"), [(0, [1, 1]), (2, [1, 2])])
def test_the_first_piece_is_never_timed_after_the_last(monkeypatch, earlier_pieces, expected):
    def sums():
        labels = {"way": "xmlrpc", "kind": "long"}
        return [REGISTRY.get_sample_value(f"jethro_{n}_piece_seconds_sum", labels) or 0 for n in ("first", "last")]

    monkeypatch.setattr("jethro_parser.metrics.time", SimpleNamespace(monotonic=count().__next__))
    before = sums()
    with JobRecord("xmlrpc", "ana", CallerLabels(False), is_short=False, timeout=None) as record:
        for _ in range(earlier_pieces):
            record.note_piece()
    assert [now - was for now, was in zip(sums(), before, strict=True)] == pytest.approx(expected)


def test_a_stalled_job_holds_memory_and_is_timed_when_its_caller_gives_up(local):
    local.is_open.clear()
    try:
        with (
            counted(local, {"grpc short": 1}, "jethro_first_piece_seconds_count", ("way", "kind")),
            counted(local, {"grpc text CANCELLED": 1}),
            grpc.insecure_channel(local.address) as channel,
        ):
            request = parser_pb2.TranslateRequest(text=TEXT, **ES_EN)
            call = parser_pb2_grpc.ParserServiceStub(channel).Translate(request)
            wait_until(lambda: Scrape(local.port).total("jethro_jobs"), interval=0.1)
            wait_until(lambda: Scrape(local.port).total("jethro_held_bytes"), interval=0.1)
            call.cancel()
    finally:
        local.is_open.set()
    wait_until(lambda: not Scrape(local.port).total("jethro_held_bytes"), interval=0.1)


@pytest.mark.parametrize(("timeout", "status"), [(0, "DEADLINE_EXCEEDED"), (3600, "CANCELLED"), (None, "CANCELLED")])
def test_a_job_that_is_cancelled_at_its_deadline_has_missed_it(timeout, status):
    def count():
        return REGISTRY.get_sample_value("jethro_requests_total", {"way": "grpc", "format": "a", "status": status}) or 0

    before = count()
    with suppress(asyncio.CancelledError), JobRecord("grpc", "", CallerLabels(False), True, timeout) as record:
        record.format = "a"
        raise asyncio.CancelledError
    assert count() == before + 1


def test_warnings_are_counted_by_reason(local):
    with counted(local, {"other_language": 2}, "jethro_warnings_total", ["reason"]):
        local.client.translate(f"{TEXT} Merci beaucoup pour votre aide. Das Paket ist nie angekommen.", **ES_EN)


def test_the_one_port_of_a_local_service_follows_the_public_certificates(moses, tmp_path):
    def days_left():
        ends = Scrape(metrics.port).by("jethro_certificate_end_timestamp_seconds", "certificate")
        return {name: round((end - time.time()) / 86400) for name, end in ends.items()}

    authority, metrics = Authority(), Address("127.0.0.1", free_port())
    tls = authority.issue(tmp_path, days=5)
    parser = ParserSettings(public=PublicSettings(tls_cert=tls.cert, tls_key=tls.key, tls_client_ca=tls.ca))
    with LocalServices("error") as services:
        services.start([EngineSpec(Pair("es", "en"), moses().url)], BalancerSettings(metrics=metrics), parser)
        assert days_left() == {"public": 5, "client_ca": 1}
        authority.issue(tmp_path, days=90)
        tls.cert.write_bytes(tls.cert.read_bytes() + authority.pem)  # a chain is as good as its weakest link
        wait_until(lambda: days_left() == {"public": 1, "client_ca": 1}, interval=0.1)
        types = [line for line in Scrape(metrics.port).text.splitlines() if line.startswith("# TYPE")]
        assert len(types) == len(set(types))
