"""Markdown tables on standard output, and figures for the docs."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.workload import SHAPES, Job

FIGURES = Path(__file__).parents[1] / "docs/figures"

# For each workload's name: its jobs, and each contender's seconds for them.
CaseA = Mapping[str, tuple[Sequence[Job], Mapping[str, Sequence[float]]]]


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def of_class(size_class: str, jobs: Sequence[Job], seconds: Sequence[float]) -> list[float]:
    return [each for job, each in zip(jobs, seconds, strict=True) if job.size_class == size_class]


def case_a_table(title: str, results: CaseA) -> None:
    """Each cell: the mean job time, its ratio to adaptive's, and the longest job time."""

    def cells(times: Mapping[str, Sequence[float]]) -> Iterable[str]:
        for name, seconds in times.items():
            ratio = statistics.fmean(seconds) / statistics.fmean(times["adaptive"])
            versus = "" if name == "adaptive" else f" (**{ratio:.2f}x**)"
            yield f"{statistics.fmean(seconds):.1f}{versus}, {max(seconds):.{0 if max(seconds) > 20 else 1}f}"

    contenders = next(iter(results.values()))[1]
    table(title, ["Workload", *contenders], ([name, *cells(times)] for name, (_, times) in results.items()))


def box_plots(name: str, title: str, results: CaseA) -> None:
    figure = Figure(figsize=(11, 3.2 * -(-len(results) // 3)), layout="constrained")
    panels = figure.subplots(-(-len(results) // 3), 3, sharey=True, squeeze=False).flat
    for axes, (workload, (jobs, times)) in zip(panels, results.items(), strict=True):
        for index, (contender, seconds) in enumerate(times.items()):
            axes.boxplot(
                [of_class(size_class, jobs, seconds) for size_class in SHAPES],
                positions=[place * (len(times) + 1) + index for place in range(len(SHAPES))],
                widths=0.8,
                whis=(0, 100),
                patch_artist=True,
                boxprops={"facecolor": f"C{index}"},
                medianprops={"color": "black"},
                label=contender,
            )
        axes.set_xticks([place * (len(times) + 1) + (len(times) - 1) / 2 for place in range(len(SHAPES))], SHAPES)
        axes.set(title=workload, yscale="log")
    figure.axes[0].legend(fontsize="small")
    figure.supylabel("Job time (s)")
    figure.suptitle(title)
    _save(figure, name)


def level_trace(name: str, title: str, traces: Mapping[str, Sequence[tuple[float, Mapping[str, int]]]]) -> None:
    figure = Figure(figsize=(11, 3), layout="constrained")
    for axes, (workload, trace) in zip(figure.subplots(1, len(traces), sharey=True), traces.items(), strict=True):
        for index, size_class in enumerate(SHAPES):
            levels = [each[size_class] + 0.08 * (index - 1.5) for _, each in trace]  # apart, where they are equal
            axes.step([time for time, _ in trace], levels, where="post", label=size_class)
        axes.set(title=workload, xlabel="Time (s)")
    figure.axes[0].legend(fontsize="small")
    figure.supylabel("Parallelism")
    figure.suptitle(title)
    _save(figure, name)


def _save(figure: Figure, name: str) -> None:
    FIGURES.mkdir(parents=True, exist_ok=True)
    figure.savefig(FIGURES / f"{name}.png", dpi=90)
