"""What the guards change, give back and cost, against the model's best hypothesis taken unchecked.

Every search runs once and is remembered. So the CPU time of the first searches, of the retries and of the code around
them can each be measured alone, which shows a cost of a few percent even on a busy machine.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import click

from benchmarks.engine_rig import bleu_samples, echo_table, interval
from benchmarks.guards.texts import Text, texts
from jethro.pair import Pair
from jethro.serving.logs import configure_logs
from jethro_engine.engine import Engine, start_engine
from jethro_engine.families.t5_letters import fill_gaps
from jethro_engine.loading.model import ModelSettings, load_model
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.query import Found, Query, Search
from jethro_engine.text.masking import mask
from jethro_engine.text.splitting import split_sentences
from jethro_engine.translation import Translation
from tests.support.mozilla import PAIRS, mozilla_model

HEAD = [
    "Text",
    "Sentences",
    "Changed",
    "Given back",
    "BLEU unchecked",
    "With guards",
    "Retries",
    "Checks",
    "Other code",
]
_Item, _Result = TypeVar("_Item"), TypeVar("_Result")


class Remembered:
    """A search that runs each query once."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self.found: dict[object, list[Found]] = {}

    async def __call__(self, query: Query) -> list[Found]:
        key = tuple(query.source), query.settings, query.aligned, bool(query.constraint)
        if key not in self.found:
            self.found[key] = await self._search(query)
        return self.found[key]


async def unchecked(engine: Engine, sentence: str) -> str:
    """The best hypothesis, with only what a model needs to read and write every character."""
    vocabulary, pair = engine.model.vocabulary, engine.model.pair
    masked = mask(sentence, vocabulary, {}, pair.source)
    tokens = vocabulary.encode(masked.text)
    if not masked.has_words or len(tokens) > 2 * engine.model.thresholds.most_tokens:
        return sentence
    found = await engine.search(Query(vocabulary.frame(tokens), engine.settings))
    text = vocabulary.decode(found[0].tokens) if found else sentence
    text = fill_gaps(text, pair.target) or text
    return (masked.unmask(text, frozenset()) or [text])[0]


async def timed(work: Callable[[_Item], Awaitable[_Result]], items: Sequence[_Item]) -> tuple[list[_Result], float]:
    start = time.process_time()
    results = await asyncio.gather(*map(work, items))
    return results, time.process_time() - start


async def measure(engine: Engine, text: Text, show: bool) -> list[object]:
    async def guarded(sentence: str) -> Translation:
        return (await engine.translate(sentence))[0]

    lines = [split_sentences(line.strip(), engine.model.pair.source)[::2] for line in text.lines]
    sentences = [sentence for line in lines for sentence in line]
    before, first = await timed(lambda each: unchecked(engine, each), sentences)
    after, second = await timed(guarded, sentences)
    _, bare_code = await timed(lambda each: unchecked(engine, each), sentences)
    _, all_code = await timed(guarded, sentences)
    given_back = [(source, old, new) for source, old, new in zip(sentences, before, after, strict=True) if new.flaw]
    for source, old, new in given_back if show else ():
        click.echo(f"{text.name}, {new.flaw}: {source} -> {old}", err=True)
    changed = sum(old != new.text and not new.flaw for old, new in zip(before, after, strict=True))
    bleus = ["", ""]
    if text.references:
        old_bleu, new_bleu = (
            bleu_samples([" ".join(islice(each, len(line))) for line in lines], text.references)
            for each in (iter(before), (new.text for new in after))
        )
        bleus = [f"{old_bleu[0]:.2f}", interval(new_bleu - old_bleu)]
    costs = (f"{seconds / first:.1%}" for seconds in (second - all_code, all_code - bare_code, bare_code))
    share = len(given_back) / len(sentences)
    return [text.name, len(sentences), changed, f"{len(given_back)} ({share:.2%})", *bleus, *costs]


@click.command(help=__doc__)
@click.option("--pair", "name", default="en-de", show_default=True, help="en-pt and pt-en use Mozilla's tiny models.")
@click.option("--every", type=click.IntRange(1), default=1, show_default=True, help="Take only every Nth line.")
@click.option("--show", is_flag=True, help="Print each sentence that was given back, with its rejected translation.")
def main(name: str, every: int, show: bool) -> None:
    configure_logs("benchmark", "warning")
    pair = Pair.parse(name)
    model = load_model(pair, ModelSettings(model=str(mozilla_model(name)) if name in PAIRS else "google-t5/t5-small"))
    rows = []
    with start_engine(model, SearchSettings(), threads=1) as engine:
        for text in texts(pair):
            sample = Text(text.name, text.lines[::every], text.references and text.references[::every])
            rows.append(asyncio.run(measure(replace(engine, search=Remembered(engine.search)), sample, show)))
    echo_table(HEAD, rows)


if __name__ == "__main__":
    main()
