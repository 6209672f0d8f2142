"""The paper's jobs and arrival times (its Table 1 and section 4.2)."""

import random
from itertools import cycle, islice
from typing import NamedTuple

SLOTS = 12
SECONDS_PER_WORD = 0.05  # its large jobs took 454 s serially, for 9,070 words
# For each size class: the mean sentences in a job, and the mean words in a sentence.
SHAPES = {"xsmall": (10.5, 23.1), "small": (45.4, 16.6), "medium": (164.8, 13.6), "large": (809.7, 11.2)}
STRESS_GAP_SECONDS = {"low": 30, "medium": 20, "high": 10}
MAX_SENTENCE_WORDS = 100
# It reads as Spanish. The parser would doubt the language of nonsense, and take a slow second look at every line.
_PHRASE = "nuestra vieja casa tiene muchas ventanas y desde ellas vemos el río que cruza la ciudad"
_WORDS = list(islice(cycle(_PHRASE.split()), MAX_SENTENCE_WORDS))


class Job(NamedTuple):
    size_class: str
    arrival: float
    sentences: list[str]


def make_job(size_class: str, arrival: float, rng: random.Random) -> Job:
    sentences, words = SHAPES[size_class]
    lengths = (rng.gammavariate(2, words / 2) for _ in range(round(sentences * rng.uniform(0.6, 1.4))))
    return Job(size_class, arrival, [" ".join(_WORDS[: max(round(n), 1)]) for n in lengths])


def case_a(gap_seconds: float, *, is_random: bool, seed: int, count: int = 120) -> list[Job]:
    """The classes in turn at fixed gaps, or shuffled with exponential gaps."""
    rng = random.Random(seed)
    size_classes = [*SHAPES] * (count // len(SHAPES))
    if is_random:
        rng.shuffle(size_classes)
    jobs, arrival = [], 0.0
    for size_class in size_classes:
        jobs.append(make_job(size_class, arrival, rng))
        arrival += rng.expovariate(1 / gap_seconds) if is_random else gap_seconds
    return jobs


def case_a_workloads(seed: int, rate: float = 1.0, count: int = 120) -> dict[str, list[Job]]:
    """Each stress level with each kind of arrival. `rate` multiplies the arrivals, for more slots."""
    return {
        f"{stress}, {arrivals}": case_a(gap / rate, is_random=arrivals == "random", seed=seed, count=count)
        for arrivals in ("periodic", "random")
        for stress, gap in STRESS_GAP_SECONDS.items()
    }
