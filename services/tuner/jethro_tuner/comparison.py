"""Decides whether one level is enough faster than another, with as few timings as the noise allows."""

import math
import statistics
from collections.abc import Callable
from typing import NamedTuple

from jethro.levels import Level

# The seconds for each word of job number n, at a level.
Timer = Callable[[Level, int], float]

MIN_ROUNDS = 3
# Student's t at 99%, for 3 rounds, 4 rounds and so on, up to the most that are run.
_T_VALUES = (9.92, 5.84, 4.60, 4.03, 3.71, 3.50, 3.36, 3.25, 3.17, 3.11, 3.05, 3.01, 2.98)


class Verdict(NamedTuple):
    is_faster: bool
    is_certain: bool
    rounds: int
    incumbent_speed: float  # in words per second
    time_ratio: float  # the challenger's time over the incumbent's


def compare(timer: Timer, incumbent: Level, challenger: Level, gain: float, has_time: Callable[[], bool]) -> Verdict:
    """Time both levels on one job each round, until it is clear whether the challenger is faster by `gain`."""
    threshold = math.log(1 - gain)
    incumbent_times: list[float] = []
    log_ratios: list[float] = []
    is_certain = False
    while not is_certain and len(log_ratios) < MIN_ROUNDS - 1 + len(_T_VALUES) and (not log_ratios or has_time()):
        number = len(log_ratios)
        order = (challenger, incumbent) if number % 2 else (incumbent, challenger)  # so that drift favours neither
        times = {level: timer(level, number) for level in order}
        incumbent_times.append(times[incumbent])
        log_ratios.append(math.log(times[challenger] / times[incumbent]))
        if (rounds := len(log_ratios)) >= MIN_ROUNDS:
            margin = _T_VALUES[rounds - MIN_ROUNDS] * statistics.stdev(log_ratios) / math.sqrt(rounds)
            is_certain = abs(statistics.fmean(log_ratios) - threshold) > margin
    mean = statistics.fmean(log_ratios)
    speed = 1 / statistics.geometric_mean(incumbent_times)
    return Verdict(mean <= threshold, is_certain, len(log_ratios), speed, math.exp(mean))
