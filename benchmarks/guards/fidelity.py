"""What all the checks give back, gain and cost: the engine's guards, the parser's checks and its language check.

Each text is one document, which a parser's job and an engine translate in this process, with the checks off and on.
Every search runs once and is remembered. So the CPU time of the first searches, of the retries and of the code around
them can each be measured alone, which shows a cost of a few percent even on a busy machine.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import click

from benchmarks.engine_rig import bleu_samples, echo_table, interval
from benchmarks.guards.texts import NAMES, Text, read_text
from jethro.languages.identification import load_detector
from jethro.pair import Pair
from jethro.serving.logs import configure_logs
from jethro.v1.balancer_pb2 import Answer, SourceSentence
from jethro.v1.common_pb2 import WarningReason
from jethro_engine.engine import Engine, start_engine
from jethro_engine.families.t5_letters import fill_gaps
from jethro_engine.loading.model import ModelSettings, load_model
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.query import Found, Query, Search
from jethro_engine.text.masking import mask
from jethro_parser.jobs.job import Job, Output
from jethro_parser.sentence.attempt import Attempt
from jethro_parser.sentence.language import LanguageCheck
from tests.parser.engine import make_job
from tests.support.mozilla import PAIRS, mozilla_model

TEXTS = {  # by default
    "en-de": ("newstest2014", "book", "interface"),
    "en-fr": ("ntrex",),
    "en-pt": ("newstest2014", "ntrex", "interface"),
}
HEAD = ["Pair", "Text", "Sentences", "Given back", "BLEU, checks off", "Checks on", "CPU share", "Of it, retries"]
_WINDOW = 1 << 20  # the whole document, so that retries share batches as they do with a busy engine's other work
_WARM_UP_LINES = 100
_REPLAYS = 2


class Remembered:
    """A search that runs each query once, or again for attention that the first caller did not want."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._found: dict[object, list[Found]] = {}

    async def __call__(self, query: Query) -> list[Found]:
        key = tuple(query.source), query.settings, bool(query.constraint)
        known = self._found.get(key)
        if known is None or any(each.attention is None and query.wants_attention(each) for each in known):
            self._found[key] = await self._search(query)
        return self._found[key]


class Run(NamedTuple):
    lines: list[str]
    reasons: list[tuple[int, str]]  # of the warnings, each after its line's index
    sentences: int  # that the engine got at first
    seconds: float


async def guarded(engine: Engine, request: SourceSentence) -> Answer:
    best, *_ = await engine.translate(request.text)
    if best.flaw:
        return Answer(id=request.id, error=best.flaw.message, reason=f"WARNING_REASON_{best.flaw.name}")
    return Answer(id=request.id, text=best.text)


async def unguarded(engine: Engine, request: SourceSentence) -> Answer:
    """The best hypothesis, with only what a model needs to read and write every character."""
    vocabulary, pair = engine.model.vocabulary, engine.model.pair
    masked = mask(request.text, vocabulary, {}, pair.source)
    query = Query(vocabulary.frame(vocabulary.encode(masked.text)), engine.settings)
    if not masked.has_words or not (found := await engine.search(query)):
        return Answer(id=request.id, text=request.text)
    text = vocabulary.decode(found[0].tokens)
    text = fill_gaps(text, pair.target) or text
    return Answer(id=request.id, text=(masked.unmask(text, frozenset()) or [text])[0])


@contextmanager
def parser_unchecked() -> Iterator[None]:
    """Placeholders are still checked, since a document cannot be rebuilt without them."""
    with (
        patch.object(LanguageCheck, "doubts", lambda *_: False),
        patch.multiple(Attempt, is_copied=lambda *_: False, swapped_acronyms=lambda *_: None),
        patch.object(Attempt, "check", lambda _, version, _is_alone=False: (version, ())),
    ):
        yield


