"""What documents cost the parser: `python -m benchmarks.documents [share|growth|neighbours|glossary]...`."""

import argparse
import re
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from resource import RLIMIT_AS, setrlimit
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

import jethro
from benchmarks import report, rig
from jethro.languages.identification import load_detector
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import DEFAULT_ENGINE
from tests.parser import engine
from tests.parser.formats import docx
from tests.support.shared import SHARED

SAMPLES = SHARED / "data/documents"
EN_DE = {"source": "en", "target": "de"}
MEMORY_CAP = 2 << 30
SIZES = 1_000_000, 10_000_000

Cost = tuple[float, int]  # CPU seconds, and megabytes added to the peak


def _repeat(unit: bytes, size: int) -> bytes:
    return unit * (size // len(unit))


def _prose() -> bytes:
    return b" ".join((SHARED / "data/wmt/newstest2013.en").read_bytes().splitlines()[:300]) + b" "


def _word_document(size: int) -> bytes:
    paragraph = docx.run("The ferry leaves from the ") + docx.run("old harbour", "b") + docx.run(" every morning.")
    return docx.document(*[paragraph] * (size // len(paragraph)))


# Each makes a document of about the given size, before any compression.
DOCUMENTS: dict[str, tuple[str, Callable[[int], bytes]]] = {
    "Web page": ("html", lambda size: _repeat((SAMPLES / "python-floatingpoint.html").read_bytes(), size)),
    "Markdown": ("markdown", lambda size: _repeat((SAMPLES / "grpc-client-retries.md").read_bytes(), size)),
    "DOCX": ("docx", _word_document),
    "One paragraph of HTML": ("html", lambda size: b"<p>" + _repeat(_prose(), size)),
    "One line of text with no stop": ("text", lambda size: _repeat(re.sub(rb"[.!?]", b"", _prose()), size)),
    "A tag that never closes": ("html", lambda size: _repeat(b"<a b=c ", size)),
}


@contextmanager
def _default_model() -> Iterator[tuple[jethro.Client, Callable[[], list[float]]]]:
    """A client, and a function that gives the CPU seconds of the engine and of the parser so far."""
    with LocalServices("error") as services:
        address = services.start([DEFAULT_ENGINE], BalancerSettings(cache_size=0))
        with jethro.Client(str(address)) as client:
            client.translate("Good <b>morning</b>.", **EN_DE)
            pids = {child.service: child.process.pid for child in services.children}
            yield client, lambda: [rig.cpu_seconds([pids[name]]) for name in ("engine", "parser")]


def share() -> None:
    """Twice over, since the first documents also pay for the code and the tables that load on first use."""
    rows = []
    with _default_model() as (client, cpu_seconds):
        for turn, (name, suffix) in product(
            ("First", "Second"), (("HTML", "html"), ("Markdown", "md"), ("DOCX", "docx"))
        ):
            before = cpu_seconds()
            for path in sorted(SAMPLES.glob(f"*.{suffix}")):
                client.translate(path.read_bytes(), **EN_DE)
            decoding, parsing = (end - start for start, end in zip(before, cpu_seconds(), strict=True))
            rows.append([turn, name, f"{decoding:.1f}", f"{parsing:.2f}", f"{parsing / decoding:.1%}"])
    report.table("CPU seconds for the sample documents", ["Time", "Format", "Engine", "Parser", "Ratio"], rows)


def glossary() -> None:
    text = "\n".join((SHARED / "data/wmt/newstest2014.en").read_text().splitlines()[:200])
    words = sorted(set(re.findall(r"\b[a-z]{4,}\b", text)))
    terms = {f"{first} {second} unit": "Einheit" for first, second in product(words[::8][:100], words[:100])}
    seconds: dict[int, list[float]] = {0: [], len(terms): []}
    with _default_model() as (client, cpu_seconds):
        for each in ({}, terms) * 3:
            before = sum(cpu_seconds())
            client.translate(text, **EN_DE, glossary=each)
            seconds[len(each)].append(sum(cpu_seconds()) - before)
    rows = [[count, f"{min(each):.2f}", f"{min(each) / min(seconds[0]):.2f}"] for count, each in seconds.items()]
    report.table("CPU seconds of engine and parser for 200 sentences, best of three", ["Terms", "Time", "Ratio"], rows)


def growth() -> None:
    growth_table(
        (name, *(parser_cost(make(size), format=format_) for size in SIZES))
        for name, (format_, make) in DOCUMENTS.items()
    )


def growth_table(costs: Iterable[tuple[str, Cost, Cost]]) -> None:
    rows = (
        [name, f"{small_time:.2f}", f"{time_:.1f}", f"{time_ / small_time:.1f}", small_memory, memory]
        for name, (small_time, small_memory), (time_, memory) in costs
    )
    header = ["Document", "CPU s, 1 MB", "CPU s, 10 MB", "Ratio", "MB, 1 MB", "MB, 10 MB"]
    report.table("The parser's time and added peak memory, with a stand-in that rewrites each word", header, rows)


def parser_cost(source: bytes, **options: Any) -> Cost:
    """That of one job, in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_cost, source, options).result()


def _cost(source: bytes, options: dict[str, Any]) -> Cost:
    setrlimit(RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    engine.translate("The ferry leaves the old harbour every morning.")  # loads what every job needs
    load_detector()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    memory, start = _peak_megabytes(), time.process_time()
    job, responder = engine.make_job(source, **options)
    while not job.is_done:
        for sentence in job.take(64):
            paused = time.process_time()
            answer = engine.answer(sentence, engine.shift, obeys=True)
            start += time.process_time() - paused
            job.accept(answer)
        while job.has_doubts:
            assert not job.settle()
        responder.respond(job.release(), job.done_characters, job.is_done)
    return time.process_time() - start, _peak_megabytes() - memory


def _peak_megabytes() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) // 1000


def neighbours() -> None:
    """Small jobs and health checks, beside the first seconds of a 10 MB document."""
    rows = []
    with (
        rig.stand_ins(1, 8, 0.0005) as urls,
        rig.service(urls) as service,
        grpc.insecure_channel(service.address) as channel,
    ):
        health, options = health_pb2_grpc.HealthStub(channel), {"source": "es", "target": "en"}
        for name, (format_, make) in {"Nothing": ("text", lambda _: b""), **DOCUMENTS}.items():
            with ThreadPoolExecutor(1) as thread, jethro.Client(service.address) as client:
                thread.submit(client.translate, make(10_000_000), **options, format=format_, timeout=6)
                jobs, checks, end = [], [], time.monotonic() + 6
                while time.monotonic() < end:
                    jobs.append(_milliseconds(client.translate, "La casa es grande.", **options))
                    checks.append(_milliseconds(health.Check, health_pb2.HealthCheckRequest()))
            rows.append([name, *(f"{statistics.median(each):.0f}, {max(each):.0f}" for each in (jobs, checks))])
    report.table("Milliseconds (median, longest), with a timed stand-in", ["Beside", "Small job", "Health check"], rows)


def _milliseconds(call: Callable[..., object], *arguments: object, **options: Any) -> float:
    time.sleep(0.02)
    start = time.monotonic()
    call(*arguments, **options)
    return 1000 * (time.monotonic() - start)


def main() -> None:
    parts = {each.__name__: each for each in (share, growth, neighbours, glossary)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*parts, []])
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
