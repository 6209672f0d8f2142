"""The paper's experiments through the real services, on two timed stand-ins with six slots each."""

import asyncio
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import jethro
from benchmarks import report, rig, workload
from benchmarks.workload import SECONDS_PER_WORD, SHAPES, SLOTS, STRESS_GAP_SECONDS, Job
from jethro.levels import read_levels
from tests.support.services import JETHRO

CASE_A_SCALE, CASE_B_SCALE = 50, 20  # how much faster than the paper's the stand-ins and the arrivals are
ENGINES = 2
Trace = list[tuple[float, dict[str, int]]]


def tune(urls: Sequence[str], path: Path) -> None:
    """So that `levels` runs on what the tuner finds, as in the paper."""
    started = time.monotonic()
    command = [*JETHRO, "tune", *(f"--engine=es-en={url}" for url in urls), f"--output={path}"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (levels,) = read_levels(path)
    title = f"Tuned in {time.monotonic() - started:.0f} s; slots {[engine.slots for engine in levels.engines]}"
    rows = ([each.name, [level.parallelism for level in each.levels]] for each in levels.size_classes)
    report.table(title, ["Size class", "Levels"], rows)


def case_a() -> None:
    with (
        rig.stand_ins(ENGINES, SLOTS // ENGINES, SECONDS_PER_WORD / CASE_A_SCALE) as urls,
        tempfile.TemporaryDirectory() as folder,
    ):
        tune(urls, levels := Path(folder, "levels.yaml"))
        results, traces = {}, {}
        for name, jobs in workload.case_a_workloads(seed=1).items():
            times = {}
            for policy in ("adaptive", "levels", "fixed:4", "serial"):
                times[policy], trace = _replay(urls, jobs, policy, levels)
                if policy == "levels" and name.endswith("periodic"):
                    traces[name] = trace
            with rig.haproxy(urls, SLOTS // ENGINES) as url:
                times["HAProxy"] = asyncio.run(rig.replay(rig.fanning_out(url, SLOTS), jobs, CASE_A_SCALE))
            results[name] = jobs, times
        report.case_a_table("Case A on stand-ins, in the paper's seconds", results)
        report.box_plots("case-a", "Case A through the real services, on timed stand-ins with 12 slots", results)
        report.level_trace("levels", "The levels policy in Case A, on timed stand-ins", traces)
        _very_small_jobs(urls, results)


def _replay(urls: Sequence[str], jobs: Sequence[Job], policy: str, levels: Path) -> tuple[list[float], Trace]:
    async def run(client: jethro.AsyncClient) -> tuple[list[float], Trace]:
        replaying, started, trace = (
            asyncio.create_task(rig.replay(rig.through(client), jobs, CASE_A_SCALE)),
            time.monotonic(),
            [],
        )
        while not replaying.done():  # for every policy, so that all pay for it
            current = (await client.status()).pairs[0].levels
            trace.append(
                (
                    (time.monotonic() - started) * CASE_A_SCALE,
                    {each.size_class: each.level.parallelism for each in current},
                )
            )
            await asyncio.wait([replaying], timeout=10 / CASE_A_SCALE)
        return replaying.result(), trace

    with rig.service(
        urls, policy=policy, slots=SLOTS // ENGINES, levels=levels, level_period=10 / CASE_A_SCALE
    ) as server:
        return rig.run_against(server, run)


def _very_small_jobs(urls: Sequence[str], results: report.CaseA) -> None:
    rows = []
    with rig.service(urls, slots=SLOTS // ENGINES) as server:
        for name in [name for name in results if name.startswith("high")]:
            jobs, times = results[name]
            alone = rig.time_alone(server, [job.sentences for job in jobs if job.size_class == "xsmall"])
            idle = CASE_A_SCALE * statistics.median(alone)
            medians = (statistics.median(report.of_class("xsmall", jobs, seconds)) for seconds in times.values())
            rows.append([name, *(f"{median / idle:.2f}x" for median in medians)])
    report.table("Median time of very small jobs, over that on an idle service", ["Workload", *times], rows)


def case_b() -> None:
    rng, repeats = random.Random(1), {"xsmall": 10, "small": 5, "medium": 3, "large": 2}
    jobs = [workload.make_job(size_class, 0, rng) for size_class in SHAPES for _ in range(repeats[size_class])]
    texts, times = [job.sentences for job in jobs], {}
    with rig.stand_ins(ENGINES, SLOTS // ENGINES, SECONDS_PER_WORD / CASE_B_SCALE) as urls:
        for policy in ("serial", "fixed:4", "fixed:12", "adaptive"):
            with rig.service(urls, policy=policy, slots=SLOTS // ENGINES) as server:
                times[policy] = rig.time_alone(server, texts)
        with rig.haproxy(urls, SLOTS // ENGINES) as url:

            async def one_by_one() -> list[float]:
                translate = rig.fanning_out(url, SLOTS)
                return [await rig.timed(translate, sentences) for sentences in texts]

            times["HAProxy"] = asyncio.run(one_by_one())

    def speed_ups(size_class: str) -> list[str]:
        serial, *others = (sum(report.of_class(size_class, jobs, seconds)) for seconds in times.values())
        return [f"{serial / other:.1f}x" for other in others]

    rows = ([size_class, *speed_ups(size_class)] for size_class in SHAPES)
    report.table("Case B on stand-ins: a lone job's speed over serial", ["Size class", *list(times)[1:]], rows)


def connections() -> None:
    """An engine that closes after each request forces the balancer to open a new connection for each."""
    jobs = workload.case_a(STRESS_GAP_SECONDS["high"], is_random=False, seed=1, count=40)
    means = []
    for keepalive_requests in (30, 1):
        with (
            rig.stand_ins(ENGINES, SLOTS // ENGINES, SECONDS_PER_WORD / CASE_A_SCALE, keepalive_requests) as urls,
            rig.service(urls, slots=SLOTS // ENGINES) as server,
        ):
            seconds = rig.run_against(server, lambda client: rig.replay(rig.through(client), jobs, CASE_A_SCALE))
            means.append(statistics.fmean(seconds))
    row = [f"{means[0]:.1f}", f"{means[1]:.1f} ({means[1] / means[0]:.2f}x)"]
    report.table("Mean job time on stand-ins at high stress", ["Pooled", "New connections"], [row])
