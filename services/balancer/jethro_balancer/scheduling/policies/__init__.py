"""Scheduling policies, by the names that `--policy` takes."""

from jethro_balancer.scheduling.clock import Clock
from jethro_balancer.scheduling.policies.adaptive import Adaptive
from jethro_balancer.scheduling.policies.base import Policy
from jethro_balancer.scheduling.policies.fixed import Fixed, Trial
from jethro_balancer.scheduling.policies.levels import PaperLevels


def make_policy(name: str, clock: Clock, level_period_seconds: float) -> Policy:
    match name.split(":"):
        case ["adaptive"]:
            return Adaptive()
        case ["levels"]:
            return PaperLevels(clock, level_period_seconds)
        case ["fixed", parallelism]:
            return Fixed(int(parallelism))
        case ["serial"]:
            return Fixed(1)
        case ["trial"]:
            return Trial()
    raise ValueError(f"no policy is named {name!r}")
