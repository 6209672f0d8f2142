"""XML-RPC from both ends: bodies, the calls and replies in them, and the HTTP that carries them."""

import asyncio
import re
from contextlib import suppress
from functools import cache, partial
from urllib.parse import urlsplit

import httptools
import msgspec

from jethro.moses_protocol import codec
from jethro.moses_protocol.call import TranslateCall
from jethro.moses_protocol.connection import Connection
from jethro.moses_protocol.description import Description
from jethro.moses_protocol.dispatch import answer
from jethro.moses_protocol.many_pairs import ModelStatus, Offer, read_struct
from jethro.moses_protocol.multiplex import Call, Cancel, Failure, Result, Stopping
from jethro.moses_protocol.multiplex_connection import MultiplexConnection
from jethro.moses_protocol.multiplex_server import MultiplexServer
from jethro.moses_protocol.server import Server
from jethro.transport.address import Address
from jethro.v1 import balancer_pb2
from jethro_balancer.engines.kinds import reply
from jethro_parser.api.moses_call import BLANK_ANSWER, MosesCall
from tests.fuzz.target import Target, literals, pick
from tests.support.shared import SHARED

_FULL_CALL = TranslateCall("la casa", True, True, True, True, 2, True, True, 5, "1", 9, True, True, "es-en", "tiny")
_FULL_RESULT = {"text": "the house", "word-align": [{"source-word": 0, "target-word": 1}]}
_FULL_RESULT |= {"align": [dict.fromkeys(codec.PHRASE_MEMBERS, 0)], "nbest": [{"hyp": "a house", "totalScore": -1.5}]}
_VALUES = {"nil": "", "base64": "YQ==", "boolean": "1", "double": "nan", "i8": "1" * 12, "bigdecimal": "sNaN"}
_VALUES |= {"dateTime.iso8601": "20310630T12:00:00", "array": "<data/>", "struct": "", "string": "&#13;"}
_HEADERS = b"Transfer-Encoding: chunked|Expect: 100-continue|Connection: upgrade\r\nUpgrade: h2c|Connection: close"
_PIECE_BYTES = [1 << 16, 100, 7]


def targets():
    yield Target("call", check_call, _calls, _tokens)
    yield Target("reply", check_reply, _replies, _tokens, max_bytes=4096)
    yield Target("text", check_text, lambda: literals("tests/moses_protocol/*.py"), max_bytes=200)
    yield Target("server", check_server, partial(_messages, b"POST /RPC2 HTTP/1.1", "request", _calls), _tokens)
    yield Target("connection", check_connection, partial(_messages, b"HTTP/1.1 200 OK", "response", _replies), _tokens)

    yield Target("multiplex", check_multiplex, _multiplex_messages, max_bytes=512)


def check_call(data):
    """Any body gets a well-formed reply, and never the fault for an error of our own."""
    try:
        results = codec.decode_reply(_run(answer(_METHODS, data)))
    except codec.Fault as fault:
        results = codec.pack_results([fault])
    assert not any(isinstance(each, dict) and each.get("faultCode") == codec.INTERNAL_ERROR for each in results)


def check_reply(data):
    """What a balancer makes of any reply fits an `Answer`, and has the text that a plain reading gives."""
    for count in (1, 2):
        with suppress(codec.WireError):
            outcomes = reply.decode(data, count)
            assert len(outcomes) == count
            for each in outcomes:
                assert bool(each.text) != bool(each.error)
                balancer_pb2.Answer(text=each.text, alignment=each.alignment, phrases=each.phrases).SerializeToString()
            if count == 1 and outcomes[0].text:
                assert outcomes[0].text == codec.decode_reply(data)["text"]
    for read in (Description.from_struct, partial(read_struct, shape=Offer), partial(read_struct, shape=ModelStatus)):
        with suppress(codec.WireError, codec.Fault):
            read(codec.decode_reply(data))


def check_text(data):
    """Any text that XML can carry comes back from a call and from a reply as it went."""
    text = re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", data.decode(errors="ignore"))
    assert codec.decode_call(codec.encode_call("translate", {"text": text})) == ("translate", ({"text": text},))
    assert codec.decode_reply(codec.encode_reply({"text": text})) == {"text": text}


def check_server(data):
    """The server answers any bytes with HTTP or with nothing, raises nothing, and then still serves."""

    async def converse(request, size):
        reader, writer = await asyncio.open_connection(*address)
        received = b""
        with suppress(ConnectionError):  # it may hang up on a request that is still being sent
            for start in range(0, len(request), size):
                writer.write(request[start : start + size])
                await writer.drain()
                await asyncio.sleep(0)
            if not request.startswith(_LAST_CALL):
                with suppress(OSError):
                    writer.write_eof()
            received = await reader.read()
        writer.transport.abort()
        return received

    address = _server()
    httptools.HttpResponseParser(None).feed_data(_run(converse(data, pick(data, _PIECE_BYTES[:2]))))
    assert b"system.multicall" in _run(converse(_LAST_CALL, len(_LAST_CALL)))


