"""Checks the parser's estimate of a job's memory against what the job takes, each in a new process."""

import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks import report
from benchmarks.documents import DOCUMENTS
from jethro.client.request import make_request
from jethro.languages.identification import load_detector
from jethro.serving.heap import trim_heap
from jethro.settings.parser import Limits
from jethro_parser.jobs.appraisal import appraise
from jethro_parser.sharing.process import prepare_process
from jethro_parser.sharing.turns import finish
from tests.parser import engine

SIZE = 300_000

_Job = Callable[[int], tuple[bytes, dict[str, Any]]]  # a document of about this size, and its options


def _repeating(start: str, unit: str, **options: Any) -> _Job:
    return lambda size: ((start + unit * (size // len(unit))).encode(), options)


def _sample(format_name: str, make: Callable[[int], bytes]) -> _Job:
    return lambda size: (make(size), {"format": format_name})


JOBS: dict[str, _Job] = {name: _sample(*document) for name, document in DOCUMENTS.items()} | {
    "HTML that is one paragraph of tags": _repeating("<p>", "<b>a</b>", format="html"),
    "Markdown that is all emphasis": _repeating("", "*a* ", format="markdown"),
    "Markdown that is all list items": _repeating("", "- 1\n", format="markdown"),
    "A line of placeholders": _repeating("", "{a} ", format="text"),
    "A paragraph with one emoji": _repeating("<p>😀", "The ferry leaves every morning. ", format="html"),
    "A paragraph with its sentences listed": _repeating("<p>", "It is a cat. ", format="html", include_sentences=True),
    "A glossary": lambda size: (b"A cat.", {"glossary": {f"Term {n}": f"Wort {n}" for n in range(size // 20)}}),
}


def run(only: str) -> list[str]:
    rows, problems = [], []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        for name in filter(re.compile(only).search, JOBS):
            estimated, taken = processes.submit(_measure, name).result()
            rows.append([name, f"{estimated / 1e6:.1f}", f"{taken / 1e6:.1f}"])
            if taken > estimated:
                problems.append(f"underestimated: {name}")
    report.table(f"Megabytes for a job of {SIZE:,} bytes", ["Document", "Estimated", "Taken"], rows)
    return problems


def _measure(name: str) -> tuple[int, int]:
    prepare_process()
    load_detector()
    _translate(*JOBS[name](SIZE // 20))  # loads the code
    document, options = JOBS[name](SIZE)
    request = make_request(document, "en", "de", options)
    estimated = finish(appraise(request, request.ByteSize(), Limits())).cost
    trim_heap()
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = _peak_bytes()
    _translate(document, options)
    return estimated, _peak_bytes() - before


def _translate(document: bytes, options: dict[str, Any]) -> None:
    job, responder = engine.make_job(document, **options)
    while not job.is_done:
        for sentence in job.take(window=64):
            job.accept(engine.answer(sentence, engine.shift, obeys=True))
        while job.has_doubts:
            if language := job.settle():
                job.translators.refuse(language, "no route")
        responder.respond(job.release(), job.done_characters, job.is_done)


def _peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
