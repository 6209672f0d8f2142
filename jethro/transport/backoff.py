"""Exponential backoff with jitter. Each caller decides for itself when to give up."""

import random
from collections.abc import Iterator


def backoff(first_seconds: float, max_seconds: float) -> Iterator[float]:
    """Yield waits that double up to a maximum. Jitter keeps callers that failed together from retrying together."""
    seconds = first_seconds
    while True:
        yield with_jitter(seconds)
        seconds = min(2 * seconds, max_seconds)


def with_jitter(seconds: float) -> float:
    """Lengthen a wait by up to half. It is never shortened, since a server may have asked for it."""
    return seconds * random.uniform(1, 1.5)
