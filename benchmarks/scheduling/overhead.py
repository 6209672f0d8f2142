"""What the parser and the balancer cost in CPU for each sentence, beside what Moses's fastest search costs."""

import asyncio
from itertools import cycle, islice

import jethro
from benchmarks import report, rig
from benchmarks.scheduling import on_moses
from benchmarks.service_cost.stand_ins import stand_ins
from tests.support import real_moses

STUDY_CPU_SECONDS = 0.023  # cube pruning with a pop limit of 100, on the same verses
JOB_SENTENCES, MIN_SENTENCES, SLOTS = 25, 10_000, 6
SHAPES = [(10, 2), (100, 2), (1000, 2), (100, 20), (100, 200)]  # jobs at once, and engines


def overhead() -> None:
    peer = on_moses.fastest_search_cpu_seconds() if real_moses.BINARY else STUDY_CPU_SECONDS
    rows = []
    for jobs, engines in SHAPES:
        balancer, parser = _measure(jobs, engines)
        shares = (f"{(balancer + parser) / cost:.1%}" for cost in (peer, STUDY_CPU_SECONDS))
        rows.append([jobs, engines, *(f"{1e6 * each:.0f}" for each in (parser, balancer, parser + balancer)), *shares])
    moses = f"Of Moses {'in this run' if real_moses.BINARY else '(not run)'}, {1000 * peer:.1f} ms"
    header = ["Jobs", "Engines", "Parser", "Balancer", "Both", moses, "Of 23 ms"]
    report.table("CPU microseconds for each verse, in front of timed stand-ins", header, rows)


def _measure(jobs: int, engines: int) -> list[float]:
    """Stand-ins slow down as they multiply, so that answers come at one rate: that of 12 slots of fast Moses."""
    verses, rounds = cycle(on_moses.verses()), max(MIN_SENTENCES // (jobs * JOB_SENTENCES), 1)
    seconds_per_word = STUDY_CPU_SECONDS / 26.6 * engines / 2

    async def run(client: jethro.AsyncClient) -> None:
        async def caller() -> None:
            for _ in range(rounds):
                await rig.timed(rig.through(client), list(islice(verses, JOB_SENTENCES)))

        await asyncio.gather(*(caller() for _ in range(jobs)))

    with stand_ins(engines, seconds_per_word) as urls, rig.service(urls, slots=SLOTS) as server:
        before = [rig.cpu_seconds([pid]) for pid in server.pids]
        rig.run_against(server, run)
        after = [rig.cpu_seconds([pid]) for pid in server.pids]
    return [(end - start) / (jobs * rounds * JOB_SENTENCES) for start, end in zip(before, after, strict=True)]
