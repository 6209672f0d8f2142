"""A TCP relay on loopback whose connections can be cut, or fall silent."""

import socket
import threading
from contextlib import suppress


class Cable:
    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._ends = set()
        self.is_silent = False  # for good, as when a caller's machine loses power
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        _shut(*self._ends.copy())

    def close(self):
        _shut(self._listener, *self._ends.copy())
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=self._listener.accept()[:1], daemon=True).start()

    def _join(self, near):
        with near, suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as far:
            self._ends |= {near, far}
            back = threading.Thread(target=self._relay, args=(far, near), daemon=True)
            back.start()
            self._relay(near, far)
            back.join()
            self._ends -= {near, far}

    def _relay(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if not self.is_silent:
                    sink.sendall(data)
        if not self.is_silent:
            _shut(source, sink)


def _shut(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
