"""Pumps whole inputs of one target: `python -m tests.fuzz.growth.documents GROUP TARGET FOLDER SECONDS SEED`.

Each input is a seed with one or two fragments repeated inside it. This finds what no single pattern shows: a loop that
rescans, a library's worst case, a table that is filled out.
"""

import random
import resource
import sys
import time
import tracemalloc
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tests.fuzz.groups import targets_of
from tests.fuzz.growth.verdict import cpu_seconds, grows_too_fast
from tests.fuzz.mutation import Mutator
from tests.fuzz.target import MEMORY_MB

SIZE = 4096
_SUSPECT_BYTES = 300 * SIZE


class Pumped(NamedTuple):
    before: bytes
    fragments: list[bytes]
    after: bytes

    def content(self, length):
        runs = (each * (length // len(self.fragments) // len(each) + 1) for each in self.fragments)
        return b"".join([self.before, *runs, self.after])


def pumped(mutator, rng):
    seed = rng.choice(mutator.seeds)
    cut, fragments = mutator.place(seed, rng), [mutator.fragment(seed, rng) for _ in range(rng.choice([1, 1, 2]))]
    return Pumped(
        seed[:cut],
        [each + rng.choice([b"", b"", b" ", b"a", b" Tea ", b"\n"]) or b"a" for each in fragments],
        seed[cut:],
    )


def what_grows(work, make_input, weighs=True):
    """Which of time and memory grows faster than the input, if either does. Weighing memory is slow."""

    def run(data):
        with suppress(Exception):  # errors are the fuzzer's business
            work(data)

    def peak_bytes(length):
        data = make_input(length)
        tracemalloc.start()
        try:
            cpu_seconds(run, data, limit=20)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    run(make_input(1))  # loads what is loaded on first use
    if grows_too_fast(run, make_input, SIZE):
        return "time"
    return (
        "memory"
        if weighs and (small := peak_bytes(SIZE)) > _SUSPECT_BYTES and peak_bytes(4 * SIZE) > 10 * small
        else None
    )


def main(group, name, folder, seconds, seed):
    resource.setrlimit(resource.RLIMIT_DATA, (4 * MEMORY_MB << 20,) * 2)
    target, rng = targets_of(group)[name], random.Random(int(seed) or None)
    mutator, deadline = Mutator(target), time.monotonic() + int(seconds)
    (findings := Path(folder, "findings")).mkdir(parents=True, exist_ok=True)
    (work := target.work or target.check)(mutator.seeds[0])  # one that always raised would look linear
    for number in count(1):
        each = pumped(mutator, rng)
        if cost := what_grows(work, each.content, weighs=len(each.fragments) > 1 or number % 4 == 0):
            (findings / f"{cost}-{number}").write_bytes(each.content(16 * SIZE))
            (findings / f"{cost}-{number}.txt").write_text(f"{each!a}\n")
        if time.monotonic() > deadline:
            break
    print(f"number_of_executed_units: {number}")  # as libFuzzer says these
    print(f"peak_rss_mb: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10}")


if __name__ == "__main__":
    main(*sys.argv[1:])
