"""The built-in engine against CTranslate2 (int8, beam 4, batches of 32, one thread), English to German.

The sentences are sorted by length and cut into rounds of whole batches, so CTranslate2 gets the batches
that it would make from the whole set. The contenders take turns on each round, so a noisy machine slows all alike.
Needs the `dev` and `peers` extras, and the WMT data in the folder that JETHRO_SHARED names.
"""

import asyncio
import os
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import click
import ctranslate2
import numpy as np
import sentencepiece
from sacrebleu.metrics.bleu import BLEU
from tqdm import tqdm

from jethro.pair import Pair
from jethro.serving.logs import configure_logs
from jethro_engine.batch import Query
from jethro_engine.cache import default_cache_folder
from jethro_engine.checkpoint import VOCABULARY, find_checkpoint
from jethro_engine.engine import DEFAULT_BATCH_SIZE, start_engine
from jethro_engine.errors import UntranslatableError
from jethro_engine.model import BACKENDS, Model, choose_backend, default_model, load_model
from jethro_engine.search import SearchSettings
from jethro_engine.workers import Workers

SHARED = Path(os.environ.get("JETHRO_SHARED", Path(__file__).parents[2] / "shared"))
PAIR = Pair("en", "de")
PREFIX = "translate English to German: "
PEER_BATCH_SIZE = 32
ROUND_SIZE = 12 * PEER_BATCH_SIZE

Translate = Callable[[list[str]], list[str]]


@dataclass
class Contender:
    name: str
    translate: Translate
    cpu_seconds: float = 0
    wall_seconds: float = 0
    translations: list[str] = field(default_factory=list)

    def run(self, lines: list[str]) -> None:
        cpu, wall = time.process_time(), time.perf_counter()
        self.translations += self.translate(lines)
        self.cpu_seconds += time.process_time() - cpu
        self.wall_seconds += time.perf_counter() - wall


def peer(name: str, pieces: sentencepiece.SentencePieceProcessor) -> Translate:
    os.environ.setdefault("USE_HUB_KERNELS", "0")  # or some versions of transformers demand an optional package
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(name).convert(folder, force=True)
        translator = ctranslate2.Translator(folder, compute_type="int8", inter_threads=1, intra_threads=1)

    def translate(lines: list[str]) -> list[str]:
        sources = [[*pieces.id_to_piece(pieces.encode(PREFIX + line)), "</s>"] for line in lines]
        limit = min(256, 2 * max(map(len, sources)) + 10)
        results = translator.translate_batch(
            sources, beam_size=4, max_batch_size=PEER_BATCH_SIZE, length_penalty=1, max_decoding_length=limit
        )
        return [pieces.decode(pieces.piece_to_id(result.hypotheses[0])) for result in results]

    return translate


def search_alone(
    model: Model, workers: Workers, settings: SearchSettings, pieces: sentencepiece.SentencePieceProcessor
) -> Translate:
    """With the peer's handling of text, so that the engine's guards and spelling earn it no BLEU."""

    async def translate(line: str) -> str:
        found = await workers.search(Query(model.vocabulary.frame(pieces.encode(line)), settings))
        return str(pieces.decode(list(found[0].tokens))) if found else ""

    return all_at_once(translate)


def all_at_once(translate: Callable[[str], Awaitable[str]]) -> Translate:
    async def or_source(line: str) -> str:
        try:
            return await translate(line)
        except UntranslatableError:
            click.echo("a sentence was refused, and is scored as its source", err=True)
            return line

    async def gather(lines: list[str]) -> list[str]:
        return await asyncio.gather(*map(or_source, lines))

    return lambda lines: asyncio.run(gather(lines))


def bleu_samples(translations: list[str], references: list[str]) -> list[float]:
    """BLEU of the set, and then of 1,000 resamples, which are the same for every contender."""
    metric = BLEU(effective_order=True)
    scores = [metric.sentence_score(ours, [theirs]) for ours, theirs in zip(translations, references, strict=True)]
    counts = np.array([[*score.counts, *score.totals, score.sys_len, score.ref_len] for score in scores])
    samples = [np.arange(len(counts)), *np.random.default_rng(0).integers(len(counts), size=(1000, len(counts)))]
    totals = (counts[sample].sum(axis=0).tolist() for sample in samples)
    return [BLEU.compute_bleu(total[:4], total[4:8], *total[8:]).score for total in totals]


