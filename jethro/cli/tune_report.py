"""Shows the tuner's measurements, as a table and as curves."""

from pathlib import Path

from jethro.v1 import tuner_pb2

Curves = dict[str, list[tuner_pb2.Measurement]]

HEADER = "  PARALLELISM  UNIT   WORDS/S  ROUNDS  VERDICT"


def row(measurement: tuner_pb2.Measurement) -> str:
    level = measurement.level
    verdict = ("kept" if measurement.kept else "too little gain") + (", within noise" if measurement.uncertain else "")
    figures = (
        f"{level.parallelism:>11}  {level.unit_size:>4}  {measurement.words_per_second:>8.0f}  {measurement.rounds:>6}"
    )
    return f"  {figures}  {verdict}"


def draw(curves: Curves, path: Path) -> None:
    from matplotlib.figure import Figure  # an optional dependency

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for title, measurements in curves.items():
        speeds = {each.level.parallelism: each.words_per_second for each in measurements}
        kept = [index for index, each in enumerate(measurements) if each.kept]
        style = "--" if measurements[0].engine else "-"
        axes.plot(list(speeds), list(speeds.values()), style, marker="o", markevery=kept, label=title)
    axes.set(xlabel="Parallelism (dots are the levels kept)", ylabel="Words per second", ylim=(0, None))
    axes.legend(fontsize="small")
    figure.savefig(path)
