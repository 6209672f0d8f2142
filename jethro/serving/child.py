"""A service as a child process, and when it is started again. See `lifecycle` for its side of the two pipes."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

import click

from jethro.serving.forking import can_fork, run_module
from jethro.serving.lifecycle import LATE_ARGUMENTS_VARIABLE, SUPERVISED_VARIABLE
from jethro.transport.address import Address
from jethro.transport.backoff import backoff

# More than the deaths that one fatal document or sentence can cause, since each layer sends it only a few times.
MAX_RESTARTS = 8
STEADY_SECONDS = 30.0  # a child that has served for this long has its earlier deaths forgiven
FIRST_WAIT_SECONDS, MAX_WAIT_SECONDS = 0.1, 3.0  # far less than a job waits for an engine, a balancer or a parser


class Child:
    """One service. `title` is what messages call it, where the service's name is not enough."""

    def __init__(
        self, service: str, arguments: Sequence[str], variables: Mapping[str, str], title: str = "", fork: bool = False
    ) -> None:
        self._fork = fork
        self.service = service
        self.arguments = list(arguments)
        self._title = title or service
        # The command has read its variables and passes its choices as flags. Only engines have options of their own.
        inherited = {k: v for k, v in os.environ.items() if service == "engine" or not k.startswith("JETHRO_")}
        self._variables = {**inherited, **variables, SUPERVISED_VARIABLE: "1"}
        self._address: Address | None = None
        self._replacing = threading.Lock()  # held while `process` is replaced
        self._is_let_go = threading.Event()
        self.process = self._spawn()

    def send_late_arguments(self, *arguments: str) -> None:
        self.arguments += arguments
        del self._variables[LATE_ARGUMENTS_VARIABLE]  # a restart has them from the start
        assert self.process.stdin
        with suppress(BrokenPipeError):  # it has died, and `wait_until_ready` says how
            self.process.stdin.write(json.dumps(arguments).encode() + b"\n")
            self.process.stdin.flush()

    def wait_until_ready(self) -> Address:
        if address := self._read_address():
            self._address = address
            return address
        if self.process.wait() in (1, 2):
            raise click.exceptions.Exit(1)  # it has said why
        raise click.ClickException(self.death())

    def death(self) -> str:
        """Wait for the process to end, and say how it did."""
        status = self.process.wait()
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"the {self._title} {how}"

    def keep_running(self, on_restart: Callable[[str], object]) -> str:
        """Start a ready child again, at the same address, each time that it dies. Return why that has ended."""
        is_ready, restarts = True, 0
        while True:
            since, death = time.monotonic(), self.death()
            if not restarts or (is_ready and time.monotonic() - since >= STEADY_SECONDS):
                restarts, waits = 0, backoff(FIRST_WAIT_SECONDS, MAX_WAIT_SECONDS)
            if self._is_let_go.is_set():
                return death
            if restarts == MAX_RESTARTS:
                return f"{death}, and has died after each of {restarts} restarts; check its log and the free memory"
            on_restart(f"{death}; starting it again")
            self._is_let_go.wait(next(waits))
            is_ready, restarts = self._restart(), restarts + 1

    def let_go(self) -> None:
        """Stop restarting it. From now on `process` stays the same."""
        with self._replacing:
            self._is_let_go.set()

    def close(self) -> None:
        """Close the pipes of a process that has ended."""
        with suppress(BrokenPipeError), self.process:
            pass

    def _restart(self) -> bool:
        """Whether it became ready."""
        with self._replacing:
            if self._is_let_go.is_set():
                return False
            try:
                process = self._spawn(f"--listen={self._address}")  # of a flag that is given twice, the last counts
            except OSError:  # the lack of memory that killed it may last a while
                return False
            self.close()
            self.process = process
        return bool(self._read_address())

    def _spawn(self, *more_arguments: str) -> subprocess.Popen[bytes]:
        module, arguments = f"jethro_{self.service}", [*self.arguments, *more_arguments]
        in_place = partial(run_module, module, arguments, self._variables) if self._fork and can_fork() else None
        return subprocess.Popen(
            # -P: a folder named like a module, in the user's directory, must not shadow it.
            [sys.executable, "-P", "-m", module, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self._variables,
            preexec_fn=in_place,
            start_new_session=True,  # Ctrl-C goes to the parent, which stops its children in order
        )

    def _read_address(self) -> Address | None:
        assert self.process.stdout
        line = self.process.stdout.readline()
        return Address.parse(line.decode().strip()) if line else None
