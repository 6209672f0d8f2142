"""The `base-memory` and `base` shapes on RANDOM WEIGHTS, against `bergamot` 0.4.5, with equal numbers of steps.

Both engines get the vocabulary and the shortlist of the tiny en-pt model, and news cut to one length. The model can
never end a sentence, so each takes as many steps as its source has tokens. Its output is nonsense, so Jethro runs its
tokeniser and search without the guards. The second row for each shape leaves the shortlist out of Jethro, so that the
screen runs at every step; with real weights, the figure would lie between the two. Both run on one thread.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click

from benchmarks.engine_bergamot.race import bergamot, in_process, python_option, race
from benchmarks.engine_bergamot.random_model import write_random_model
from benchmarks.engine_rig import echo_table, load_mozilla, sentence_pairs
from jethro_engine.engine import Engine, start_engine
from jethro_engine.families.vocabulary import Vocabulary
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.query import Query
from tests.engine.mozilla import SHAPES

TOKENS = 26  # in each source, with its end token: the mean of newstest2013
ROUND_SIZE = 78  # two of the peer's batches
SINGLE_SHARE = 4  # one sentence in this many is also sent alone


def news_of_one_length(vocabulary: Vocabulary, count: int) -> list[str]:
    tokens = (vocabulary.encode(source)[: TOKENS - 1] for source, _ in sentence_pairs("newstest2013"))
    return [line for line in map(vocabulary.decode, tokens) if len(vocabulary.encode(line)) == TOKENS - 1][:count]


async def search_alone(engine: Engine, line: str) -> str:
    vocabulary = engine.model.vocabulary
    if await engine.search(Query(vocabulary.frame(vocabulary.encode(line)), engine.settings, length_limit=TOKENS)):
        raise click.ClickException("a search ended early, so the steps are not equal")
    return ""


def rows_for(shape: str, python: str, count: int, scratch: Path) -> Iterator[list[object]]:
    folder = write_random_model(scratch / "model", SHAPES[shape])
    bare = shutil.copytree(folder, scratch / "bare", ignore=shutil.ignore_patterns("lex.*"))
    with ExitStack() as stack:
        contenders = {"peer": stack.enter_context(bergamot(python, folder, {"max-length-factor": 1.0}))}
        for each in (folder, bare):
            model = load_mozilla("en-pt", each)
            engine = stack.enter_context(start_engine(model, SearchSettings(), threads=1))
            layer = "Shortlist" if model.network.has_shortlist else "Screen" if model.network.screens else "Whole"
            contenders[layer] = in_process(partial(search_alone, engine))
        lines = news_of_one_length(model.vocabulary, count)
        races = race(contenders, lines, ROUND_SIZE, ROUND_SIZE), race(contenders, lines[::SINGLE_SHARE], 1, 10)
    for layer in list(contenders)[1:]:
        row: list[object] = [shape, layer]
        for runs in races:
            theirs, ours = (1000 * runs[name].cpu_seconds / len(runs[name].lines) for name in ("peer", layer))
            row += f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.2f}x"
        yield row


@click.command(help=__doc__)
@python_option
@click.option("--shape", "shapes", type=click.Choice(list(SHAPES)), multiple=True, default=["base-memory", "base"])
@click.option("--sentences", "count", type=click.IntRange(1), default=5 * ROUND_SIZE, show_default=True)
def main(python: str, shapes: tuple[str, ...], count: int) -> None:
    rows: list[list[object]] = []
    for shape in shapes:
        with tempfile.TemporaryDirectory() as scratch:
            rows += rows_for(shape, python, count, Path(scratch))
    times = ["bergamot, CPU ms a sentence", "Jethro"]
    echo_table(["Random weights", "Jethro's output layer", *times, "In batches", *times, "One at a time"], rows)


if __name__ == "__main__":
    main()
