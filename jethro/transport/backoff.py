"""The waits between tries. Each layer has its own policy for when to give up."""

import random
from collections.abc import Iterator


def backoff(first_seconds: float, max_seconds: float) -> Iterator[float]:
    """Yield waits that double up to a maximum. Each is spread, so that callers that failed together return apart."""
    seconds = first_seconds
    while True:
        yield with_jitter(seconds)
        seconds = min(2 * seconds, max_seconds)


def with_jitter(seconds: float) -> float:
    """At least the time given, since a server may have asked for it."""
    return seconds * random.uniform(1, 1.5)
