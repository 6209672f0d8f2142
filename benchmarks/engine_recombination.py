"""The analysis of Zhang et al. (2018), on a Transformer: what does merging buy at each beam size?

The search is the paper's: no gap pruner, no screening and no guards. The searches take turns on each round of
sentences, on one thread, so a noisy machine slows all alike.
"""

import math
import random
import time
from dataclasses import dataclass, field
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from sacrebleu.metrics.bleu import BLEU
from tqdm import tqdm

from benchmarks.engine_rig import bleu_samples, echo_table, interval, load, resamples, sentence_pairs
from jethro_engine.loading.calibration import force
from jethro_engine.loading.model import Model
from jethro_engine.search.beam import Beam, SearchSettings, Tokens
from jethro_engine.search.lattice import Lattice
from jethro_engine.search.python_batch import PythonBatch
from jethro_engine.search.query import Query

BEAM_SIZES = (1, 2, 4, 6, 10, 12, 16, 30)
ANALYSED = 10  # the beam size of the paper's analysis
ROUND_SIZE = 16
ORACLE_PATHS = 1000
COMPARED_MERGES = 300


@dataclass
class Run:
    settings: SearchSettings
    beams: list[Beam] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)  # of each round
    steps: int = 0
    rows: int = 0

    def search(self, model: Model, sources: list[list[int]]) -> None:
        start, batch = time.process_time(), PythonBatch[int](model.network)
        beams = [batch.add(key, Query(source, self.settings)).beam for key, source in enumerate(sources)]
        while live := [len(beam.live) for beam in beams if beam.live]:
            self.steps += len(live)
            self.rows += sum(live)
            batch.step()
        self.beams += beams
        self.seconds.append(time.process_time() - start)

    def best(self) -> list[Tokens]:
        return [beam.finished[0].tokens if beam.finished else () for beam in self.beams]

    def scores(self) -> np.ndarray:
        """Log-probability a token. A search that ended nothing has none."""
        bests = (beam.finished[0] if beam.finished else None for beam in self.beams)
        return np.array([best.score / len(best.tokens) if best else np.nan for best in bests])

    def speeds(self, base: "Run") -> np.ndarray:
        """As a multiple of the base's, over all rounds and then over resamples of them."""
        picks = resamples(len(self.seconds))
        return np.array(base.seconds)[picks].sum(axis=1) / np.array(self.seconds)[picks].sum(axis=1)


Runs = dict[tuple[int, bool], Run]  # by beam size, and whether it merges


def report_beams(runs: Runs, bleus: dict[tuple[int, bool], np.ndarray]) -> None:
    def row(size: int) -> list[object]:
        plain, merged = runs[size, False], runs[size, True]
        return [
            size,
            f"{bleus[size, False][0]:.2f} / {bleus[size, True][0]:.2f}",
            interval(bleus[size, True] - bleus[size, False]),
            interval(merged.speeds(plain), ".2f"),
            f"{plain.rows / plain.steps:.2f} / {merged.rows / merged.steps:.2f}",
            f"{sum(len(beam.merges) for beam in merged.beams) / merged.steps:.2f}",
        ]

    head = ["Beam", "BLEU, plain / merged", "Difference", "Speed, merged over plain", "Rows a step", "Merges a step"]
    echo_table(head, map(row, BEAM_SIZES))
    small, large = runs[6, True], runs[12, False]
    differences = small.scores() - large.scores()
    click.echo(
        f"Merged beam 6 against plain beam 12: BLEU {interval(bleus[6, True] - bleus[12, False])}, "
        f"speed {interval(small.speeds(large), '.2f')}, "
        f"log-probability a token {interval(np.nanmean(differences[resamples(len(differences))], axis=1), '+.4f')}\n"
    )


def report_scores(runs: Runs) -> None:
    def against_base(run: Run) -> str:
        differences = np.nan_to_num(run.scores(), nan=-99) - np.nan_to_num(runs[ANALYSED, False].scores(), nan=-99)
        return f"{np.mean(differences > 0):.1%} / {np.mean(differences < 0):.1%}"

    click.echo(f"Sentences whose model score is higher / lower than with a plain beam of {ANALYSED}:\n")
    rows = ([size, against_base(runs[size, True]), against_base(runs[size, False])] for size in BEAM_SIZES)
    echo_table(["Beam", "Merged", "Plain"], rows)


