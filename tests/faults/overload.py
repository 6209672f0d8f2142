"""Jobs that arrive five times as fast as the engines can translate them."""

import asyncio
import random
import time
from dataclasses import dataclass, field

import grpc

import jethro
from tests.faults.callers import Document
from tests.support.replicas import Replicas

OVERLOAD = 5
SLOTS, MAX_JOBS, JOB_SENTENCES = 8, 20, 10
SECONDS_PER_WORD, SENTENCE_WORDS = 0.02, 6
JOBS_A_SECOND = SLOTS / (SECONDS_PER_WORD * SENTENCE_WORDS * JOB_SENTENCES)


@dataclass
class Report:
    whole_jobs: int = 0
    refused_jobs: int = 0
    share_of_capacity: float = 0.0
    slowest_job_seconds: float = 0.0
    slowest_refusal_seconds: float = 0.0
    problems: list = field(default_factory=list)


def run(seconds, seed):
    with Replicas() as replicas:
        engine = replicas.start("standin", f"--threads={SLOTS}", f"--seconds-per-word={SECONDS_PER_WORD}")
        urls = [f"http://{engine.wait_until_ready().address}/RPC2"]
        (parser,) = replicas.parsers(1, replicas.balancers(1, urls, f"--slots={SLOTS}", f"--max-jobs={MAX_JOBS}"))
        return asyncio.run(_flood(parser.address, seconds, random.Random(seed)))


async def _flood(address, seconds, rng):
    report = Report()

    async def call():
        document, started = Document(JOB_SENTENCES), time.monotonic()
        try:
            if document.check([await client.translate(document.text, **document.options)], is_whole=True):
                report.problems.append("a sentence kept its source")
            report.whole_jobs += 1
            report.slowest_job_seconds = max(report.slowest_job_seconds, round(time.monotonic() - started, 2))
        except jethro.JethroError as error:
            if error.code is not grpc.StatusCode.RESOURCE_EXHAUSTED or not error.retry_delay:
                report.problems.append(f"a job failed with {error}")
            report.refused_jobs += 1
            report.slowest_refusal_seconds = max(report.slowest_refusal_seconds, round(time.monotonic() - started, 2))

    async with jethro.AsyncClient(address, retry_seconds=0) as client:
        await client.translate("Hola.", source="es", target="en")
        arrival = started = time.monotonic()
        async with asyncio.TaskGroup() as jobs:
            while (arrival := arrival + rng.expovariate(OVERLOAD * JOBS_A_SECOND)) < started + seconds:
                await asyncio.sleep(arrival - time.monotonic())
                jobs.create_task(call())
    report.share_of_capacity = round(report.whole_jobs / (time.monotonic() - started) / JOBS_A_SECOND, 2)
    return report
