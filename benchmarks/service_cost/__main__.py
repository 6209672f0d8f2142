"""Prints the CPU time of the service beside the last release's. Both run at once, and take turns at the same work."""

import asyncio
import json
import statistics
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import TypeVar

import click

import jethro
from benchmarks import report
from benchmarks.service_cost.checkout import Checkout, Service, cpu_seconds, released, wait_for_port
from benchmarks.service_cost.idle import ENGINES, idle
from benchmarks.service_cost.stand_ins import stand_ins
from benchmarks.service_cost.ways_in import send_each, ways_in
from tests.support.mozilla import mozilla_model
from tests.support.services import free_port
from tests.support.shared import ROOT, shared

Key = TypeVar("Key")
Costs = Mapping[str, float]  # CPU seconds, by service

TODAY = Checkout("today", ROOT)
EN_PT, ES_EN = {"source": "en", "target": "pt"}, {"source": "es", "target": "en"}
SMALL_JOBS, AT_ONCE = 400, 50
HTTP_JOBS = 100
BATCH_TEXTS, LONGEST_LABEL = 1000, 60
LONG_JOB_SENTENCES, SLOTS, SECONDS_PER_WORD = 4000, 2, 0.00015


def book(checkouts: Sequence[Checkout], rounds: int) -> None:
    """The engine alone is `jethro-engine decode`, given the book's sentences ready-made."""
    text, pipe = shared("data/books/en-alice.txt").read_text(), subprocess.PIPE
    with ExitStack() as stack:
        (engine, engine_pid), runs = stack.enter_context(_tiny_engine()), {}
        for each in checkouts:
            address, pids = stack.enter_context(each.serve(engine))
            client = stack.enter_context(jethro.Client(address))
            service = Service(address, {**pids, "engine": engine_pid})
            runs[each.name] = partial(_cost, service, partial(client.translate, text, **EN_PT))
        sentences = client.translate(text, **EN_PT, include_sentences=True).sentences
        lines = [" ".join(sentence.source.split()) for sentence in sentences]
        decoder = stack.enter_context(TODAY.run("jethro_engine", "decode", *_tiny_model(), stdin=pipe, stdout=pipe))
        costs = _in_turn(runs | {"alone": partial(_decode, decoder, lines)}, rounds)
    alone, rows = costs.pop("alone"), []
    for name, served in costs.items():
        cells = (_microseconds(served, len(lines), service) for service in ("parser", "balancer", "engine"))
        rows.append([name, *cells, _microseconds(alone, len(lines), "engine"), f"{_ratio(alone, served):.0%}"])
    header = ["Parser and balancer of", "Parser", "Balancer", "Engine", "Engine alone", "Speed against that"]
    report.table(f"A book's {len(lines)} sentences on the tiny model: CPU microseconds for each", header, rows)


def small_jobs(checkouts: Sequence[Checkout], rounds: int) -> None:
    async def send(address: str, languages: Mapping[str, str]) -> None:
        lines = iter(_news(languages["source"])[:SMALL_JOBS])

        async def caller() -> None:
            for line in lines:
                await client.translate(line, **languages)

        async with jethro.AsyncClient(address) as client:
            await asyncio.gather(*(caller() for _ in range(AT_ONCE)))

    def run(service: Service, languages: Mapping[str, str]) -> Costs:
        return _cost(service, lambda: asyncio.run(send(service.address, languages)))

    with ExitStack() as stack:
        urls, runs = stack.enter_context(stand_ins(2)), {}
        engines = [stack.enter_context(_tiny_engine())[0], *(f"--engine=es-en={url}" for url in urls)]
        for each in checkouts:
            service = stack.enter_context(each.serve(*engines))
            runs["Tiny model", each.name] = partial(run, service, EN_PT)
            runs["Stand-ins for Moses", each.name] = partial(run, service, ES_EN)
        costs = _in_turn(runs, rounds)
    _compare(f"One-sentence jobs, {AT_ONCE} at a time: CPU microseconds for each", costs, checkouts, SMALL_JOBS)


