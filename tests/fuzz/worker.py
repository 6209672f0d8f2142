"""Fuzzes one target under atheris, in a process of its own: `python -m tests.fuzz.worker GROUP TARGET FOLDER FLAG...`.

A broken promise does not end the run. The shortest input is kept for each place that raises, with its traceback.
A hang, a crash or too much memory does end it, and libFuzzer then keeps the input.
"""

import hashlib
import random
import resource
import sys
import traceback
from pathlib import Path

import atheris

from tests.fuzz.groups import targets_of
from tests.fuzz.mutation import Mutator
from tests.fuzz.target import HANG_SECONDS, MEMORY_MB

_GUIDES = ["jethro", "jethro_balancer", "jethro_engine", "jethro_parser", "xmlrpc"]  # whose coverage counts


def main(group, name, folder, *flags):
    # libFuzzer looks at the memory once a second. This stops what would take the machine's before then.
    resource.setrlimit(resource.RLIMIT_DATA, (4 * MEMORY_MB << 20,) * 2)
    with atheris.instrument_imports(include=_GUIDES, enable_loader_override=False):
        target = targets_of(group)[name]
        mutator = Mutator(target)
    corpus, findings = Path(folder, "corpus"), Path(folder, "findings")
    for each in (corpus, findings):
        each.mkdir(parents=True, exist_ok=True)
    seeds, shortest = iter(mutator.seeds), {}

    def mutate(data, max_size, seed):
        """The seeds come first. They are given this way since libFuzzer would need a copy of each as a file."""
        if (unseen := next(seeds, None)) is not None:
            return unseen
        rng = random.Random(seed)
        if rng.random() < 0.25:  # a seed stays out of the corpus if what is new in it lies in a library or a pattern
            return mutator.mutate(rng.choice(mutator.seeds), rng)
        return mutator.mutate(data, rng) if rng.random() < 0.5 else atheris.Mutate(data, max_size)

    def check(data):
        try:
            target.check(data)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{frame.filename}:{frame.lineno}" * (not isinstance(error, RecursionError))
            path = findings / f"{type(error).__name__}-{hashlib.sha256(place.encode()).hexdigest()[:8]}"
            if len(data) < shortest.get(path, sys.maxsize):
                shortest[path] = len(data)
                path.write_bytes(data)
                path.with_suffix(".txt").write_text(
                    "".join(traceback.format_exception(error, limit=-12)), errors="replace"
                )

    caps = f"-max_len={target.max_bytes}", "-len_control=0", f"-timeout={HANG_SECONDS}", f"-rss_limit_mb={MEMORY_MB}"
    reports = "-print_final_stats=1", f"-artifact_prefix={findings}/"
    atheris.Setup([name, *caps, *reports, *flags, str(corpus)], check, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
