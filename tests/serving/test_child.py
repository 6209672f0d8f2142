"""Children that die, under the real commands."""

import json
import os
import queue
import signal
import subprocess
import threading
from contextlib import contextmanager

import click
import pytest

import jethro
from jethro.serving import child
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import parse_engine
from jethro.settings.parser import DialectSettings
from tests.engine.models import write_tiny_model
from tests.support.services import ES_EN, JETHRO, free_port, is_listening, numbered, shifted, wait_until
from tests.support.standin import shift


@contextmanager
def running(*arguments):
    with subprocess.Popen([*JETHRO, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def kill(parent, service):
    """Kill the child of that process which runs the service."""
    listing = subprocess.check_output(["ps", "-ww", "-A", "-o", "ppid=,pid=,comm=,args="], text=True).splitlines()
    (pid,) = (
        line.split()[1] for line in listing if line.split()[0] == str(parent.pid) and f" jethro_{service} " in line
    )
    os.kill(int(pid), signal.SIGKILL)


class Gate:
    """An engine that holds back the second half of `numbered(200)`, so that a job is sure to be half done."""

    def __init__(self):
        self.is_reached, self.is_open = threading.Event(), threading.Event()

    def __call__(self, tokens):
        if any(token.isdigit() and int(token) >= 100 for token in tokens):
            self.is_reached.set()
            self.is_open.wait()
        return shift(tokens)


@pytest.fixture
def tiny_engine(tmp_path):
    return f"en-de={write_tiny_model(tmp_path)}"


def test_serve_finishes_a_job_whose_balancer_or_parser_is_killed(moses):
    port, gate = free_port(), Gate()
    with running("serve", f"--listen=127.0.0.1:{port}", f"--engine=es-en={moses(gate).url}", "--cache-size=0") as serve:
        wait_until(lambda: is_listening(port))
        with jethro.Client(f"127.0.0.1:{port}") as client:
            for service in ("balancer", "parser"):
                gate.is_open.clear()
                pieces = client.stream(numbered(200), **ES_EN)
                first = next(piece for piece in pieces if piece.text)
                kill(serve, service)
                gate.is_open.set()
                assert first.text + "".join(piece.text for piece in pieces) == shifted(200)
        serve.terminate()
        logs = [json.loads(line) for line in serve.stderr if line.startswith(b"{")]
        assert serve.wait() == 0
    assert [each["event"] for each in logs if each["service"] == "serve"] == [
        f"the {service} was killed by signal 9; starting it again" for service in ("balancer", "parser")
    ]


def test_an_engine_comes_back_for_the_job_that_it_was_working_on(tiny_engine):
    def translate(is_killed):
        with jethro.Client(address) as client:
            pieces = client.stream(numbered(4, "house"), source="en", target="de")
            if is_killed:
                engine.process.send_signal(signal.SIGSTOP)
                threading.Thread(target=kill_once_called, daemon=True).start()
            return [(piece.text, piece.warnings) for piece in pieces]

    def kill_once_called():
        with jethro.Client(address) as client:
            wait_until(lambda: client.status().pairs[0].engines[0].busy_slots)
        engine.process.kill()

    news = []
    with LocalServices("error", on_restart=news.append) as services:
        address = str(services.start([parse_engine(tiny_engine)], BalancerSettings(cache_size=0)))
        engine = services.children[0]
        with services.watching():
            expected, got = translate(is_killed=False), translate(is_killed=True)
    assert "".join(text for text, _ in got) == "".join(text for text, _ in expected)
    assert [each for _, warnings in got for each in warnings] == [each for _, warnings in expected for each in warnings]
    assert news == ["the engine for en-de was killed by signal 9; starting it again"]


@pytest.mark.parametrize(("steady_seconds", "kills"), [(600, 0), (0, 2)])
def test_it_gives_up_on_a_child_that_keeps_dying(moses, monkeypatch, tmp_path, steady_seconds, kills):
    """The balancer is killed each time that it starts to serve, and at last cannot start for lack of its file."""
    monkeypatch.setattr(child, "MAX_RESTARTS", 1)
    monkeypatch.setattr(child, "STEADY_SECONDS", steady_seconds)
    (levels := tmp_path / "levels.yaml").write_text("{version: 1, pairs: []}")
    news, readiness, restart = [], queue.Queue(), child.Child._restart

    def restart_and_tell(self):
        """An open port would not show that the child has said that it is ready."""
        readiness.put(is_ready := restart(self))
        return is_ready

    monkeypatch.setattr(child.Child, "_restart", restart_and_tell)

    def kill_and_wait(balancer):
        for _ in range(kills):
            balancer.process.kill()
            assert readiness.get()
        levels.unlink()
        balancer.process.kill()
        threading.Event().wait()

    with LocalServices("error", on_restart=news.append) as services:
        services.start([parse_engine(f"es-en={moses().url}")], BalancerSettings(levels=levels))
        message = "the balancer exited with status [12], and has died after each of 1 restarts"
        with pytest.raises(click.ClickException, match=message), services.watching():
            kill_and_wait(services.children[0])
    assert len(news) == kills + 1
    assert all(each.process.returncode for each in services.children)


def test_a_death_is_noticed_while_another_engine_is_awaited(monkeypatch, tiny_engine):
    def send_and_kill_the_engine(balancer, *arguments):
        send(balancer, *arguments)
        services.children[0].process.kill()

    send, absent = child.Child.send_late_arguments, f"es-en=http://127.0.0.1:{free_port()}/RPC2"
    monkeypatch.setattr(child.Child, "send_late_arguments", send_and_kill_the_engine)
    with LocalServices("error") as services, pytest.raises(click.ClickException, match="engine for en-de was killed"):
        services.start([parse_engine(tiny_engine), parse_engine(absent)], BalancerSettings(), wait_for_engines=True)


def test_translate_carries_on_with_a_warning(moses, tmp_path):
    (source := tmp_path / "in.txt").write_text(numbered(200))
    with running("translate", source, "--from=es", "--to=en", f"--engine=es-en={moses(gate := Gate()).url}") as command:
        wait_until(gate.is_reached.is_set)
        kill(command, "parser")
        gate.is_open.set()
        output, errors = command.communicate()
    assert (command.returncode, output.decode()) == (0, shifted(200))
    assert errors == b"jethro: warning: the parser was killed by signal 9; starting it again\n"


def test_without_restarts_a_death_ends_the_block_at_once(tiny_engine):
    with LocalServices("error") as services:
        services.start_tuner([parse_engine(tiny_engine)], DialectSettings())
        services.children[0].process.kill()
        with (
            pytest.raises(click.ClickException, match=r"^the engine for en-de was killed by signal 9$"),
            services.watching(),
        ):
            threading.Event().wait()