def table(contenders: list[Contender], references: list[str]) -> Iterator[str]:
    yield "| Engine | CPU ms a sentence | Wall ms | Speed, by CPU | BLEU | Difference (95% interval) |"
    yield "|---|---|---|---|---|---|"
    bleus = np.array([bleu_samples(contender.translations, references) for contender in contenders])
    for contender, bleu, difference in zip(contenders, bleus, bleus - bleus[0], strict=True):
        cpu_ms, wall_ms = (1000 * s / len(references) for s in (contender.cpu_seconds, contender.wall_seconds))
        speed = contenders[0].cpu_seconds / contender.cpu_seconds
        low, high = np.percentile(difference[1:], [2.5, 97.5])
        change = "" if contender is contenders[0] else f"{difference[0]:+.2f} ({low:+.2f} to {high:+.2f})"
        yield f"| {contender.name} | {cpu_ms:.1f} | {wall_ms:.1f} | {speed:.2f}x | {bleu[0]:.2f} | {change} |"


@click.command(help=__doc__)
@click.option("--data", default="newstest2014", show_default=True, help="Tune on newstest2013, never on this default.")
@click.option("--every", type=click.IntRange(1), default=1, help="Take only every Nth sentence.")
@click.option("--gap", default=SearchSettings.gap, show_default=True)
@click.option("--backend", "backends", type=click.Choice(BACKENDS), multiple=True, help="Add this backend.")
@click.option("--threads", "thread_counts", type=click.IntRange(2), multiple=True, help="Add this many threads.")
def main(data: str, every: int, gap: float, backends: tuple[str, ...], thread_counts: tuple[int, ...]) -> None:
    configure_logs("benchmark", "warning")
    name, settings = default_model(PAIR), SearchSettings(gap=gap)
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(find_checkpoint(name).fetch(VOCABULARY)))
    texts = (
        (SHARED / "data/wmt" / f"{data}.{language}").read_text("utf-8").rstrip("\n").split("\n") for language in PAIR
    )
    rows = sorted(list(zip(*texts, strict=True))[::every], key=lambda row: -len(pieces.encode(row[0])))
    sources, references = map(list, zip(*rows, strict=True))

    def load(backend: str) -> Model:
        return load_model(name, PAIR, choose_backend(backend), default_cache_folder())

    with ExitStack() as stack:

        def engine(backend: str, threads: int) -> Translate:
            started = stack.enter_context(start_engine(load(backend), settings, threads))

            async def translate(line: str) -> str:
                return (await started.translate(line))[0].text

            return all_at_once(translate)

        model = load("auto")
        workers = stack.enter_context(closing(Workers(model.network, 1, DEFAULT_BATCH_SIZE)))
        contenders = [
            Contender(f"CTranslate2 {ctranslate2.__version__}", peer(name, pieces)),
            Contender("Jethro", engine("auto", 1)),
            Contender("Jethro, search alone", search_alone(model, workers, settings, pieces)),
            *(Contender(f"Jethro, {threads} threads", engine("auto", threads)) for threads in thread_counts),
            *(Contender(f"Jethro, {backend}", engine(backend, 1)) for backend in backends),
        ]
        for contender in contenders:
            contender.translate(sources[-PEER_BATCH_SIZE:])  # to warm up
        for turn, first in enumerate(tqdm(range(0, len(sources), ROUND_SIZE), unit="round", disable=None)):
            for contender in reversed(contenders) if turn % 2 else contenders:
                contender.run(sources[first : first + ROUND_SIZE])
    click.echo(f"{data}, {len(sources)} sentences, backend {choose_backend().name}\n")
    click.echo("\n".join(table(contenders, references)))


if __name__ == "__main__":
    main()
