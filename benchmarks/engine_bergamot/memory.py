"""An engine's resident memory with one of Mozilla's tiny models, and with two, after it has been kept full of news.

The engine has one thread and serves all pairs. It runs twice: first it downloads the models from a catalogue on
loopback and converts them, and then it starts from its cache. The mapped weights count. Needs Linux.
"""

import os
import re
import subprocess
import sys
import tempfile
import xmlrpc.client
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.engine_rig import SHARED, echo_table
from jethro.pair import Pair
from jethro.serving.lifecycle import SUPERVISED_VARIABLE
from tests.support.catalog import serving_catalog
from tests.support.mozilla import PAIRS, mozilla_model

CALL_SIZE = 50


def megabytes_after_each_pair(python: str, flags: list[str], count: int) -> Iterator[int]:
    command = [python, "-P", "-m", "jethro_engine", "serve", "--all-pairs", "--threads=1", "--log-level=warning"]
    variables, pipe = os.environ | {SUPERVISED_VARIABLE: "1"}, subprocess.PIPE  # it ends when its input closes
    with subprocess.Popen([*command, *flags], env=variables, stdin=pipe, stdout=pipe, text=True) as engine:
        server = xmlrpc.client.ServerProxy(f"http://{engine.stdout.readline().strip()}/RPC2")
        for pair in PAIRS:
            news = (SHARED / f"data/wmt/ntrex.{Pair.parse(pair).source}").read_text("utf-8").splitlines()[:count]
            members = {"pair": pair, "report-untranslated": "true"}
            calls = [{"methodName": "translate", "params": [{"text": text, **members}]} for text in news]
            for first in range(0, len(calls), CALL_SIZE):
                replies = server.system.multicall(calls[first : first + CALL_SIZE])
                if not isinstance(replies, list) or not all(isinstance(reply, list) for reply in replies):
                    raise click.ClickException("the engine refused a sentence")
            [kibibytes] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{engine.pid}/status").read_text())
            yield int(kibibytes) * 1024 // 10**6


@click.command(help=__doc__)
@click.option("--sentences", "count", type=click.IntRange(1), default=2000, show_default=True, help="For each pair.")
@click.option("--python", default=sys.executable, help="A Python that has Jethro installed. Default: this one.")
def main(count: int, python: str) -> None:
    rows = []
    with serving_catalog({pair: mozilla_model(pair) for pair in PAIRS}) as url, tempfile.TemporaryDirectory() as cache:
        flags = ["--listen=127.0.0.1:0", f"--catalog={url}", f"--cache-dir={cache}"]
        for start in ("After converting", "From the cache"):
            one, two = megabytes_after_each_pair(python, flags, count)
            rows.append([start, one, two - one])
    echo_table(["Start", "Resident MB with one model", "MB more with a second"], rows)


if __name__ == "__main__":
    main()
