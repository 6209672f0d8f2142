"""Times each call, and tells a sentence that is slow from an engine that has frozen."""

from functools import partial
from typing import Protocol

from jethro_balancer.scheduling.clock import Clock
from jethro_balancer.scheduling.slots import Call, Delay

# When a call leaves each state, counted from its start: a multiple of its expected time, and the least seconds.
PATIENCE = {Delay.NONE: (3, 0.25), Delay.STRAGGLING: (10, 5.0), Delay.OVERDUE: (50, 120.0)}


class Listener(Protocol):
    def late(self, call: Call, delay: Delay, is_frozen: bool) -> None:
        """The call has reached `delay`. If `is_frozen`, its engine has stopped answering."""

    def timed_out(self, call: Call) -> None: ...


class Lateness:
    def __init__(self, clock: Clock, listener: Listener) -> None:
        self._clock = clock
        self._listener = listener

    def watch(self, call: Call) -> None:
        call.timer = self._clock.call_later(max(self._patience_left(call), 0), partial(self._check, call))

    def forget(self, call: Call) -> None:
        if call.timer:
            call.timer.cancel()
            call.timer = None

    def _patience_left(self, call: Call) -> float:
        multiple, least = PATIENCE[call.delay]
        return call.started + max(multiple * call.engine.expected_seconds(call), least) - self._clock.time()

    def _check(self, call: Call) -> None:
        if self._patience_left(call) > 0.01:  # the whole engine has slowed since the timer was set
            self.watch(call)
        elif call.delay is Delay.OVERDUE:
            self._listener.timed_out(call)
        else:
            call.delay = Delay(call.delay + 1)
            self.watch(call)
            self._clock.call_later(max(self._patience_left(call) / 2, 0), partial(self._probe, call))
            is_quiet = call.engine.last_heard < (call.started + self._clock.time()) / 2
            self._listener.late(call, call.delay, is_frozen=call.delay is Delay.OVERDUE and is_quiet)

    def _probe(self, call: Call) -> None:
        """An engine whose every slot holds a slow sentence is as silent as a frozen one, but it answers a probe."""
        if call.timer and not call.engine.problem:
            call.engine.driver.check()
