"""Runs the services on this machine, as child processes of a command."""

import os
import secrets
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from tempfile import TemporaryDirectory

import click

from jethro.errors import jethro_errors
from jethro.models.store import ModelStore, StoreError
from jethro.serving.child import Child
from jethro.serving.lifecycle import GRACE_SECONDS, LATE_ARGUMENTS_VARIABLE, PARSER_METRICS_VARIABLE
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import ALL_PAIRS, EngineSpec
from jethro.settings.models import StoreSettings
from jethro.settings.options import to_arguments
from jethro.settings.parser import DialectSettings, ParserSettings
from jethro.transport.address import Address
from jethro.transport.dialer import Dialer
from jethro.v1 import balancer_pb2, balancer_pb2_grpc

ANY_PORT = Address("127.0.0.1", 0)
_MODEL_VARIABLES = "JETHRO_MODEL", "JETHRO_REVISION", "JETHRO_PREFIX"  # each chooses an engine's model, as a flag would


class LocalServices:
    """Starts all the services at once, and connects each to the next when that is ready. Leaving `with` kills them.

    If `is_guarded`, the inner services need a token, so that this machine's other users cannot go around the parser.
    With `on_restart`, a child that dies during `watching` is started again, and that function is given the news.
    With `fork` they start sooner, but `ps` shows them all with the command's arguments.
    """

    def __init__(
        self,
        log_level: str,
        is_guarded: bool = False,
        store: StoreSettings = StoreSettings(),
        on_restart: Callable[[str], object] | None = None,
        fork: bool = False,
    ) -> None:
        self._fork = fork
        self._metrics_folder: TemporaryDirectory[str] | None = None
        self._store_settings = store
        self._store = ModelStore(store)
        self._log_level = log_level
        self._on_restart = on_restart
        self._watchers: list[threading.Thread] = []
        self.service_token = secrets.token_urlsafe() if is_guarded else None
        self.children: list[Child] = []  # engines first, and the parser last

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
        urls = self._start_engines(engines)
        to_balancer, to_parser = self._share_metrics() if settings.metrics else ({}, {})
        balancer = self._start_waiting("balancer", f"--listen={ANY_PORT}", *to_arguments(settings), **to_balancer)
        addresses = f"--listen={listen}", *([f"--health={health}"] if health else [])
        wait = [] if self._on_restart else ["--balancer-wait=0"]  # a job need not wait for one that will not come back
        front = self._start_waiting("parser", *addresses, *wait, *to_arguments(parser), **to_parser)
        balancer.send_late_arguments(*urls)
        balancer_address = balancer.wait_until_ready()
        _await_engines(balancer_address, self.service_token, wait_for_engines, self.children)
        front.send_late_arguments(f"--balancer={balancer_address}")
        return front.wait_until_ready()

    def start_tuner(self, engines: Sequence[EngineSpec], dialects: DialectSettings) -> Address:
        urls = self._start_engines(engines)
        tuner = self._start_waiting("tuner", f"--listen={ANY_PORT}", *to_arguments(dialects))
        tuner.send_late_arguments(*urls)
        return tuner.wait_until_ready()

    def resolve(self, engines: Sequence[EngineSpec]) -> list[EngineSpec]:
        """Replace each pair that names no model by the one or two pairs whose models translate it."""
        resolved = [engine for engine in engines if engine.where]
        for engine in [engine for engine in engines if not engine.where]:
            is_settled = engine == ALL_PAIRS or any(map(os.environ.get, _MODEL_VARIABLES))
            try:
                route = [engine.pair] if is_settled else self._store.route(engine.pair)
            except StoreError as error:
                raise click.ClickException(str(error)) from None
            others = {other.pair for other in engines} - {engine.pair}  # these have an --engine of their own
            steps = (EngineSpec(pair, "") for pair in route if pair not in others or EngineSpec(pair, "") in engines)
            resolved += [step for step in steps if step not in resolved]
        return resolved

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Run a block, in the main thread, while the children are watched and perhaps restarted.

        A child that stays dead ends the block as Ctrl-C would, and its death is then raised.
        """
        deaths: list[str] = []
        is_over = False

        def watch(child: Child) -> None:
            death = child.keep_running(self._on_restart) if self._on_restart else child.death()
            if not is_over:
                deaths.append(death)
                signal.pthread_kill(main_thread, signal.SIGUSR1)

        def interrupt(*_: object) -> None:
            nonlocal is_over
            if deaths and not is_over:
                is_over = True
                raise KeyboardInterrupt

        main_thread = threading.get_ident()
        signal.signal(signal.SIGUSR1, interrupt)
        try:
            for child in self.children:
                (watcher := threading.Thread(target=watch, args=[child], daemon=True)).start()
                self._watchers.append(watcher)
            yield
        except KeyboardInterrupt:
            if deaths:
                raise click.ClickException(deaths[0]) from None
            raise
        finally:
            is_over = True
            for child in self.children:
                child.let_go()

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
            child.let_go()
            child.process.kill()
        for watcher in self._watchers:
            watcher.join()
        for child in self.children:
            child.close()
        if self._metrics_folder:
            self._metrics_folder.cleanup()

    def _share_metrics(self) -> tuple[dict[str, str], dict[str, str]]:
        """Variables for the balancer and for the parser, by which the one's port shows the other's metrics too."""
        self._metrics_folder = folder = TemporaryDirectory(prefix="jethro-metrics-")
        return {PARSER_METRICS_VARIABLE: folder.name}, {"PROMETHEUS_MULTIPROC_DIR": folder.name}

    def _start_engines(self, engines: Sequence[EngineSpec]) -> Iterator[str]:
        """Start a built-in engine for each model. The result waits for them as it gives every engine's `--engine`."""
        engines = self.resolve(engines)
        running = [f"--engine={engine.pair}={engine.where}" for engine in engines if engine.is_url]
        started = [(engine.pair, self._start_engine(engine)) for engine in engines if not engine.is_url]
        return chain(running, (f"--engine={pair}=http://{child.wait_until_ready()}/RPC2" for pair, child in started))

    def _start_engine(self, engine: EngineSpec) -> Child:
        pair, model = engine
        served = ["--all-pairs"] if engine == ALL_PAIRS else [f"--from={pair.source}", f"--to={pair.target}"]
        arguments = *served, *([f"--model={model}"] if model else []), *to_arguments(self._store_settings)
        # An engine's warnings always matter, as when it lacks its compiled kernels.
        level = "warning" if self._log_level == "error" else self._log_level
        title = "engine" if engine == ALL_PAIRS else f"engine for {pair}"
        return self._start("engine", ["serve", f"--listen={ANY_PORT}", *arguments, f"--log-level={level}"], {}, title)

    def _start_waiting(self, service: str, *arguments: str, **variables: str) -> Child:
        """Start a service that imports its modules, and then waits for `send_late_arguments`."""
        variables[LATE_ARGUMENTS_VARIABLE] = "1"
        return self._start(service, [*arguments, f"--log-level={self._log_level}"], variables)

    def _start(self, service: str, arguments: Sequence[str], variables: dict[str, str], title: str = "") -> Child:
        token = {"JETHRO_SERVICE_TOKEN": self.service_token} if self.service_token else {}
        self.children.append(Child(service, arguments, variables | token, title, self._fork))
        return self.children[-1]


def _await_engines(balancer: Address, token: str | None, wait: bool, children: Sequence[Child]) -> None:
    """Return once every pair has an engine that is ready. Unless `wait`, fail at once if one has none."""
    request = balancer_pb2.WatchStatusRequest()
    request.interval.FromMilliseconds(200)
    dialer: Dialer[balancer_pb2_grpc.BalancerServiceStub] = Dialer(
        str(balancer), balancer_pb2_grpc.BalancerServiceStub, token=token
    )
    with closing(dialer), jethro_errors("the balancer"):
        for response in dialer.stub.WatchStatus(request, metadata=dialer.metadata):
            status = response.status
            # A pair of a many-pair engine has a model state. It need not be loaded, nor even be loadable.
            groups = [pair.engines for pair in status.pairs if not any(each.model_state for each in pair.engines)]
            lacking = [
                group
                for group in (*groups, status.many_pair_engines)
                if group and not any(each.ready for each in group)
            ]
            if not lacking:
                return
            if dead := next((child for child in children if child.process.poll() is not None), None):
                raise click.ClickException(dead.death())
            if not wait:
                engine = lacking[0][0]
                raise click.ClickException(f"{engine.url}: {engine.problem}; check the engine and its --engine value")
