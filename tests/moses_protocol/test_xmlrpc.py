import asyncio
import xmlrpc.client
from urllib.parse import urlsplit

import pytest

from jethro.moses_protocol import codec
from jethro.moses_protocol.connection import MAX_REPLY_BYTES, Connection, NoReplyError, connect
from jethro.moses_protocol.server import Server
from jethro.transport.address import Address
from jethro_balancer.engines.connections import Pool


def http(body, status=200):
    return b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%b" % (status, len(body), body)


@pytest.fixture
async def scripted():
    """A server that does `script(request body, writer)` for each request. Returns its URL."""
    servers = []

    async def start(script):
        async def serve(reader, writer):
            try:
                while True:
                    head = await reader.readuntil(b"\r\n\r\n")
                    await script(await reader.readexactly(int(head.split()[-1])), writer)
            except (asyncio.IncompleteReadError, ConnectionError):
                writer.close()

        servers.append(await asyncio.start_server(serve, "127.0.0.1", 0))
        return f"http://127.0.0.1:{servers[-1].sockets[0].getsockname()[1]}/RPC2"

    yield start
    for server in servers:
        server.close()


async def test_a_late_reply_never_reaches_the_next_call(scripted):
    asked, release = asyncio.Event(), asyncio.Event()

    async def script(body, writer):
        if body == b"slow":
            asked.set()
            await release.wait()
        writer.write(http(body))

    pool = Pool(await scripted(script))
    slow = asyncio.create_task(pool.call(b"slow"))
    await asked.wait()
    slow.cancel()
    await asyncio.wait([slow])
    release.set()
    assert await pool.call(b"next") == b"next"


async def test_a_second_reply_never_reaches_the_next_call(scripted):
    async def script(body, writer):
        writer.write(http(body) + http(b"extra"))

    pool = Pool(await scripted(script))
    assert [await pool.call(body) for body in (b"one", b"two")] == [b"one", b"two"]


async def test_a_close_that_crosses_a_request_is_routine(scripted):
    served = set()

    async def script(body, writer):
        writer.close() if writer in served else writer.write(http(body))
        served.add(writer)

    pool = Pool(await scripted(script))
    assert [await pool.call(body) for body in (b"one", b"two")] == [b"one", b"two"]


async def test_a_reply_in_single_bytes_is_read_whole(scripted):
    async def script(body, writer):
        for byte in http(body):
            writer.write(bytes([byte]))
            await asyncio.sleep(0)

    assert await Pool(await scripted(script)).call(b"whole") == b"whole"


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (b"", NoReplyError, "closed"),
        (http(b"whole")[:-1], ConnectionError, "cut short"),
        (b"SSH-2.0\r\n", ConnectionError, "not HTTP"),
        (http(b"", 404), ConnectionError, "404; Moses serves the path /RPC2"),
        (http(bytes(MAX_REPLY_BYTES)), codec.WireError, "too large"),
    ],
    ids=range(5),
)
async def test_a_bad_reply_is_named_and_closes_the_connection(scripted, reply, error, message):
    async def script(_, writer):
        writer.write(reply)
        writer.close()

    connection = await connect(Connection, urlsplit(await scripted(script)))
    with pytest.raises(error, match=message):
        await connection.call(b"x")
    assert not connection.is_open


@pytest.mark.parametrize("body", [b"", b"<a>", b"<a/>", b'<!DOCTYPE a [<!ENTITY b "c">]><methodResponse/>'])
def test_a_body_that_is_not_xml_rpc_is_refused(body):
    with pytest.raises(codec.WireError):
        codec.decode_reply(body)


def test_a_carriage_return_arrives():
    assert codec.decode_call(codec.encode_call("translate", "a\r\nb\r")) == ("translate", ("a\r\nb\r",))
    assert codec.decode_reply(codec.encode_reply("a\r\nb\r")) == "a\r\nb\r"


async def test_the_server_answers_the_standard_client():
    async def halve(arguments):
        if arguments[0] % 2:
            raise codec.Fault(codec.BAD_ARGUMENT, "odd")
        return arguments[0] // 2

    def call(address):
        with xmlrpc.client.ServerProxy(f"http://{address}/RPC2") as proxy:
            assert proxy.halve(4) == 2
            for method, code in [(proxy.nothing, "-506"), (proxy.halve, "-500"), (proxy.system.multicall, "-501")]:
                with pytest.raises(codec.Fault, match=code):
                    method("text")
            results = proxy.system.multicall([{"methodName": "halve", "params": [number]} for number in (8, 3)])
            assert results == [[4], {"faultCode": -501, "faultString": "odd"}]

    server = Server({"halve": halve})
    await asyncio.to_thread(call, await server.start(Address("127.0.0.1", 0)))
    await server.stop(1)
