"""`jethro tune`."""

import importlib.util
import os
import sys
import time
from collections.abc import Collection, Sequence
from pathlib import Path

import click
import grpc
from tqdm import tqdm

from jethro.channel import CHANNEL_OPTIONS
from jethro.cli.options import option
from jethro.cli.run import interrupt_on_termination
from jethro.cli.tune_report import HEADER, Curves, draw, row
from jethro.errors import jethro_errors
from jethro.levels import DEFAULT_NODE_TYPE, Levels, parse_levels, write_levels
from jethro.local import LocalServices
from jethro.pair import Pair
from jethro.settings import DEFAULT_ENGINE, EngineSpec, cased_option, engines_option
from jethro.v1 import common_pb2, tuner_pb2, tuner_pb2_grpc

_MAX_TESTBED_CHARACTERS = 1_000_000
_FILE = click.Path(dir_okay=False, path_type=Path)


def _parse_size_class(text: str) -> tuple[str, int]:
    name, _, min_words = text.partition("=")
    if not (name and min_words.isdecimal() and len(min_words) < 9):
        raise ValueError(f"{text!r} is not NAME=WORDS, such as small=400")
    return name, int(min_words)


@click.command()
@engines_option
@cased_option
@click.option("-o", "--output", type=_FILE, required=True, help="The levels file to write.")
@option("--testbed", type=click.Path(exists=True, path_type=Path), help="A text, or a folder of .txt files, to time.")
@option("--budget", type=click.FloatRange(1, 1e6), default=600, metavar="SECONDS", help="The most time to take.")
@option(
    "--size-class",
    "size_classes",
    type=_parse_size_class,
    multiple=True,
    metavar="NAME=WORDS",
    help="A class, by its smallest job. Repeatable. Unset: xsmall=0, small=400, medium=1300, large=5000.",
)
@option("--unit-size", "unit_sizes", type=click.IntRange(1, 32), multiple=True, help="Also try this. Repeatable.")
@option("--max-slots", type=click.IntRange(1, 512), help="The most to try. Unset: 12 for Moses, otherwise 128.")
@option("--node-type", default=DEFAULT_NODE_TYPE, help="The name that the levels carry.")
@click.option("--plot", type=_FILE, help="Draw the curves in this .svg, .png or .pdf file.")
def tune(
    engines: Sequence[EngineSpec],
    cased: Collection[Pair],
    output: Path,
    testbed: Path | None,
    budget: float,
    size_classes: Sequence[tuple[str, int]],
    unit_sizes: Sequence[int],
    max_slots: int | None,
    node_type: str,
    plot: Path | None,
) -> None:
    """Measure engines, and write the levels file for `jethro serve --levels`.

    The engines should carry no other traffic.
    """
    deadline = time.monotonic() + budget
    _check_outputs(output, plot)
    engines = engines or [DEFAULT_ENGINE]
    pairs = list(dict.fromkeys(engine.pair for engine in engines))
    request = tuner_pb2.TuneRequest(
        testbed=_read_testbed(testbed) if testbed else "",
        size_classes=dict(size_classes),
        unit_sizes=unit_sizes,
        max_slots=max_slots or 0,
        node_type=node_type,
    )
    levels: list[Levels] = []
    curves: Curves = {}
    interrupt_on_termination()
    with (
        LocalServices(log_level="error") as services,
        grpc.insecure_channel(str(services.start_tuner(engines, cased)), CHANNEL_OPTIONS) as channel,
    ):
        for index, pair in enumerate(pairs):
            request.pair.CopyFrom(common_pb2.Pair(source=pair.source, target=pair.target))
            request.budget.FromMilliseconds(max(int(1000 * (deadline - time.monotonic()) / (len(pairs) - index)), 1))
            levels += _tune_pair(channel, request, pair, curves)
    write_levels(output, levels)
    if plot:
        draw(curves, plot)
    click.echo(f"Wrote {output}. Use it with: jethro serve --levels {output}", err=True)


def _tune_pair(channel: grpc.Channel, request: tuner_pb2.TuneRequest, pair: Pair, curves: Curves) -> list[Levels]:
    levels: list[Levels] = []
    bar = tqdm(desc=str(pair), total=1.0, bar_format="{l_bar}{bar}| {elapsed}", disable=None, leave=False)
    with bar, jethro_errors("the tuner"):
        for response in tuner_pb2_grpc.TunerServiceStub(channel).Tune(request):
            bar.update(response.progress - bar.n)
            if response.HasField("measurement"):
                measurement = response.measurement
                title = (
                    f"{pair}, slots of {measurement.engine}"
                    if measurement.engine
                    else f"{pair}, {measurement.size_class} jobs"
                )
                if title not in curves:
                    bar.write(f"\n{title}\n{HEADER}")
                curves.setdefault(title, []).append(measurement)
                bar.write(row(measurement))
            elif response.warning:
                bar.write(f"jethro: warning: {response.warning}", file=sys.stderr)
            else:
                levels += parse_levels(response.levels)
    return levels


def _check_outputs(output: Path, plot: Path | None) -> None:
    """Now, rather than after minutes of measuring."""
    for path in filter(None, (output, plot)):
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise click.UsageError(f"cannot write {path}: {path.parent} is not a folder that can be written to")
    if plot and plot.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise click.UsageError("--plot takes a file that ends in .svg, .png or .pdf")
    if plot and not importlib.util.find_spec("matplotlib"):
        raise click.UsageError("--plot needs matplotlib: pip install matplotlib")


def _read_testbed(path: Path) -> str:
    import charset_normalizer  # slow to load

    texts = []
    for file in sorted(path.glob("*.txt")) if path.is_dir() else [path]:
        if (decoded := charset_normalizer.from_path(file).best()) is None:
            raise click.UsageError(f"the testbed {file} is not text")
        texts.append(str(decoded))
    if not any(text.strip() for text in texts):
        raise click.UsageError(f"the testbed {path} holds no text")
    return "\n".join(texts)[:_MAX_TESTBED_CHARACTERS]
