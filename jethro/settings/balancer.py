"""The balancer's settings. `jethro serve` takes them too, and passes them on."""

import re
from dataclasses import dataclass
from pathlib import Path

from jethro.settings.options import setting
from jethro.settings.values import COUNT, PATH, SECONDS, parse_size
from jethro.transport.address import Address


def parse_policy(text: str) -> str:
    if not re.fullmatch(r"adaptive|levels|serial|trial|fixed:[1-9]\d{0,4}", text):
        raise ValueError(f"{text!r} is not adaptive, levels, fixed:N or serial")
    return text


@dataclass(frozen=True)
class BalancerSettings:
    slots: int | None = setting(
        None, COUNT, "N", "Sentences that one engine works on at once. Unset: from the levels or the engine."
    )
    policy: str = setting("adaptive", parse_policy, "adaptive|levels|fixed:N|serial", "Which sentence runs next.")
    levels: Path | None = setting(None, PATH, "FILE", "What `jethro tune` wrote. Read again when it changes.")
    level_period: float = setting(10.0, SECONDS, "SECONDS", "How often the levels policy looks at the load.")
    cache_size: int = setting(
        64 << 20, parse_size, "BYTES", "Memory for translated sentences, such as 256MiB. 0 turns the cache off."
    )
    max_jobs: int = setting(2000, COUNT, "N", "Jobs in progress beyond which new ones are refused with a retry delay.")
    max_caller_jobs: int = setting(1500, COUNT, "N", "The same, for the jobs of one caller.")
    max_caller_words: int = setting(30_000_000, COUNT, "N", "Words that one caller's jobs in progress may hold.")
    engine_wait: float = setting(30.0, SECONDS, "SECONDS", "How long a job waits while no engine is ready.")
    metrics: Address | None = setting(None, Address.parse, "HOST:PORT", "Where to serve Prometheus metrics.")
