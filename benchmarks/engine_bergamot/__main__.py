"""Mozilla's tiny Portuguese models on NTREX: Jethro, with its guards and default search, against `bergamot` 0.4.5.

In batches, the lines are sorted by length and cut into rounds, so the peer gets the batches that it would make from
the whole set. It runs twice: taking each line as one sentence, and splitting lines by its own rules. Jethro is
compared with its higher speed and its higher BLEU. All run on one thread.
"""

from contextlib import ExitStack
from functools import partial

import click
from sacrebleu.metrics.chrf import CHRF

from benchmarks.engine_bergamot.race import Run, bergamot, in_process, python_option, race
from benchmarks.engine_rig import SHARED, best_or_source, bleu_samples, echo_table, interval, load_mozilla
from jethro.pair import Pair
from jethro_engine.engine import start_engine
from jethro_engine.search.beam import SearchSettings
from tests.support.mozilla import PAIRS, mozilla_model

ROUND_SIZE = 250
SINGLE_ROUND_SIZE = 25


def report(title: str, runs: dict[str, Run], sources: list[str], references: list[str]) -> None:
    words = sum(len(line.split()) for line in sources)
    bleus = {name: bleu_samples(run.lines, references) for name, run in runs.items()}
    rows = (
        [name, f"{bleus[name][0]:.2f}", f"{CHRF().corpus_score(lines, [references]).score:.2f}", f"{words / s:.0f}"]
        for name, (lines, s) in runs.items()
    )
    echo_table([f"{title}, {len(sources)} lines", "BLEU", "chrF", "Source words a CPU second"], rows)
    seconds, bleu = runs.pop("Jethro").cpu_seconds, bleus.pop("Jethro")
    speed = min(run.cpu_seconds for run in runs.values()) / seconds
    click.echo(f"Jethro's speed: {speed:.2f}x. BLEU: {interval(bleu - max(bleus.values(), key=lambda b: b[0]))}\n")


@click.command(help=__doc__)
@python_option
@click.option("--pair", "pairs", type=click.Choice(PAIRS), multiple=True, default=PAIRS, show_default=True)
@click.option("--every", type=click.IntRange(1), default=1, show_default=True, help="Take only every Nth line.")
@click.option("--singly", type=click.IntRange(1), default=3, show_default=True, help="Send every Nth of those alone.")
def main(python: str, pairs: tuple[str, ...], every: int, singly: int) -> None:
    for pair in pairs:
        sides = ((SHARED / f"data/wmt/ntrex.{side}").read_text("utf-8").rstrip("\n") for side in Pair.parse(pair))
        model, folder = load_mozilla(pair), mozilla_model(pair)
        rows = list(zip(*(side.split("\n") for side in sides), strict=True))[::every]
        rows.sort(key=lambda row: len(model.vocabulary.encode(row[0])))
        sources, references = map(list, zip(*rows, strict=True))
        with ExitStack() as stack:
            engine = stack.enter_context(start_engine(model, SearchSettings(), threads=1))
            contenders = {
                "bergamot, splitting": stack.enter_context(bergamot(python, folder, {"ssplit-mode": "paragraph"})),
                "bergamot, whole lines": stack.enter_context(bergamot(python, folder)),
                "Jethro": in_process(partial(best_or_source, engine)),
            }
            report(f"{pair}, in batches", race(contenders, sources, ROUND_SIZE, ROUND_SIZE), sources, references)
            del contenders["bergamot, splitting"]
            runs = race(contenders, sources[::singly], 1, SINGLE_ROUND_SIZE)
            report(f"{pair}, one at a time", runs, sources[::singly], references[::singly])


if __name__ == "__main__":
    main()
