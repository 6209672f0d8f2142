"""Whether a function's cost grows faster than its input.

Cost is this thread's CPU time, which a busy machine changes by a factor of two or three at most. The two sizes are
32 times apart, so quadratic work costs 32 times more for each character. The line is drawn at 8.
"""

import signal
import time

_FACTOR, _ALLOWANCE = 32, 8
_LEAST_SECONDS = 0.02  # anything quicker is too quick to judge, and does no harm
_MOST_SECONDS = 1.0  # for the small input; only exponential or cubic work takes so long


class _OverdueError(BaseException):
    """Not an `Exception`, so that the code under test cannot catch it."""


def grows_too_fast(run, make_input, size):
    """The large input is costly, so it is tried only after two glances at smaller ones have both looked bad."""

    def seconds_for(length, tries=1):
        argument = make_input(length)
        return min(cpu_seconds(run, argument, _MOST_SECONDS) for _ in range(tries))

    if (seconds := seconds_for(size)) >= _MOST_SECONDS:
        return seconds_for(size) >= _MOST_SECONDS
    if seconds < _LEAST_SECONDS / _FACTOR / _ALLOWANCE or seconds < 1.5 * 8 * seconds_for(size // 8, tries=3):
        return False
    seconds = min(seconds, seconds_for(size))
    if seconds_for(4 * size) < min(1.5 * 4 * seconds, _MOST_SECONDS):
        return False
    limit = max(min(seconds, seconds_for(size)) * _FACTOR * _ALLOWANCE, _LEAST_SECONDS)
    return cpu_seconds(run, make_input(size * _FACTOR), limit) >= limit


def cpu_seconds(run, argument, limit):
    """The call is interrupted soon after the limit. Both `re` and `regex` look for signals as they match."""

    def interrupt(*_):
        if time.thread_time() - start >= limit:
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise _OverdueError

    start = time.thread_time()
    signal.signal(signal.SIGPROF, interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_PROF, limit, 0.05)
            start = time.thread_time()  # again, since setting the timer can take longer than the smallest input
            run(argument)
            return time.thread_time() - start
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except _OverdueError:
        return time.thread_time() - start
