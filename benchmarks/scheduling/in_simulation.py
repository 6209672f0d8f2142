"""The balancer's own scheduler under a simulated clock: at a size that no machine here has, and to choose settings."""

import random
import statistics
from collections.abc import Callable, Sequence
from functools import partial

from benchmarks import report, workload
from benchmarks.workload import SECONDS_PER_WORD, SLOTS, Job
from jethro.levels import PARALLELISMS, SIZE_CLASSES, Level, SizeClass
from jethro_balancer.scheduling.clock import Clock
from jethro_balancer.scheduling.policies.adaptive import Adaptive
from jethro_balancer.scheduling.policies.base import Policy
from jethro_balancer.scheduling.policies.levels import PaperLevels
from jethro_tuner.search import Search
from tests.support.simulation import Simulation

PODS = 1000
TUNING_SEED = 101  # not the seed of any reported workload


def simulate(
    policy: str | Callable[[Clock], Policy],
    jobs: Sequence[Job],
    engines: int,
    slots: int,
    size_classes: Sequence[SizeClass] = (),
) -> list[float]:
    simulation = Simulation(policy)
    simulation.scheduler.size_classes = size_classes
    for _ in range(engines):
        simulation.add_engine(slots, SECONDS_PER_WORD)
    running = [simulation.add_job(job.sentences, job.arrival) for job in jobs]
    simulation.run()
    return [job.seconds for job in running]


def tuned_size_classes(slots: int) -> list[SizeClass]:
    """The tuner's own search, with simulated timings."""

    def time_job(size_class: str, words: int, level: Level, number: int) -> float:
        job = workload.make_job(size_class, 0, random.Random(number))
        return simulate(f"fixed:{level.parallelism}", [job], 1, slots)[0] / sum(
            len(each.split()) for each in job.sentences
        )

    size_classes = []
    for name, min_words in SIZE_CLASSES.items():
        steps = Search(partial(time_job, name), lambda: True).levels(1, min(slots, PARALLELISMS[-1]), [])
        size_classes.append(SizeClass(name, min_words, tuple(step.level for step in steps if step.kept)))
    return size_classes


def thousand_pods() -> None:
    size_classes, results = tuned_size_classes(PODS), {}
    for name, jobs in workload.case_a_workloads(seed=1, rate=PODS / SLOTS, count=2000).items():
        if name.endswith("random"):
            policies = ("adaptive", "levels", "fixed:4")
            results[name] = jobs, {policy: simulate(policy, jobs, PODS, 1, size_classes) for policy in policies}
    report.case_a_table(f"Case A in simulation: {PODS} pods of one slot, 2,000 jobs", results)


def settings() -> None:
    size_classes, workloads = tuned_size_classes(SLOTS), workload.case_a_workloads(TUNING_SEED)
    contenders: dict[str, Callable[[Clock], Policy]] = {}
    for low, high in [(0.7, 1), (2, 4), (4, 8), (8, 16)]:
        contenders[f"levels, {low} and {high}"] = partial(PaperLevels, period_seconds=10, low=low, high=high)
    for patience in (10, 50, 100):
        contenders[f"adaptive, patience {patience}"] = lambda _, patience=patience: Adaptive(patience)

    def cells(policy: Callable[[Clock], Policy]) -> list[str]:
        times = (simulate(policy, jobs, 2, SLOTS // 2, size_classes) for jobs in workloads.values())
        return [f"{statistics.fmean(seconds):.1f}, {max(seconds):.0f}" for seconds in times]

    rows = [[name, *cells(policy)] for name, policy in contenders.items()]
    alone = (
        statistics.fmean(simulate("adaptive", [job], 2, SLOTS // 2)[0] for job in jobs) for jobs in workloads.values()
    )
    rows.append(["each job alone", *(f"{mean:.1f}" for mean in alone)])
    report.table("Settings in simulation: mean and longest job time", ["Setting", *workloads], rows)
