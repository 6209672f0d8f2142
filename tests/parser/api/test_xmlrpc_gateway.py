"""The XML-RPC port, as a program written for Moses sees it."""

import asyncio
import http.client
import xmlrpc.client

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro.moses_protocol import codec, server
from jethro.moses_protocol.dispatch import answer
from jethro.transport.address import Address
from jethro_parser.api.moses_call import MosesCall
from tests.support.replicas import Replicas
from tests.support.services import free_port
from tests.support.shared import shared
from tests.support.standin import StandIn, shift


class Replaying(StandIn):
    """Answers with a recording, if it is given one."""

    recording = None

    def _answer(self, body):
        live = super()._answer(body)
        return self.recording or live


@pytest.fixture(scope="module")
def engine():
    started = Replaying(shift)
    yield started
    started.kill()
    assert not started.deaths


@pytest.fixture(scope="module")
def url(engine):
    port = free_port()
    with Replicas() as replicas:
        replicas.parsers(1, replicas.balancers(1, [engine.url]), f"--xmlrpc=:{port}")
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def proxy(url):
    with xmlrpc.client.ServerProxy(f"{url}/RPC2") as opened:
        yield opened


def recorded(name):
    return shared(f"moses/wire/{name}").read_bytes().partition(b"\r\n\r\n")[2]


@pytest.mark.parametrize(
    "name",
    [
        "01-translate",
        "02-empty",
        "03-unknown-and-escapes",
        "06-align",
        "07-align-clean-text",
        "08-word-align",
        "09-nbest-distinct",
    ],
)
def test_replies_equal_those_of_the_real_server(proxy, engine, name, monkeypatch):
    # The balancer asks for phrases without markers, so the gateway must write those itself.
    monkeypatch.setattr(
        engine, "recording", recorded(f"{name}.response".replace("06-align", "07-align-clean-text")).decode()
    )
    _, (struct,) = codec.decode_call(recorded(f"{name}.request"))
    assert proxy.translate(struct) == codec.decode_reply(recorded(f"{name}.response"))


def test_options_reach_the_engine_in_safe_form_and_others_do_not(proxy, engine):
    proxy.translate({"text": "la [ luz ]", "align": "1", "nbest": 3, "stack": "x", "report-all-factors": True})
    flags = dict.fromkeys(["word-align", "align", "no-ReportSegmentation"], "true")
    assert engine.requests[-1] == {"text": "la [ luz ]", "nbest": 3, **flags}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "one struct"),
        (["la luz"], "one struct"),
        ([{"text": 7}], "one struct"),
        ([{"text": "a [1]"}], "can kill Moses"),
        ([{"text": "a [1]\n"}], "can kill Moses"),
        ([{"text": "\r\n[[a\nb]] c"}], "can kill Moses"),
        ([{"text": "a 🙂"}], "emoji"),
        ([{"text": "a|b|c|d|e"}], "can kill Moses"),
        ([{"text": "<dlt x/>"}], "can kill Moses"),
        ([{"text": "a " * 5000}], "too long"),
        ([{"text": "a", "align": True}], "align is the string"),
        ([{"text": "a", "word-align": ""}], "word-align is the string"),
        ([{"text": "a", "nbest": -1}], "nbest is an integer"),
        ([{"text": "a", "nbest": "3"}], "nbest is an integer"),
        ([{"text": "a", "nbest": 12}], "max-alternatives"),
        ([{"text": "a", "weights": "LM0= 0"}], "change the model"),
        ([{"text": "a", "time-out": 1}], "kills"),
        ([{"text": "<weight-overwrite/>", "xml-input": "exclusive"}], "xml-input is refused"),
    ],
)
def test_what_would_harm_moses_gets_a_fault(proxy, engine, arguments, cause):
    calls = len(engine.requests)
    with pytest.raises(xmlrpc.client.Fault, match=cause):
        proxy.translate(*arguments)
    assert len(engine.requests) == calls
    assert proxy.translate({"text": "la luz"}) == {"text": "lao luzo "}


def test_other_methods_and_paths(url, proxy):
    for method in (proxy.updater, proxy.optimize, proxy.system.shutdown):
        with pytest.raises(xmlrpc.client.Fault, match="-506"):
            method({})
    calls = xmlrpc.client.MultiCall(proxy)
    for number in range(300):
        calls.translate({"text": f"la {number}"})
    assert [each["text"] for each in calls()] == [f"lao {number} " for number in range(300)]
    assert xmlrpc.client.ServerProxy(f"{url}/es-en/RPC2").translate({"text": "a"}) == {"text": "ao "}
    with pytest.raises(xmlrpc.client.Fault, match="the pairs served are es-en"):
        xmlrpc.client.ServerProxy(f"{url}/fr-en/RPC2").translate({"text": "a"})
    with pytest.raises(xmlrpc.client.ProtocolError, match="404"):
        xmlrpc.client.ServerProxy(f"{url}/other").translate({"text": "a"})


def test_entities_are_not_expanded(url, engine):
    body = codec.encode_call("translate", {"text": "X"}).replace(b"X", b"&a;")
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    connection.request(
        "POST", "/RPC2", body.replace(b"<methodCall>", b'<!DOCTYPE m [<!ENTITY a "bomba">]><methodCall>')
    )
    assert b"-503" in connection.getresponse().read()
    assert "bomba" not in engine.texts


VALUES = st.recursive(
    st.booleans() | st.integers(-5, 20) | st.sampled_from(["", "true", "false", "la luz"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["text", "nbest", "align", "sg", "methodName", "params"]), inner)
    ),
)


@given(st.sampled_from(["translate", "system.multicall"]), st.lists(VALUES, max_size=2), st.data())
async def test_any_body_gets_a_reply_and_no_internal_error(method, arguments, data):
    async def translate(arguments):
        return MosesCall.parse(arguments, 10).text

    body = codec.encode_call(method, *arguments)
    start = data.draw(st.integers(0, len(body)))
    for each in (body, body[:start] + data.draw(st.binary(max_size=4)) + body[start + data.draw(st.integers(0, 9)) :]):
        reply = await answer({"translate": translate}, each)
        assert b"<methodResponse>" in reply
        assert b"internal error" not in reply


async def test_an_idle_caller_loses_its_socket(monkeypatch):
    monkeypatch.setattr(server, "IDLE_SECONDS", 0.05)
    listening = server.Server({})
    reader, writer = await asyncio.open_connection(*await listening.start(Address("127.0.0.1", 0)))
    writer.write(b"POST /RPC2 HTTP/1.1\r\n")
    assert await reader.read() == b""
    writer.close()
    await listening.stop(0)


@pytest.mark.parametrize("pair", ["ES-en", "es-MX:en_US", "es-MX%3Aen", "spa-eng"])
def test_the_tags_in_a_path_fall_back_to_those_served(url, pair):
    with xmlrpc.client.ServerProxy(f"{url}/{pair}/RPC2") as proxy:
        assert proxy.translate({"text": "a"}) == {"text": "ao "}


def test_a_sentence_that_the_engine_gave_back_is_no_fault(proxy, engine, monkeypatch):
    given_back = {"text": "no me gusta", "untranslated": "invented"}
    monkeypatch.setattr(engine, "recording", codec.encode_reply(given_back).decode())
    assert proxy.translate({"text": "no me gusta"}) == given_back