def check_connection(data):
    """A call ends with a body or a documented error. If it is a body, it is the same however the bytes are cut."""

    async def call(size):
        connection, transport = Connection(urlsplit("http://engine/RPC2")), _Transport()
        connection.connection_made(transport)
        calling = asyncio.create_task(connection.call(b""))
        await asyncio.sleep(0)
        for start in range(0, len(data), size):
            if not transport.is_closing():
                connection.data_received(data[start : start + size])
        connection.connection_lost(None)
        with suppress(ConnectionError, codec.WireError):
            return await calling

    assert len({_run(call(size)) for size in _PIECE_BYTES}) == 1


def check_multiplex(data):
    """Both ends of an upgraded connection take any bytes, and any message of a right length, and raise nothing."""

    async def converse(received):
        MultiplexServer(_METHODS).adopt(served := _Transport())
        (calling := _Transport()).set_protocol(connection := MultiplexConnection(urlsplit("http://engine/RPC2")))
        connection.connection_made(calling)
        connection.data_received(b"HTTP/1.1 101 Switching Protocols\r\n\r\n")
        call = asyncio.create_task(connection.call_each("translate", [{}]))
        for transport in (served, calling):
            await asyncio.sleep(0)
            transport.protocol.data_received(received)
            await asyncio.sleep(0)
            transport.protocol.connection_lost(None)
        with suppress(ConnectionError):
            assert len(await call) == 1

    _run(converse(data))
    _run(converse(len(data).to_bytes(4) + data))


class _Transport:
    _is_closing = False

    def set_protocol(self, protocol):
        self.protocol = protocol

    def write(self, _data):
        pass

    def abort(self):
        self._is_closing = True

    def is_closing(self):
        return self._is_closing


async def _translate(arguments):
    """Reads a call as an engine does and as the parser's gateway does."""
    members = _FULL_CALL.to_struct().keys() - {"text"}
    call = TranslateCall.read(arguments, sorted(members))
    assert TranslateCall.read((call.to_struct(),), members) == call
    return MosesCall.parse(arguments, max_nbest=11).reply(BLANK_ANSWER)


def _http(first_line, body, *headers):
    return b"\r\n".join([first_line, *headers, b"Content-Length: %d" % len(body), b"", body])


_METHODS = {"translate": _translate}
_LAST_CALL = _http(b"POST /RPC2 HTTP/1.1", codec.encode_call("system.listMethods"), b"Connection: close")


def _run(coroutine):
    """Also raises what asyncio would only log: the errors of callbacks and of tasks that nobody awaits."""
    errors = []
    _loop().set_exception_handler(lambda _, context: errors.append(context))
    result = _loop().run_until_complete(coroutine)
    if errors:
        raise errors[0].get("exception") or AssertionError(errors[0]["message"])
    return result


_loop = cache(asyncio.new_event_loop)


@cache
def _server():
    return _run(Server(_METHODS).start(Address("127.0.0.1", 0)))


def _recordings(kind):
    return [path.read_bytes() for path in sorted(SHARED.glob(f"moses/wire/*.{kind}"))]


def _calls():
    struct = _FULL_CALL.to_struct()
    made = [codec.encode_call("translate", struct), codec.encode_multicall("translate", [{"text": "a"}, {"text": 1}])]
    return made + [each.partition(b"\r\n\r\n")[2] for each in _recordings("request")]


def _replies():
    offer = {"slots": 2, "pairs": ["en-de"], "models": {"en-de": {"state": "loaded", "name": "tiny"}}}
    description = {"model": "tiny", "source": "en", "target": "de", "slots": 2}
    results = _FULL_RESULT, codec.pack_results([_FULL_RESULT, codec.Fault(-501, "no")]), offer, description
    return [*map(codec.encode_reply, results), *(each.partition(b"\r\n\r\n")[2] for each in _recordings("response"))]


def _messages(first_line, kind, bodies):
    body = bodies()[0]
    chunked = b"%b\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (first_line, len(body), body)
    return [chunked, _http(first_line, body), _http(first_line, b"a") * 2, *_recordings(kind)]


def _multiplex_messages():
    calls = Call(0, "translate", (_FULL_CALL.to_struct(),)), Call(1, "system.multicall", ([{"methodName": "a"}],))
    messages = *calls, Cancel(0), Result(0, _FULL_RESULT), Failure(0, -501, "no"), Stopping()
    bodies = list(map(msgspec.msgpack.encode, messages))
    return [*bodies, b"".join(len(body).to_bytes(4) + body for body in bodies)]


def _tokens():
    values = [f"<value><{kind}>{text}</{kind}></value>".encode() for kind, text in _VALUES.items()]
    names = literals("jethro/moses_protocol/*.py", "services/parser/jethro_parser/api/moses_call.py")
    headers = [header + b"\r\n" for header in _HEADERS.split(b"|")]
    return 5 * [*values, *headers, b"<![CDATA[", b"]]>", b"<!--", b"-->"] + [name for name in names if len(name) < 30]