def sentences(checkouts: Sequence[Checkout], rounds: int) -> None:
    """Stand-ins slow down as they multiply, so that answers come at one rate."""
    text = "\n".join(islice(cycle(_news("es")), LONG_JOB_SENTENCES))
    few, many = (f"{count} stand-ins for Moses" for count in (2, ENGINES))
    with ExitStack() as stack:
        runs = {}
        for name, count in ((few, 2), (many, ENGINES)):
            urls = stack.enter_context(stand_ins(count, SECONDS_PER_WORD * count / 2))
            for each in checkouts:
                service = stack.enter_context(each.serve(f"--slots={SLOTS}", *(f"--engine=es-en={u}" for u in urls)))
                client = stack.enter_context(jethro.Client(service.address))
                work = partial(client.translate, text, **ES_EN, line_breaks="keep")
                runs[name, each.name] = partial(_cost, service, work)
        costs = _in_turn(runs, rounds)
    _compare("A long job: CPU microseconds for each sentence", costs, checkouts, LONG_JOB_SENTENCES)
    for each in checkouts:
        print(f"\n{each.name}: {_ratio(costs[many, each.name], costs[few, each.name]):.2f}x with {ENGINES} as with 2")


def batches(_checkouts: Sequence[Checkout], rounds: int) -> None:
    """Only today's code has batches. They are short, so they get five times the rounds."""
    texts = _labels()[:BATCH_TEXTS]
    assert len(texts) == BATCH_TEXTS
    with ExitStack() as stack:
        (engine, engine_pid), (url,) = stack.enter_context(_tiny_engine()), stack.enter_context(stand_ins(1))
        address, pids = stack.enter_context(TODAY.serve(engine, f"--engine=en-de={url}"))
        client, rows = stack.enter_context(jethro.Client(address)), []
        service = Service(address, {**pids, "engine": engine_pid})
        for name, target, source in ("Tiny model", "pt", "en"), ("Tiny model", "pt", "auto"), ("Stand-in", "de", "en"):
            options = {"source": source, "target": target}
            work = {
                "document": partial(client.translate, "\n".join(texts), **options, format="text", line_breaks="keep"),
                "batch": partial(client.translate_many, texts, **options),
            }
            costs = _in_turn({kind: partial(_cost, service, each) for kind, each in work.items()}, 5 * rounds)
            for parts in ["parser"], list(service.pids):
                document, batch = ([{part: each[part] for part in parts} for each in costs[kind]] for kind in work)
                cells = (_microseconds(each, len(texts), *parts) for each in (document, batch))
                rows.append([name, source, "All" if parts[1:] else "Parser", *cells, f"{_ratio(batch, document):.2f}x"])
    header = ["Engine", "Source", "Services", "One document", "A batch", "Ratio"]
    report.table(f"{len(texts):,} strings of real programs: CPU microseconds for each", header, rows)


def http(_checkouts: Sequence[Checkout], rounds: int) -> None:
    """Only today's code serves HTTP. Only the parser's cost depends on the way in."""
    lines, port = _news("es")[:HTTP_JOBS], free_port()
    with stand_ins(1) as (url,), TODAY.serve(f"--engine=es-en={url}", f"--http=:{port}") as service:
        ways, rows = ways_in(service.address, f"http://127.0.0.1:{port}"), []
        for source, at_once in ("es", 1), ("es", AT_ONCE), ("auto", 1):
            work = {name: partial(send_each, way, lines, source, at_once) for name, way in ways.items()}
            costs = _in_turn({name: partial(_cost, service, each) for name, each in work.items()}, 3 * rounds)
            base = costs.pop("gRPC")
            more = (
                [{"parser": ours["parser"] - theirs["parser"]} for ours, theirs in zip(own, base, strict=True)]
                for own in costs.values()
            )
            rows.append([source, at_once, *(_microseconds(each, len(lines), "parser") for each in (base, *more))])
    header = ["Source", "At a time", "gRPC", *(f"More for {name}" for name in costs)]
    report.table("One-sentence jobs on a stand-in: the parser's CPU microseconds for each", header, rows)


def start_up(checkouts: Sequence[Checkout], rounds: int) -> None:
    """It is short and noisy, so it gets three times the rounds. The one to warm up fills the cache."""

    def run(checkout: Checkout) -> Costs:
        return {
            "all": checkout.time_command("translate", "--from=en", "--to=de", stdin=b"The library opens on Monday.")
        }

    times = _in_turn({each.name: partial(run, each) for each in checkouts}, 3 * rounds)
    rows = (
        [name, f"{statistics.median(each['all'] for each in own):.2f}", f"{_ratio(times[checkouts[0].name], own):.2f}x"]
        for name, own in times.items()
    )
    report.table(
        "One line through `jethro translate` on t5-small: seconds to its exit", ["Code", "Time", "Faster"], rows
    )


