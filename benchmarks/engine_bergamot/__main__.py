"""Mozilla's tiny Portuguese models on NTREX: Jethro, with its guards and default search, against `bergamot` 0.4.5.

The peer runs twice: taking each line as one sentence, and splitting lines by its own rules. Jethro is compared with
whichever scores higher. All run on one thread.
"""

import json
import subprocess
import time
from pathlib import Path

import click
from sacrebleu.metrics.chrf import CHRF

from benchmarks.engine_rig import SHARED, bleu_samples, echo_table, interval, translate_all
from jethro.pair import Pair
from jethro.serving.logs import configure_logs
from jethro_engine.engine import start_engine
from jethro_engine.loading.model import ModelSettings, load_model
from jethro_engine.search.beam import SearchSettings
from tests.support.mozilla import PAIRS, mozilla_model

Run = tuple[list[str], float]  # translations, and CPU seconds


def run_peer(python: str, folder: Path, lines: list[str], sentence_mode: str) -> Run:
    command = [python, "-I", str(Path(__file__).with_name("peer.py")), str(folder), sentence_mode]
    result = json.loads(subprocess.check_output(command, input=json.dumps(lines), text=True))
    return result["lines"], result["seconds"]


def run_jethro(pair: Pair, folder: Path, lines: list[str]) -> Run:
    with start_engine(load_model(pair, ModelSettings(model=str(folder))), SearchSettings(), threads=1) as engine:
        start = time.process_time()
        return translate_all(engine, lines), time.process_time() - start


@click.command(help=__doc__)
@click.option("--python", required=True, help="A Python 3.10 that has bergamot 0.4.5.")
@click.option("--every", type=click.IntRange(1), default=1, show_default=True, help="Take only every Nth line.")
def main(python: str, every: int) -> None:
    configure_logs("benchmark", "warning")
    for pair in map(Pair.parse, PAIRS):
        sources, references = (
            (SHARED / f"data/wmt/ntrex.{side}").read_text("utf-8").rstrip("\n").split("\n")[::every] for side in pair
        )
        folder, words = mozilla_model(str(pair)), sum(len(line.split()) for line in sources)
        runs = {
            "bergamot, whole lines": run_peer(python, folder, sources, "sentence"),
            "bergamot, splitting": run_peer(python, folder, sources, "paragraph"),
            "Jethro": run_jethro(pair, folder, sources),
        }
        bleus = {name: bleu_samples(lines, references) for name, (lines, _) in runs.items()}
        rows = (
            [name, f"{bleus[name][0]:.2f}", f"{CHRF().corpus_score(lines, [references]).score:.2f}", f"{words / s:.0f}"]
            for name, (lines, s) in runs.items()
        )
        echo_table([f"{pair}, {len(sources)} lines", "BLEU", "chrF", "Source words a CPU second"], rows)
        ours = bleus.pop("Jethro")
        click.echo(
            f"Jethro less the better run of bergamot: {interval(ours - max(bleus.values(), key=lambda b: b[0]))}\n"
        )


if __name__ == "__main__":
    main()