async def complete(job: Job, answer: Callable[[SourceSentence], Awaitable[Answer]]) -> tuple[Output, int]:
    requests = job.take(_WINDOW, _WINDOW)
    while job.is_paused:
        requests += job.take(_WINDOW, _WINDOW)
    sentences = len(requests)
    while job.has_doubts:
        job.settle()
    while requests := requests + job.take(_WINDOW, _WINDOW):
        for each in await asyncio.gather(*map(answer, requests)):
            job.accept(each)
        requests = []
    return job.release(), sentences


def run(engine: Engine, lines: list[str], answer: Callable[[Engine, SourceSentence], Awaitable[Answer]]) -> Run:
    start = time.process_time()
    job, _ = make_job("\n\n".join(lines), pair=str(engine.model.pair))
    output, sentences = asyncio.run(complete(job, partial(answer, engine)))
    reasons = [(each.line // 2, WarningReason.Name(each.reason)) for each in output.warnings]
    return Run(output.text.split("\n\n"), reasons, sentences, time.process_time() - start)


def off_and_on(engine: Engine, lines: list[str]) -> tuple[Run, Run]:
    with parser_unchecked():
        off = run(engine, lines, unguarded)
    return off, run(engine, lines, guarded)


def given_back(sources: list[str], off: Run, on: Run) -> list[tuple[int, str]]:
    """A sentence that is taken for the target language has no warning, so lines that stayed count too."""
    warned = dict(on.reasons)
    lines = enumerate(zip(sources, off.lines, on.lines, strict=True))
    stayed = [index for index, (source, old, new) in lines if source == new != old and index not in warned]
    return on.reasons + [(index, "no warning") for index in stayed]


def measure(engine: Engine, text: Text, show: bool) -> list[object]:
    off_and_on(replace(engine, search=Remembered(engine.search)), text.lines[:_WARM_UP_LINES])
    engine = replace(engine, search=Remembered(engine.search))
    off, on = off_and_on(engine, text.lines)
    replays = zip(*(off_and_on(engine, text.lines) for _ in range(_REPLAYS)), strict=True)
    code_off, code_on = (min(each.seconds for each in runs) for runs in replays)
    added, retries = on.seconds - code_off, max(on.seconds - code_on, 0)
    kept = given_back(text.lines, off, on)
    for index, reason in kept if show else ():
        click.echo(f"{reason}: {text.lines[index]}\n  off: {off.lines[index]}\n  on: {on.lines[index]}", err=True)
    bleus = ["", ""]
    if text.references:
        old, new = (bleu_samples(each.lines, text.references) for each in (off, on))
        bleus = [f"{old[0]:.2f}", interval(new - old)]
    shares = (f"{seconds / (off.seconds + added):.1%}" for seconds in (added, retries))
    return [off.sentences, f"{len(kept)} ({len(kept) / off.sentences:.2%})", *bleus, *shares]


@click.command(help=__doc__)
@click.option("--pair", "pairs", type=click.Choice([*TEXTS, "pt-en"]), multiple=True)
@click.option("--text", "names", type=click.Choice(NAMES), multiple=True, help="In place of each pair's default texts.")
@click.option("--every", type=click.IntRange(1), default=1, show_default=True, help="Take only every Nth line.")
@click.option("--show", is_flag=True, help="Print each line that was given back, with its unchecked translation.")
def main(pairs: tuple[str, ...], names: tuple[str, ...], every: int, show: bool) -> None:
    configure_logs("benchmark", "warning")
    load_detector()
    rows = []
    for pair in map(Pair.parse, pairs or TEXTS):
        model = str(mozilla_model(str(pair))) if str(pair) in PAIRS else "google-t5/t5-small"
        with start_engine(load_model(pair, ModelSettings(model=model)), SearchSettings(), threads=1) as engine:
            for name in names or TEXTS.get(str(pair), ["ntrex"]):
                sample = Text(*(lines[::every] for lines in read_text(name, pair)))
                rows.append([pair, name, *measure(engine, sample, show)])
    echo_table(HEAD, rows)


if __name__ == "__main__":
    main()
