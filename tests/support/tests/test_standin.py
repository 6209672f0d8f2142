"""Checks the stand-in against recordings of the real Moses server."""

import re
import socket
import xmlrpc.client

import pytest

from tests.support.services import wait_until
from tests.support.shared import shared

# All that the recordings need of a model.
PHRASES = {
    "en el principio crió dios los cielos y la tierra": "in the beginning god created the heavens and the earth",
    "el rey\nla casa": "the rey\nla house",
    "la casa del rey": "the king &apos;s house",
    "el rey la casa a": "the king &apos;s house",
    "el rey": "the king",
}


def lookup(tokens):
    text = " ".join(tokens)
    for source, target in PHRASES.items():
        text = text.replace(source, target)
    return text.split(" ")


def recording(number):
    (request,) = shared("moses/wire").glob(f"{number:02}-*.request")
    return request.read_bytes(), request.with_suffix(".response").read_bytes()


def exchange(connection, request):
    connection.sendall(request)
    reply = b""
    while not reply.endswith(b"</methodResponse>\r\n") and (data := connection.recv(65536)):
        reply += data
    return reply


def essentials(reply):
    """Without the headers that no client acts on."""
    return re.sub(rb"(Access-Control-[\w-]+|Date|Server): .*\r\n", b"", reply)


@pytest.mark.parametrize("number", [1, 2, 3, 4, 5, 17, 18])
def test_replies_match_byte_for_byte(moses, number):
    request, recorded = recording(number)
    with socket.create_connection(moses(lookup).address) as connection:
        assert exchange(connection, request) == essentials(recorded)


def test_word_alignment_has_the_recorded_shape(moses):
    request, recorded = recording(8)
    with socket.create_connection(moses(lookup).address) as connection:
        reply = exchange(connection, request)
    assert re.sub(rb"\d+", b"0", reply) == re.sub(rb"\d+", b"0", essentials(recorded))


@pytest.mark.parametrize("number", [19, 20])
def test_faults_have_the_recorded_code(moses, number):
    request, recorded = recording(number)
    with socket.create_connection(moses().address) as connection:
        for reply in (recorded, exchange(connection, request)):
            with pytest.raises(xmlrpc.client.Fault, match="-503"):
                xmlrpc.client.loads(reply.partition(b"\r\n\r\n")[2])


@pytest.mark.parametrize("number", [21, 22])
def test_http_errors_have_the_recorded_head(moses, number):
    request, recorded = recording(number)
    with socket.create_connection(moses().address) as connection:
        assert exchange(connection, request).partition(b"\r\n\r\n")[0] == essentials(recorded).partition(b"\r\n\r\n")[0]


def test_the_thirtieth_reply_closes_the_connection(moses):
    request, recorded = recording(23)
    with socket.create_connection(moses(lookup).address) as connection:
        replies = [exchange(connection, request) for _ in range(30)]
        assert b"Keep-Alive" in replies[28]
        assert replies[29] == essentials(recorded)
        assert connection.recv(1) == b""


@pytest.mark.parametrize("number", [24, 25])
def test_it_dies_without_a_reply(moses, number):
    request, recorded = recording(number)
    server = moses()
    with socket.create_connection(server.address) as connection:
        assert exchange(connection, request) == recorded == b""
    wait_until(lambda: server.deaths)
    with pytest.raises(ConnectionError):
        socket.create_connection(server.address)
