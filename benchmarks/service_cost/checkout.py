"""Runs the programs of one checkout of the repository, and reads their CPU time. It needs Linux."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tests.support.services import free_port, is_listening, wait_until
from tests.support.shared import ROOT

RELEASE = "afa3c6d"
_SERVICES = "parser", "balancer", "engine", "tuner"


class Service(NamedTuple):
    address: str
    pids: Mapping[str, int]  # by service

    def cpu_seconds(self) -> dict[str, float]:
        return {name: cpu_seconds(pid) for name, pid in self.pids.items()}


class Checkout(NamedTuple):
    name: str
    root: Path

    @contextmanager
    def run(self, module: str, *arguments: str, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
        command, variables = self._command(module, *arguments, "--log-level=error")
        with subprocess.Popen(command, env=variables | {"JETHRO_THREADS": "1"}, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def serve(self, *arguments: str) -> Iterator[Service]:
        """`jethro serve`, with the cache off."""
        port = free_port()
        with self.run("jethro", "serve", f"--listen=127.0.0.1:{port}", "--cache-size=0", *arguments) as process:
            wait_for_port(process, port)
            children = Path(f"/proc/{process.pid}/task").glob("*/children")
            pids = [int(pid) for listing in children for pid in listing.read_text().split()]
            yield Service(f"127.0.0.1:{port}", {_service_of(pid): pid for pid in pids})

    def time_command(self, *arguments: str, stdin: bytes) -> float:
        """The seconds from the start of `jethro` to its exit."""
        command, variables = self._command("jethro", *arguments)
        started = time.perf_counter()
        subprocess.run(command, env=variables, input=stdin, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    def _command(self, module: str, *arguments: str) -> tuple[list[str], dict[str, str]]:
        folders = self.root, *(self.root / "services" / name for name in _SERVICES)
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders)), "JETHRO_CATALOG": "off"}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        return [sys.executable, "-P", "-m", module, *arguments], variables


@contextmanager
def released(root: Path | None) -> Iterator[Checkout]:
    """The last release: the checkout at `root`, or one that is built from the repository's history."""
    if root:
        yield Checkout(RELEASE, root.resolve())
        return
    with tempfile.TemporaryDirectory() as folder:
        archive, root = Path(folder, "release.tar.gz"), Path(folder, "installed")
        subprocess.run(["git", "archive", "--prefix=jethro/", f"--output={archive}", RELEASE], cwd=ROOT, check=True)
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", f"-t{root}", archive], check=True)
        yield Checkout(RELEASE, root)


def wait_for_port(process: subprocess.Popen[bytes], port: int) -> None:
    wait_until(lambda: process.poll() is not None or is_listening(port), 300, interval=0.1)
    assert process.poll() is None, "a service exited as it started"


def cpu_seconds(pid: int) -> float:
    """The CPU time of all a process's threads. The clock's id is what `clock_getcpuclockid` gives."""
    return time.clock_gettime(~pid << 3 | 2)


def _service_of(pid: int) -> str:
    command = Path(f"/proc/{pid}/cmdline").read_text()
    return next(name for name in _SERVICES if f"jethro_{name}" in command)
