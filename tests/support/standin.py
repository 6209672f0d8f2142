"""A stand-in for the Moses server: its wire format, its connection limits and its ways of dying.

It shares no code with Jethro and needs only the standard library. `test_standin.py` checks it against
recordings of the real server. Run as a program, it prints the URL of each server that it starts.
"""

import argparse
import os
import re
import signal
import socket
import threading
import time
import xmlrpc.client
from contextlib import suppress
from xml.sax.saxutils import escape

STRING_FLAGS = ("align", "word-align", "nbest-distinct", "no-ReportSegmentation", "report-all-factors")
OTHER_TYPES = {"text": str, "nbest": int, "stack": int, "cube-pruning-pop-limit": int, "search-algorithm": str}
FATAL_TOKEN = re.compile(r"\[.*\]|(?:[^|]*\|){4}.*")
NOT_ACCEPTED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff\U00010000-\U0010ffff]")


class DeathError(Exception):
    """Raise this in a `translate` function to kill the server."""


def echo(tokens):
    return tokens


def shift(tokens):
    """Rewrites every word, reversibly, and copies what is not a word as Moses would."""
    return [token + "o" if token.isalpha() else token for token in tokens]


class StandIn:
    def __init__(
        self,
        translate=echo,
        *,
        threads=15,
        seconds_per_word=0.0,
        max_connections=15,
        keepalive_requests=30,
        keepalive_seconds=15.0,
        address=("127.0.0.1", 0),
        record=True,
    ):
        self.translate = translate
        self.seconds_per_word = seconds_per_word
        self.keepalive_requests = keepalive_requests
        self.keepalive_seconds = keepalive_seconds
        self.address = address
        self.requests = []  # the struct of each `translate` with text
        self.connections = self.deaths = self.busy = self.most_busy = 0
        self._record = record
        self._workers = threading.Semaphore(threads)
        self._max_connections = max_connections
        self._thawed = threading.Event()
        self._lock = threading.Lock()
        self.start()

    @property
    def url(self):
        return "http://{}:{}/RPC2".format(*self.address)

    @property
    def texts(self):
        return [request["text"] for request in self.requests]

    def start(self):
        self._listener = socket.create_server(self.address, backlog=max(self._max_connections, 15))
        self.address = self._listener.getsockname()
        self._open = set()
        self.is_alive = True
        self.thaw()
        threading.Thread(target=self._accept, args=(self._listener, self._open), daemon=True).start()

    def kill(self):
        self.is_alive = False
        for each in (self._listener, *list(self._open)):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.thaw()

    def freeze(self):
        self._thawed.clear()

    def thaw(self):
        self._thawed.set()

    def die(self):
        self.kill()
        self.deaths += 1

    def _accept(self, listener, open_connections):
        with suppress(OSError):
            while True:
                while len(open_connections) >= self._max_connections:
                    time.sleep(2)  # as the real server does
                connection, _ = listener.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.connections += 1
                open_connections.add(connection)
                threading.Thread(target=self._serve, args=(connection, open_connections), daemon=True).start()

    def _serve(self, connection, open_connections):
        connection.settimeout(self.keepalive_seconds)
        with connection, connection.makefile("rb") as stream, suppress(OSError):
            try:
                for served in range(1, self.keepalive_requests + 1):
                    if not self._exchange(connection, stream, is_last=served == self.keepalive_requests):
                        break
            except DeathError:
                self.die()
            finally:
                open_connections.discard(connection)

    def _exchange(self, connection, stream, is_last):
        head = [line.decode().strip() for line in iter(lambda: stream.readline().strip(), b"")]
        if not head:
            return False
        method, path, _ = head[0].split()
        if path != "/RPC2" or method != "POST":
            status = "404 Not Found" if path != "/RPC2" else "405 Method Not Allowed"
            connection.sendall(f"HTTP/1.1 {status}\r\nContent-type: text/html\r\nConnection: close\r\n\r\n".encode())
            return False
        length = next(int(line.split(":")[1]) for line in head if line.lower().startswith("content-length"))
        body = self._answer(stream.read(length)).encode()
        self._thawed.wait()
        keep = f"Keep-Alive\r\nKeep-Alive: timeout={self.keepalive_seconds:g}, max={self.keepalive_requests}"
        head = f"HTTP/1.1 200 OK\r\nContent-type: text/xml; charset=utf-8\r\nContent-length: {len(body)}\r\n"
        connection.sendall(f"{head}Connection: {'close' if is_last else keep}\r\n\r\n".encode() + body)
        return True

    def _answer(self, body):
        try:
            if NOT_ACCEPTED.search(body.decode()):
                raise xmlrpc.client.Fault(-503, "Call XML not a proper XML-RPC call.")
            arguments, name = xmlrpc.client.loads(body)
            content = f"<params>\r\n<param>{_value(self._call(name, arguments))}</param>\r\n</params>"
        except xmlrpc.client.Fault as fault:
            content = f"<fault>\r\n{_value(vars(fault))}\r\n</fault>"
        return f'<?xml version="1.0" encoding="UTF-8"?>\r\n<methodResponse>\r\n{content}\r\n</methodResponse>\r\n'

    def _call(self, name, arguments):
        if name == "system.multicall":
            return [[self._call(call["methodName"], call["params"])] for call in arguments[0]]
        if name != "translate":
            raise xmlrpc.client.Fault(-506, f"Method '{name}' not defined")
        request = _checked(arguments)
        if request["text"] and self._record:
            self.requests.append(request)
        tokens = [token for token in re.split("[ \t]", request["text"].strip(" \t\r\n")) if token]
        if any(map(FATAL_TOKEN.fullmatch, tokens)) or "<dlt" in request["text"]:
            raise DeathError
        tokens = [word for token in tokens if (word := token.partition("|")[0])]
        output = self._decode(tokens)
        reply = {"text": "".join(token + " " for token in output)}
        if request.get("word-align") == "true":
            reply["word-align"] = [{"source-word": i, "target-word": i} for i in range(min(len(tokens), len(output)))]
        return reply

    def _decode(self, tokens):
        with self._workers:
            with self._lock:
                self.busy += 1
                self.most_busy = max(self.most_busy, self.busy)
            try:
                time.sleep(self.seconds_per_word * len(tokens))
                return self.translate(tokens) if tokens else []
            finally:
                with self._lock:
                    self.busy -= 1


