"""Ports on which a test can start, stop and restart a server without another process taking them.

A port that the kernel chose is free for anyone as soon as it is closed: for a parallel test's server, or as the
source of any outgoing connection. So these ports lie below the kernel's own range, and each process takes them
from blocks of its own. A block belongs to the process that holds its first port.
"""

import socket

_FIRST, _END, _BLOCK = 20_000, 30_000, 100  # Linux chooses from 32,768 up, and Kubernetes from 30,000


def _listen(port):
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return None


def _own_ports():
    claims = []  # open for as long as the process lives
    for first in range(_FIRST, _END, _BLOCK):
        if claim := _listen(first):
            claims.append(claim)
            for port in range(first + 1, first + _BLOCK):
                if probe := _listen(port):
                    probe.close()
                    yield port


_PORTS = _own_ports()


def free_port():
    """A port on loopback that no other call returns, in this process or in another that runs beside it."""
    return next(_PORTS)