@contextmanager
def _tiny_engine() -> Iterator[tuple[str, int]]:
    """Today's engine, since the release's cannot load the model. Yields a flag that names it, and its process's id."""
    port = free_port()
    with TODAY.run("jethro_engine", "serve", f"--listen=127.0.0.1:{port}", *_tiny_model()) as engine:
        wait_for_port(engine, port)
        yield f"--engine=en-pt=http://127.0.0.1:{port}/RPC2", engine.pid


def _tiny_model() -> list[str]:
    return ["--from=en", "--to=pt", f"--model={mozilla_model('en-pt')}"]


def _news(language: str) -> list[str]:
    return shared(f"data/wmt/ntrex.{language}").read_text().splitlines()


def _labels() -> list[str]:
    """The distinct one-line strings of three programs' interfaces."""

    def strings(tree: object) -> Iterator[str]:
        if isinstance(tree, dict):
            yield from (text for key, value in tree.items() if not key.startswith("@") for text in strings(value))
        elif isinstance(tree, str) and len(tree.splitlines()) == 1 and len(tree) <= LONGEST_LABEL:
            yield tree

    files = (shared(f"data/formats/{name}") for name in ("excalidraw.json", "headlamp-i18next.json", "gallery.arb"))
    return list(dict.fromkeys(text for file in files for text in strings(json.loads(file.read_text()))))


def _cost(service: Service, work: Callable[[], object]) -> Costs:
    before = service.cpu_seconds()
    work()
    return {name: seconds - before[name] for name, seconds in service.cpu_seconds().items()}


def _decode(engine: subprocess.Popen[bytes], lines: Sequence[str]) -> Costs:
    before = cpu_seconds(engine.pid)
    with ThreadPoolExecutor() as threads:
        reading = threads.submit(lambda: [engine.stdout.readline() for _ in lines])
        engine.stdin.write("".join(f"{line}\n" for line in lines).encode())
        engine.stdin.flush()
        assert all(reading.result())
    return {"engine": cpu_seconds(engine.pid) - before}


def _in_turn(runs: Mapping[Key, Callable[[], Costs]], rounds: int) -> dict[Key, list[Costs]]:
    """Each run's costs in each round, after one round to warm up. The order is reversed every time."""
    order, costs = list(runs), {key: [] for key in runs}
    for _ in range(rounds + 1):
        for key in order:
            costs[key].append(runs[key]())
        order.reverse()
    return {key: each[1:] for key, each in costs.items()}


def _compare(
    title: str, costs: Mapping[tuple[str, str], list[Costs]], checkouts: Sequence[Checkout], count: int
) -> None:
    rows = []
    for (engines, name), own in sorted(costs.items(), key=lambda item: item[0][0]):
        cells = (_microseconds(own, count, *names) for names in (["parser"], ["balancer"], ["parser", "balancer"]))
        rows.append([engines, name, *cells, f"{_ratio(costs[engines, checkouts[0].name], own):.2f}x"])
    report.table(title, ["Engines", "Code", "Parser", "Balancer", "Both", "Less than the release"], rows)


def _microseconds(rounds: Sequence[Costs], count: int, *services: str) -> str:
    return f"{1e6 * statistics.median(sum(costs[name] for name in services) for costs in rounds) / count:.0f}"


def _ratio(above: Sequence[Costs], below: Sequence[Costs]) -> float:
    """The median of the rounds' ratios."""
    return statistics.median(sum(a.values()) / sum(b.values()) for a, b in zip(above, below, strict=True))


PARTS = {
    "book": book,
    "small-jobs": small_jobs,
    "sentences": sentences,
    "batches": batches,
    "http": http,
    "start-up": start_up,
    "idle": idle,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--release", type=click.Path(exists=True, path_type=Path), help="Its checkout. Default: made from git.")
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
def main(parts: tuple[str, ...], release: Path | None, rounds: int) -> None:
    with released(release) as before:
        for part in parts or PARTS:
            PARTS[part]([before, TODAY], rounds)


if __name__ == "__main__":
    main()
