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


def grows_too_fast(run, make_input, size, glance=8):
    """A first glance compares `size` with a fraction of it. Only what looks bad there is given the large input."""
    tiny, small = make_input(size // glance), make_input(size)
    if (first := cpu_seconds(run, small, _MOST_SECONDS)) < _LEAST_SECONDS / _FACTOR / _ALLOWANCE:
        return False
    if first < 1.5 * glance * min(cpu_seconds(run, tiny, _MOST_SECONDS) for _ in range(2)) and first < _MOST_SECONDS:
        return False
    seconds = min(first, *(cpu_seconds(run, small, _MOST_SECONDS) for _ in range(2)))
    limit = max(seconds * _FACTOR * _ALLOWANCE, _LEAST_SECONDS)
    return seconds >= _MOST_SECONDS or cpu_seconds(run, make_input(size * _FACTOR), limit) >= limit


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
            run(argument)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except _OverdueError:
        pass
    return time.thread_time() - start