def report_lattices(model: Model, runs: Runs, references: list[str]) -> None:
    metric, merged = BLEU(effective_order=True), runs[ANALYSED, True]

    def oracle(choices: list[list[Tokens]]) -> np.ndarray:
        texts = [
            max(
                map(model.vocabulary.decode, each),
                key=lambda t: metric.sentence_score(t, [reference]).score,
                default="",
            )
            for each, reference in zip(choices, references, strict=True)
        ]
        return bleu_samples(texts, references)

    lattices = [Lattice(beam.finished, beam.merges) for beam in merged.beams]
    sizes = np.array([float(lattice.count_paths()) for lattice in lattices])
    click.echo(
        f"Paths in a lattice at beam {ANALYSED}: median {np.median(sizes):.0f}, mean {sizes.mean():.0f}; "
        f"{np.mean(sizes > ORACLE_PATHS):.0%} have over {ORACLE_PATHS}, and the oracle sees only their best\n"
    )
    paths = [[path.tokens for path in each.best_paths(ORACLE_PATHS, merged.settings.rank)] for each in lattices]
    oracles = {
        f"Plain beam {size}, its list": oracle([[h.tokens for h in beam.finished] for beam in runs[size, False].beams])
        for size in (ANALYSED, BEAM_SIZES[-1])
    }
    oracles[f"Merged beam {ANALYSED}, its lattice's {ANALYSED} best"] = oracle([each[:ANALYSED] for each in paths])
    oracles[f"Merged beam {ANALYSED}, its lattice"] = oracle(paths)
    base = next(iter(oracles.values()))
    echo_table(
        ["Choice from", "Oracle BLEU", "Difference"],
        ([k, f"{v[0]:.2f}", interval(v - base)] for k, v in oracles.items()),
    )


def report_similarity(model: Model, run: Run, sources: list[list[int]]) -> None:
    """The control is a survivor against the best translation's prefix of that length, where their suffixes differ."""
    merges, controls = [], []
    for source, beam in zip(sources, run.beams, strict=True):
        for merged, survivor in beam.merges:
            if beam.finished and merged.tokens[-1] != model.network.shape.end_token:
                merges.append((source, merged.tokens, survivor.tokens))
                rival = beam.finished[0].tokens[:-1][: len(survivor.tokens)]
                if rival[-run.settings.suffix_length :] != survivor.tokens[-run.settings.suffix_length :]:
                    controls.append((source, rival, survivor.tokens))

    def row(name: str, pairs: list[tuple[list[int], Tokens, Tokens]]) -> list[object]:
        cosines, agreements = [], []
        for source, *prefixes in random.Random(0).sample(pairs, min(len(pairs), COMPARED_MERGES)):
            a, b = (force(model.network, source, prefix, count=1) for prefix in prefixes)
            cosines.append(a.states[-1] @ b.states[-1] / np.linalg.norm(a.states[-1]) / np.linalg.norm(b.states[-1]))
            agreements.append(a.best.tokens[-1, 0] == b.best.tokens[-1, 0])
        return [name, len(cosines), f"{np.mean(cosines):.3f}", f"{np.mean(agreements):.0%}"]

    head = ["States", "Pairs", "Cosine similarity", "Same next token"]
    echo_table(head, [row("Merged", merges), row("Not mergeable", controls)])


def plot(runs: Runs, bleus: dict[tuple[int, bool], np.ndarray], path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    quality, speed = figure.subplots(1, 2)
    for merges, label, shift in ((False, "plain", 0.97), (True, "merged", 1.03)):
        gains = np.array([bleus[size, merges] - bleus[1, False] for size in BEAM_SIZES])
        speeds = np.array([runs[size, merges].speeds(runs[1, False]) for size in BEAM_SIZES])
        for axes, samples in ((quality, gains), (speed, speeds)):
            errors = np.abs(np.percentile(samples[:, 1:], [2.5, 97.5], axis=1) - samples[:, 0])
            axes.errorbar(np.array(BEAM_SIZES) * shift, samples[:, 0], errors, label=label, marker="o", ms=4, capsize=2)
    for axes, title in ((quality, "BLEU over greedy search"), (speed, "Speed, as a share of greedy search's")):
        axes.set(xscale="log", xlabel="Beam size", title=title)
        axes.set_xticks(BEAM_SIZES, map(str, BEAM_SIZES))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    speed.legend(title="95% intervals")
    figure.savefig(path, dpi=110)


@click.command(help=__doc__)
@click.option("--data", default="newstest2014", show_default=True)
@click.option("--every", type=click.IntRange(1), default=10, show_default=True, help="Take only every Nth sentence.")
@click.option("--plot", "figure", type=click.Path(path_type=Path), default="docs/figures/recombination.png")
def main(data: str, every: int, figure: Path) -> None:
    model, pairs = load(screening=False), sentence_pairs(data, every)
    sources = [model.vocabulary.frame(model.vocabulary.encode(source)) for source, _ in pairs]
    references = [reference for _, reference in pairs]
    runs = {
        (size, merges): Run(SearchSettings(beam_size=size, gap=math.inf, suffix_length=4 if merges else 0))
        for size in BEAM_SIZES
        for merges in (False, True)
    }
    for turn, first in enumerate(tqdm(range(0, len(sources), ROUND_SIZE), unit="round", disable=None)):
        for run in reversed(runs.values()) if turn % 2 else runs.values():
            run.search(model, sources[first : first + ROUND_SIZE])
    bleus = {key: bleu_samples(list(map(model.vocabulary.decode, run.best())), references) for key, run in runs.items()}
    click.echo(f"{model.name}, {data}, {len(sources)} sentences\n")
    plot(runs, bleus, figure)
    report_beams(runs, bleus)
    report_scores(runs)
    report_lattices(model, runs, references)
    report_similarity(model, runs[ANALYSED, True], sources)


if __name__ == "__main__":
    main()
