"""What the checks do to a real model's translations of news, and their share of the CPU time of engine and checks.

python -m benchmarks.amounts.models [--pair en-pt] [--data ntrex] [--every 1] [--show]
"""

import asyncio
import time

import click
from sacrebleu import corpus_bleu

from jethro.models.hub import default_model
from jethro.pair import Pair
from jethro.serving.logs import configure_logs
from jethro.v1.balancer_pb2 import Answer
from jethro_engine.engine import start_engine
from jethro_engine.errors import UntranslatableError
from jethro_engine.loading.model import ModelSettings, load_model
from jethro_engine.search.beam import SearchSettings
from jethro_parser.dialects.neural import NeuralDialect
from jethro_parser.sentence.checks import find_faults
from jethro_parser.sentence.checks.acronyms import find_swap
from jethro_parser.sentence.checks.copies import is_copy
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sentence.translator import Translator
from tests.support import mozilla
from tests.support.shared import shared


async def translate(line, translator, engine):
    """The engine's first answer, the final translation, and whether the whole sentence was asked for again."""

    async def answer(request):
        try:
            return Answer(text=(await engine.translate(request.text))[0].text)
        except UntranslatableError as error:
            return Answer(error=str(error))

    exchange, answers, asked = translator.translate(line, []), None, []
    try:
        while True:
            requests = exchange.send(answers)
            answers = [await answer(request) for request in requests]
            asked += zip(requests, answers, strict=True)
    except StopIteration as stop:
        final = stop.value
    is_plain = asked and asked[0][0].text == line and asked[0][1].text  # or else it had spans, or was refused
    return asked[0][1].text if is_plain else final.best.text, final, any(" " in each.text for each, _ in asked[1:])


def time_checks(sources, translations, pair):
    start = time.process_time()
    for both in zip(sources, translations, strict=True):
        is_copy(*both, pair), find_faults(*both, pair), find_swap(*both)
    return time.process_time() - start


@click.command(help=__doc__)
@click.option("--pair", default="en-pt")
@click.option("--data", default="ntrex")
@click.option("--every", type=click.IntRange(1), default=1, help="Take only every Nth line.")
@click.option("--show", is_flag=True, help="Print the lines that the checks changed.")
def main(pair, data, every, show):
    configure_logs("benchmark", "warning")
    languages = Pair.parse(pair)
    name = str(mozilla.mozilla_model(pair)) if pair in mozilla.PAIRS else default_model(languages)
    sources, references = (shared(f"data/wmt/{data}.{each}").read_text().split("\n")[:-1:every] for each in languages)
    translator = Translator(NeuralDialect(), Glossary(), languages, always_align=False)

    async def translate_all(engine):
        return await asyncio.gather(*(translate(line, translator, engine) for line in sources))

    with start_engine(load_model(languages, ModelSettings(model=name)), SearchSettings(), threads=1) as engine:
        start = time.process_time()
        firsts, finals, retried = zip(*asyncio.run(translate_all(engine)), strict=True)
        whole = time.process_time() - start
    texts = [final.best.text for final in finals]
    changed = [each for each in zip(sources, firsts, texts, strict=True) if each[1] != each[2]]
    kept = sum(bool(final.problem) and first != final.best.text for first, final in zip(firsts, finals, strict=True))
    gain = corpus_bleu(texts, [references]).score - corpus_bleu(list(firsts), [references]).score
    print("| Pair | Lines | Changed | Tried again | Gave way to the source | BLEU | CPU |\n" + "|---" * 7 + "|")
    share = time_checks(sources, firsts, languages) / whole
    print(f"| {pair} | {len(sources)} | {len(changed)} | {sum(retried)} | {kept} | {gain:+.2f} | {share:.1%} |")
    for lines in changed if show else ():
        print("", *lines, sep="\n")


if __name__ == "__main__":
    main()
