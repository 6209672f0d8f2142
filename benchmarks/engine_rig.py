"""What the engine's benchmarks share: the WMT data in the folder that JETHRO_SHARED names, the model, and BLEU."""

import asyncio
import gc
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU

from jethro.models.hub import default_model
from jethro.pair import Pair
from jethro.serving.lifecycle import GC_THRESHOLD
from jethro.serving.logs import configure_logs
from jethro_engine.engine import Engine
from jethro_engine.errors import UntranslatableError
from jethro_engine.loading.model import Model, ModelSettings, load_model
from jethro_engine.translation import Options
from tests.support.mozilla import mozilla_model

SHARED = Path(os.environ.get("JETHRO_SHARED", Path(__file__).parents[2] / "shared"))
PAIR = Pair("en", "de")
MODEL = default_model(PAIR)


def sentence_pairs(data: str, every: int = 1) -> list[tuple[str, str]]:
    sides = ((SHARED / "data/wmt" / f"{data}.{side}").read_text("utf-8").rstrip("\n").split("\n") for side in PAIR)
    return list(zip(*sides, strict=True))[::every]


def load(name: str = MODEL, **settings: Any) -> Model:
    configure_logs("benchmark", "warning")
    return load_model(PAIR, ModelSettings(model=name, **settings))


def load_mozilla(pair: str, folder: Path | None = None) -> Model:
    """The tests' tiny model for `en-pt` or `pt-en`, or the one in `folder`.

    It is converted afresh, since a cache keeps whatever screen an earlier release fitted.
    """
    configure_logs("benchmark", "warning")
    with tempfile.TemporaryDirectory() as cache:  # the mapped file outlives its name
        return load_model(Pair.parse(pair), ModelSettings(Path(cache), model=str(folder or mozilla_model(pair))))


def collect_garbage_as_a_service_does() -> None:
    """Otherwise the engine would pay for walking through all that a benchmark has imported and loaded."""
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)


def bleu_samples(translations: Sequence[str], references: Sequence[str]) -> NDArray[np.float64]:
    """BLEU of the set, and then of 1,000 resamples, which are the same for every set of that size."""
    metric = BLEU(effective_order=True)
    scores = [metric.sentence_score(ours, [theirs]) for ours, theirs in zip(translations, references, strict=True)]
    counts = np.array([[*score.counts, *score.totals, score.sys_len, score.ref_len] for score in scores])
    totals = (counts[sample].sum(axis=0).tolist() for sample in resamples(len(counts)))
    return np.array([BLEU.compute_bleu(total[:4], total[4:8], *total[8:]).score for total in totals])


def resamples(size: int) -> NDArray[np.int64]:
    return np.vstack([np.arange(size), np.random.default_rng(0).integers(size, size=(1000, size))])


def interval(samples: NDArray[np.float64], form: str = "+.2f") -> str:
    """The first of the samples, and the middle 95% of the rest."""
    low, high = np.percentile(samples[1:], [2.5, 97.5])
    return f"{samples[0]:{form}} ({low:{form}} to {high:{form}})"


def echo_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (head, *rows)]
    click.echo("\n".join([lines[0], "|---" * len(head) + "|", *lines[1:], ""]))


async def best_or_source(engine: Engine, line: str, options: Options | None = None) -> str:
    try:
        return (await engine.translate(line, options or Options()))[0].text
    except UntranslatableError:
        click.echo("a sentence was refused, and is scored as its source", err=True)
        return line


def translate_all(engine: Engine, lines: Sequence[str], options: Options | None = None) -> list[str]:
    async def gather() -> list[str]:
        return await asyncio.gather(*(best_or_source(engine, line, options) for line in lines))

    return asyncio.run(gather())
