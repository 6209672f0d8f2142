"""Runs the services on this machine, as child processes of a command."""

import os
import secrets
import selectors
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing

import click

from jethro.errors import jethro_errors
from jethro.pair import Pair
from jethro.serving.lifecycle import GRACE_SECONDS, SUPERVISED_VARIABLE
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from jethro.settings.options import to_arguments
from jethro.settings.parser import DialectSettings, ParserSettings
from jethro.transport.address import Address
from jethro.transport.dialer import Dialer
from jethro.v1 import balancer_pb2, balancer_pb2_grpc

ANY_PORT = Address("127.0.0.1", 0)


class Child:
    """One service. See `jethro.serving.lifecycle` for its side of the two pipes."""

    def __init__(self, service: str, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
        self.service = service
        # The command has read its variables and passes its choices as flags. Only engines have options of their own.
        inherited = {k: v for k, v in os.environ.items() if service == "engine" or not k.startswith("JETHRO_")}
        self.process = subprocess.Popen(
            # -P: a folder named like a module, in the user's directory, must not shadow it.
            [sys.executable, "-P", "-m", f"jethro_{service}", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**inherited, **variables, SUPERVISED_VARIABLE: "1"},
            start_new_session=True,  # Ctrl-C goes to the parent, which stops its children in order
        )
        assert self.process.stdout
        self.output = self.process.stdout

    def wait_until_ready(self) -> Address:
        if line := self.output.readline():
            return Address.parse(line.decode().strip())
        if self.process.wait() in (1, 2):
            raise click.exceptions.Exit(1)  # it has said why
        raise self.death()

    def death(self) -> click.ClickException:
        status = self.process.wait()
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return click.ClickException(f"the {self.service} {how}")


class LocalServices:
    """Leaving the `with` block kills whatever still runs.

    If `is_guarded`, the inner services need a token, so that this machine's other users cannot go around the parser.
    """

    def __init__(self, log_level: str, is_guarded: bool = False) -> None:
        self._log_level = log_level
        self.service_token = secrets.token_urlsafe() if is_guarded else None
        self.children: list[Child] = []

    def start(
        self,
        engines: Sequence[EngineSpec],
        settings: BalancerSettings,
        parser: ParserSettings = ParserSettings(),
        listen: Address = ANY_PORT,
        health: Address | None = None,
        wait_for_engines: bool = False,
    ) -> Address:
        """Return the parser's address. Its port opens only when every pair has an engine that is ready."""
        balancer = self._start_before("balancer", engines, *to_arguments(settings))
        _await_engines(balancer, self.service_token, wait_for_engines)
        addresses = f"--listen={listen}", f"--balancer={balancer}", *([f"--health={health}"] if health else [])
        # A job need not wait for a lost balancer, since no other will take its place.
        return self._start("parser", *addresses, "--balancer-wait=0", *to_arguments(parser)).wait_until_ready()

    def start_tuner(self, engines: Sequence[EngineSpec], dialects: DialectSettings) -> Address:
        return self._start_before("tuner", engines, *to_arguments(dialects))

    def watch(self) -> None:
        """Block until a child ends, and raise its death."""
        with selectors.DefaultSelector() as selector:
            for child in self.children:
                selector.register(child.output, selectors.EVENT_READ, child)
            while True:
                for key, _ in selector.select():
                    if not os.read(key.fd, 4096):
                        raise key.data.death()

    def drain(self) -> None:
        """Let jobs finish: the parser stops first, and engines last."""
        deadline = time.monotonic() + GRACE_SECONDS + 2
        for child in reversed(self.children):
            child.process.terminate()
            try:
                child.process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                return

    def __enter__(self) -> "LocalServices":
        return self

    def __exit__(self, *_: object) -> None:
        for child in reversed(self.children):
            with child.process:  # closes the pipes and waits
                child.process.kill()

    def _start_before(self, service: str, engines: Sequence[EngineSpec], *arguments: str) -> Address:
        """Start the built-in engine for each model, and then a service in front of all the engines."""
        started = [(engine.pair, self._start_engine(*engine)) for engine in engines if not engine.is_url]
        urls = [f"--engine={engine.pair}={engine.where}" for engine in engines if engine.is_url]
        urls += [f"--engine={pair}=http://{child.wait_until_ready()}/RPC2" for pair, child in started]
        return self._start(service, f"--listen={ANY_PORT}", *urls, *arguments).wait_until_ready()

    def _start_engine(self, pair: Pair, model: str) -> Child:
        arguments = f"--listen={ANY_PORT}", f"--from={pair.source}", f"--to={pair.target}"
        # An engine's warnings always matter, as when it lacks its compiled kernels.
        level = "warning" if self._log_level == "error" else self._log_level
        return self._start("engine", "serve", *arguments, *([f"--model={model}"] if model else []), log_level=level)

    def _start(self, service: str, *arguments: str, log_level: str = "") -> Child:
        variables = {"JETHRO_SERVICE_TOKEN": self.service_token} if self.service_token else {}
        self.children.append(Child(service, [*arguments, f"--log-level={log_level or self._log_level}"], variables))
        return self.children[-1]


def _await_engines(balancer: Address, token: str | None, wait: bool) -> None:
    request = balancer_pb2.WatchStatusRequest()
    request.interval.FromMilliseconds(200)
    dialer: Dialer[balancer_pb2_grpc.BalancerServiceStub] = Dialer(
        str(balancer), balancer_pb2_grpc.BalancerServiceStub, token=token
    )
    with closing(dialer), jethro_errors("the balancer"):
        for response in dialer.stub.WatchStatus(request, metadata=dialer.metadata):
            lacking = [pair for pair in response.status.pairs if not any(engine.ready for engine in pair.engines)]
            if not lacking:
                return
            if not wait:
                engine = lacking[0].engines[0]
                raise click.ClickException(f"{engine.url}: {engine.problem}; check the engine and its --engine value")