def _checked(arguments):
    """The real server reports no bad argument: it dies."""
    request = arguments[0] if len(arguments) == 1 and isinstance(arguments[0], dict) else {}
    types = OTHER_TYPES | dict.fromkeys(STRING_FLAGS, str)
    if (
        "text" not in request
        or any(type(value) is not types.get(key, type(value)) for key, value in request.items())
        or any(request.get(flag) == "" for flag in STRING_FLAGS)
        or request.get("search-algorithm", "normal") not in ("normal", "cube")
    ):
        raise DeathError
    return request


def _value(value):
    if isinstance(value, dict):
        members = (f"<member><name>{name}</name>\r\n{_value(each)}</member>\r\n" for name, each in value.items())
        return f"<value><struct>\r\n{''.join(members)}</struct></value>"
    if isinstance(value, list):
        items = "".join(_value(each) + "\r\n" for each in value)
        return f"<value><array><data>\r\n{items}</data></array></value>"
    tag = "i4" if isinstance(value, int) else "double" if isinstance(value, float) else "string"
    return f"<value><{tag}>{escape(str(value))}</{tag}></value>"


class _StandInProcess(StandIn):
    def die(self):
        os.abort()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--servers", type=int, default=1)
    parser.add_argument("--threads", type=int, default=15)
    parser.add_argument("--seconds-per-word", type=float, default=0.0)
    parser.add_argument("--max-connections", type=int, default=15)
    parser.add_argument("--keepalive-requests", type=int, default=30)
    settings = vars(parser.parse_args())
    address, servers = (settings.pop("host"), settings.pop("port")), settings.pop("servers")
    for _ in range(servers):
        print(_StandInProcess(shift, address=address, record=False, **settings).url, flush=True)
    signal.signal(signal.SIGTERM, lambda *_: os._exit(1))  # like Moses, it does not drain
    signal.pause()


if __name__ == "__main__":
    main()
