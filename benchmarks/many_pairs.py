"""What an engine of many pairs costs, against an engine of one: `python -m benchmarks.many_pairs`.

The catalogue is a local file that offers Mozilla's real en-pt weights under 92 names.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import jethro
from benchmarks.report import table
from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import ALL_PAIRS, EngineSpec
from jethro.settings.models import StoreSettings
from tests.support.catalog import publish, write_catalog
from tests.support.many_pairs import PAIRS
from tests.support.mozilla import mozilla_model

TEXT = (resources.files("jethro_tuner") / "testbeds/en.txt").read_text() * 4
TARGETS = "pt es it ca nl sv da pl cs fi hu id".split()
ROUNDS, IDLE_SECONDS, MODEL_MEMORY = 5, 20, "256MiB"


class Service:
    def __init__(self, client: jethro.Client, services: LocalServices) -> None:
        self._client = client
        self._engine, self._balancer, _ = (Path(f"/proc/{child.process.pid}") for child in services.children)

    def translate(self, target: str, text: str = TEXT) -> float:
        started = time.perf_counter()
        self._client.translate(text, source="en", target=target)
        return time.perf_counter() - started

    def cpu_seconds(self) -> float:
        """Of the engine and the balancer together."""
        fields = [(each / "stat").read_text().rpartition(")")[2].split() for each in (self._engine, self._balancer)]
        return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")

    def engine_megabytes(self) -> int:
        return int((self._engine / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 10**6


@contextmanager
def start(engine: EngineSpec, store: StoreSettings) -> Iterator[Service]:
    with LocalServices("error", store=store) as services:
        address = services.start([engine], BalancerSettings(cache_size=0))
        with jethro.Client(str(address)) as client:
            yield Service(client, services)


def make_store(folder: Path) -> StoreSettings:
    entry = publish(folder, "en-pt", mozilla_model("en-pt"))
    pairs = (pair for pair in PAIRS if ":" not in str(pair))
    entries = {str(pair): [entry | {"sourceLanguage": pair.source, "targetLanguage": pair.target}] for pair in pairs}
    return StoreSettings(folder / "cache", str(write_catalog(folder, entries)))


def compare(one: Service, many: Service) -> Iterator[tuple[str, object, object]]:
    services = one, many
    before = [each.cpu_seconds() for each in services]
    time.sleep(IDLE_SECONDS)
    idle = [100 * (each.cpu_seconds() - was) / IDLE_SECONDS for each, was in zip(services, before, strict=True)]
    yield "CPU of engine and balancer while idle, % of a core", *(f"{each:.2f}" for each in idle)
    for each in services:
        each.translate("pt")
    before = [each.cpu_seconds() for each in services]
    seconds = [[each.translate("pt") for each in services] for _ in range(ROUNDS)]
    used = [(each.cpu_seconds() - was) / ROUNDS for each, was in zip(services, before, strict=True)]
    yield f"Their CPU for {len(TEXT.split())} words, s", *(f"{each:.2f}" for each in used)
    yield "Time of that job, s", *(f"{statistics.median(each):.2f}" for each in zip(*seconds, strict=True))
    yield "Engine's memory with one model, MB", *(each.engine_megabytes() for each in services)


def load_more(many: Service) -> Iterator[tuple[str, object, object]]:
    with ThreadPoolExecutor(1) as thread:
        loads = thread.submit(lambda: [many.translate(target, "Good morning.") for target in TARGETS[1:]])
        beside = []
        while not loads.done():
            beside.append(many.translate("pt"))
    yield "Time of that job while other models are converted, s", "", f"{statistics.median(beside):.2f}"
    yield "First sentence of a pair, with its conversion, s", "", f"{statistics.median(loads.result()):.2f}"
    reloads = [many.translate(target, "Good morning.") for target in TARGETS[1:]]
    yield "First sentence of a pair that was dropped, s", "", f"{statistics.median(reloads):.2f}"
    yield f"Engine's memory after {len(TARGETS)} pairs, within {MODEL_MEMORY}, MB", "", many.engine_megabytes()
    with ThreadPoolExecutor(len(TARGETS)) as threads:
        yield "Time of that job in all those pairs at once, s", "", f"{max(threads.map(many.translate, TARGETS)):.1f}"
    yield "Engine's memory after that, MB", "", many.engine_megabytes()


def main() -> None:
    os.environ |= {"JETHRO_MODEL_MEMORY": MODEL_MEMORY, "JETHRO_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        store = make_store(Path(folder))
        with start(EngineSpec(Pair("en", "pt"), ""), store) as one, start(ALL_PAIRS, store) as many:
            rows = [*compare(one, many), *load_more(many)]
    table("One decoding thread", ["", "`--engine en-pt`", "`--engine all`"], rows)


if __name__ == "__main__":
    main()
