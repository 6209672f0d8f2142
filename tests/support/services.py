"""The real services as child processes, for tests."""

import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import jethro
from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from tests.support.child_coverage import save_coverage
from tests.support.ports import free_port as free_port

ES_EN = {"source": "es", "target": "en"}
JETHRO = [sys.executable, "-m", "jethro"]


class Services(ExitStack):
    def start(self, *engines, log_level="error", **settings):
        """Each engine has a `url` and serves es-en. The client gains `address` and `services`."""
        services = self.enter_context(LocalServices(log_level))
        self.callback(lambda: save_coverage([child.process for child in services.children]))
        specs = [EngineSpec(Pair("es", "en"), engine.url) for engine in engines]
        address = services.start(specs, BalancerSettings(**{"cache_size": 0} | settings))
        client = self.enter_context(jethro.Client(str(address)))
        client.address, client.services = str(address), services
        return client


def run_jethro(*arguments, stdin=b"", **options):
    return subprocess.run([*JETHRO, *map(str, arguments)], input=stdin, capture_output=True, check=False, **options)


def numbered(count, word="casa", start=0):
    """A document of distinct sentences, one to a line."""
    return "".join(f"La {word} {number} es grande.\n" for number in range(start, start + count))


def shifted(count, word="casa", start=0):
    """What `standin.shift` makes of `numbered`."""
    return "".join(f"Lao {word}o {number} eso grandeo.\n" for number in range(start, start + count))


def wait_until(condition, seconds=30, interval=0.01):
    """The limit only ends a test that would hang; it is not a measure of speed."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(interval)
    return result


def balancer_address(client):
    return next(each for each in client.services.children[-1].arguments if "--balancer=" in each).partition("=")[2]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
