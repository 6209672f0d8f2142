"""Two real Moses servers with the sample Spanish model, on this machine's cores."""

import asyncio
import os
import statistics
from collections.abc import Sequence
from itertools import cycle, islice

import sacrebleu
from sacremoses import MosesDetokenizer, MosesTokenizer

import jethro
from benchmarks import report, rig, workload
from benchmarks.workload import Job
from tests.support.real_moses import MODEL, moses_servers
from tests.support.shared import SHARED

CORES = len(os.sched_getaffinity(0))
SLOTS = max(CORES // 2, 1)  # of each server, in Case A
FAST_SEARCH = {"search-algorithm": "cube", "cube-pruning-pop-limit": 100}
LARGE_JOB_WORDS = 5000
_TOKENIZER = MosesTokenizer("es")


def verses(language: str = "es") -> list[str]:
    return (MODEL / f"test.{language}").read_text(encoding="utf-8").splitlines()


def tokenised(sentences: Sequence[str]) -> list[str]:
    return [_TOKENIZER.tokenize(sentence, return_str=True).lower() for sentence in sentences]


def book_sentences() -> list[str]:
    """Marianela, as the parser cuts it."""
    book = (SHARED / "data/books/es-marianela.txt").read_bytes()
    with rig.stand_ins(1, 4, 0) as urls, rig.service(urls) as server, jethro.Client(server.address) as client:
        return [
            each.source for each in client.translate(book, source="es", target="en", include_sentences=True).sentences
        ]


def quality() -> None:
    """At Moses's default settings, and Jethro's."""
    with moses_servers(2) as servers:
        direct = asyncio.run(rig.fanning_out(servers[0].url, CORES)(tokenised(verses())))
        direct = [MosesDetokenizer("en").detokenize(text.split()) for text in direct]
        with rig.service([each.url for each in servers]) as server:
            ours = rig.run_against(server, lambda client: rig.through(client)(verses()))
    rows = [
        [
            name,
            *(f"{sacrebleu.corpus_bleu(output, [verses('en')], lowercase=fold).score:.1f}" for fold in (True, False)),
        ]
        for name, output in (("Direct", direct), ("Through Jethro", ours))
    ]
    report.table("BLEU on the model's 500 test verses", ["", "Ignoring case", "With case"], rows)


def case_b() -> None:
    """The policies take turns, since the machine's speed drifts. Moses's CPU time shows by how much."""
    sentences, words = [], 0
    for sentence in book_sentences():
        if (words := words + len(sentence.split())) < LARGE_JOB_WORDS + 100:
            sentences.append(sentence)
    with moses_servers(2) as servers:
        urls, pids = [each.url for each in servers], [each.process.pid for each in servers]

        def run(policy: str) -> tuple[float, float]:
            with rig.service(urls, policy=policy, slots=CORES) as server:
                before = rig.cpu_seconds(pids)
                return rig.time_alone(server, [sentences])[0], rig.cpu_seconds(pids) - before

        run("adaptive")  # the first job pays for Moses's memory
        rounds = [(run("serial"), run("adaptive")) for _ in range(3)]
    rows = (
        [*(f"{seconds:.1f} ({cpu:.1f})" for seconds, cpu in (serial, adaptive)), f"{serial[0] / adaptive[0]:.2f}x"]
        for serial, adaptive in rounds
    )
    title = f"Case B on real Moses, {CORES} cores, default search: a lone job of {len(sentences)} sentences"
    report.table(title, ["serial: seconds (Moses's CPU seconds)", "adaptive", "Speed-up"], rows)


def case_a() -> None:
    """40 jobs with a fifth of the paper's sentences, at the fast effort, and the paper's load on these cores."""
    text, results = book_sentences(), {}
    with moses_servers(2) as servers:
        urls = [each.url for each in servers]
        for stress in workload.STRESS_GAP_SECONDS:
            jobs, scale = _jobs_at(stress, urls, text)
            policies = "adaptive", "levels", "fixed:4", "serial"
            times = {each: _replay(urls, jobs, policy=each, slots=SLOTS, level_period=2 / scale) for each in policies}
            results[f"{stress}, periodic"] = jobs, times | {"HAProxy": _replay_through_haproxy(urls, jobs)}
    report.case_a_table(f"Case A on real Moses, {CORES} cores, in seconds", results)


def against_haproxy() -> None:
    """Case A's first and last columns again, in turns, since the cores' speed drifts between one run and the next."""
    text, rows = book_sentences(), []
    with moses_servers(2) as servers:
        urls = [each.url for each in servers]
        for stress in ("medium", "high"):
            jobs, _ = _jobs_at(stress, urls, text)
            rounds = [(_replay(urls, jobs, slots=SLOTS), _replay_through_haproxy(urls, jobs)) for _ in range(3)]
            rows.append([stress, *(f"{sum(theirs) / sum(ours):.2f}x" for ours, theirs in rounds)])
    report.table("HAProxy's mean job time over adaptive's, on real Moses", ["Load", "Round 1", "2", "3"], rows)


def _jobs_at(stress: str, urls: Sequence[str], text: list[str]) -> tuple[list[Job], float]:
    """The jobs for the servers' speed just now, and how many times that of the paper's server it is."""
    with rig.service(urls, slots=SLOTS) as server:
        seconds = statistics.median(rig.time_alone(server, [text[:400]] * 3, effort="fast"))
    # The paper's server took this long for as many sentences, with all its slots busy.
    scale, source = 400 * 12.2 * workload.SECONDS_PER_WORD / workload.SLOTS / seconds, cycle(text)
    jobs = [
        Job(job.size_class, job.arrival / 5 / scale, list(islice(source, len(job.sentences) // 5)))
        for job in workload.case_a(workload.STRESS_GAP_SECONDS[stress], is_random=False, seed=1, count=40)
    ]
    return jobs, scale


def _replay_through_haproxy(urls: Sequence[str], jobs: Sequence[Job]) -> list[float]:
    with rig.haproxy(urls, SLOTS) as url:
        ready = [job._replace(sentences=tokenised(job.sentences)) for job in jobs]
        return asyncio.run(rig.replay(rig.fanning_out(url, 2 * SLOTS, **FAST_SEARCH), ready))


def _replay(urls: Sequence[str], jobs: Sequence[Job], **settings: object) -> list[float]:
    with rig.service(urls, **settings) as server:
        return rig.run_against(server, lambda client: rig.replay(rig.through(client, effort="fast"), jobs))


def connections() -> None:
    with (
        moses_servers(1) as (pooled,),
        moses_servers(1, "--server-keepalive-maxconn", "1") as (closing,),
        rig.service([pooled.url], slots=CORES) as first,
        rig.service([closing.url], slots=CORES) as second,
    ):
        rounds = [
            [rig.time_alone(server, [verses()[:250]], effort="fast")[0] for server in (first, second)] for _ in range(4)
        ]
    kept, new = map(statistics.median, zip(*rounds, strict=True))
    row = [f"{kept:.2f}", f"{new:.2f} ({new / kept:.2f}x)"]
    report.table("Seconds for 250 verses on real Moses, fast effort", ["Pooled", "New connections"], [row])


def fastest_search_cpu_seconds() -> float:
    """For one verse."""
    with moses_servers(1) as (server,):
        before = rig.cpu_seconds([server.process.pid])
        asyncio.run(rig.fanning_out(server.url, 1, **FAST_SEARCH)(tokenised(verses())))
        return (rig.cpu_seconds([server.process.pid]) - before) / len(verses())
