"""Starts real Moses servers, for tests and benchmarks. `JETHRO_MOSES` names the binary.

Moses listens on every address and has no authentication, so it is started only in a network namespace
that has nothing but loopback.
"""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from tests.support.services import free_port, is_listening, wait_until
from tests.support.shared import SHARED

BINARY = os.environ.get("JETHRO_MOSES")
MODEL = SHARED / "moses/model-es-en"


def is_isolated():
    return "JETHRO_ISOLATED" in os.environ


def isolated(command):
    """The command, in a new network namespace."""
    script = 'ip link set lo up && JETHRO_ISOLATED=1 exec "$@"'
    return ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c", script, "sh", *command]


@contextmanager
def moses_servers(count, *options):
    """Yields objects with a `url` and a `process`."""
    assert is_isolated()
    with ExitStack() as stack:
        servers = []
        for _ in range(count):
            port = free_port()
            command = [BINARY, "-f", "moses.ini", "-v", "0", "--server", "--server-port", str(port), *options]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = stack.enter_context(subprocess.Popen(command, cwd=MODEL, **quiet))
            stack.callback(process.kill)
            servers.append(SimpleNamespace(url=f"http://127.0.0.1:{port}/RPC2", port=port, process=process))
        wait_until(lambda: all(each.process.poll() is not None or is_listening(each.port) for each in servers), 300)
        assert all(each.process.poll() is None for each in servers), "Moses exited; run it by hand to see why"
        yield servers
