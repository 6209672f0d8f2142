"""The built-in engine as it is deployed: its threads, a book through `jethro serve`, and its memory. Linux only."""

import os
import re
import subprocess
import sys
import tempfile
import time
import xmlrpc.client
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import click

import jethro
from benchmarks.engine_rig import PAIR, SHARED, echo_table, load, sentence_pairs, translate_all
from jethro.serving.child import Child
from jethro_engine.engine import start_engine
from jethro_engine.search.beam import SearchSettings
from tests.support.services import free_port, is_listening

BOOK = SHARED / "data/books/en-alice.txt"
CALLERS, CALL_SIZE = 16, 8  # twice the slots of two threads


@click.group(help=__doc__)
def main() -> None:
    pass


@contextmanager
def jethro_serve(threads: int) -> Iterator[jethro.Client]:
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "jethro",
        "serve",
        f"--listen=127.0.0.1:{port}",
        "--cache-size=0",
        "--log-level=error",
    ]
    with subprocess.Popen(command, env=os.environ | {"JETHRO_THREADS": str(threads)}) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    raise click.ClickException("jethro serve did not start")
                time.sleep(0.1)
            with jethro.Client(f"127.0.0.1:{port}") as client:
                yield client
        finally:
            process.terminate()


@main.command()
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
def book(rounds: int) -> None:
    """Wall time for a book, with the cache off. The engine alone gets the sentences that the parser found in it."""
    text, model = BOOK.read_text("utf-8"), load()
    with ExitStack() as stack:
        clients = {threads: stack.enter_context(jethro_serve(threads)) for threads in (1, 2)}
        result = clients[2].translate(text, source=PAIR.source, target=PAIR.target, include_sentences=True)
        sentences = [sentence.source for sentence in result.sentences]
        ways: dict[tuple[int, bool], Callable[[], object]] = {}
        for threads, client in clients.items():
            engine = stack.enter_context(start_engine(model, SearchSettings(), threads))
            ways[threads, False] = lambda engine=engine: translate_all(engine, sentences)
            ways[threads, True] = lambda client=client: client.translate(text, source=PAIR.source, target=PAIR.target)
        seconds: dict[tuple[int, bool], list[float]] = {way: [] for way in ways}
        for turn in range(rounds):
            for way in reversed(ways) if turn % 2 else ways:
                start = time.perf_counter()
                ways[way]()
                seconds[way].append(time.perf_counter() - start)

    def ratio(slower: tuple[int, bool], faster: tuple[int, bool]) -> str:
        ratios = [a / b for a, b in zip(seconds[slower], seconds[faster], strict=True)]
        return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"

    click.echo(f"{BOOK.name}, {len(sentences)} sentences; medians and ranges of {rounds} rounds\n")
    rows = (
        [n, *(f"{median(seconds[n, served]):.1f}" for served in (False, True)), ratio((n, False), (n, True))]
        for n in clients
    )
    echo_table(["Threads", "Engine alone, s", "Through gRPC, s", "Share of the engine's speed"], rows)
    click.echo(f"Two threads over one: {ratio((1, False), (2, False))}")


@main.command()
@click.option("--sentences", "count", type=click.IntRange(10), default=20_000, show_default=True)
def memory(count: int) -> None:
    """Resident memory of a two-thread server that converts its model and then is kept full of news."""
    news = [source for data in ("newstest2013", "newstest2014", "ntrex") for source, _ in sentence_pairs(data)]
    calls = ({"methodName": "translate", "params": [{"text": text}]} for text in cycle(news))
    with tempfile.TemporaryDirectory() as cache:
        flags = f"--from={PAIR.source} --to={PAIR.target} --listen=127.0.0.1:0 --threads=2 --log-level=warning"
        engine = Child("engine", ["serve", *flags.split(), f"--cache-dir={cache}"], variables={})

        def megabytes(field: str) -> int:
            return (
                int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{engine.process.pid}/status").read_text())[0])
                * 1024
                // 10**6
            )

        def rows(url: str, pool: ThreadPoolExecutor) -> Iterator[list[object]]:
            yield ["Converting", "", megabytes("VmHWM")]
            Path(f"/proc/{engine.process.pid}/clear_refs").write_text("5")  # forgets the peak
            for tenth in range(1, 11):
                groups = [list(islice(calls, CALL_SIZE)) for _ in range(count // 10 // CALL_SIZE)]
                list(pool.map(lambda group: xmlrpc.client.ServerProxy(url).system.multicall(group), groups))
                yield [tenth * len(groups) * CALL_SIZE, megabytes("VmRSS"), megabytes("VmHWM")]

        with engine.process, ThreadPoolExecutor(CALLERS) as pool:  # the engine ends when its input closes
            echo_table(["Sentences", "Resident MB", "Peak MB"], rows(f"http://{engine.wait_until_ready()}/RPC2", pool))


if __name__ == "__main__":
    main()
