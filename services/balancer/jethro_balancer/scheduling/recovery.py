"""Gives a flight another call when its first was slow, refused or lost.

A flight that was running when an engine failed is a suspect. It gets one more call, on an engine that
is isolated for it, so that a second failure proves it the cause and harms no other sentence.
A flight that only stalled, while its engine went on working, gets that call in an ordinary slot.
"""

import heapq
from collections.abc import Callable

from jethro.pair import Pair
from jethro_balancer import metrics
from jethro_balancer.scheduling.flights import MAX_FAILURES, QUARANTINED, TIMED_OUT, Flights
from jethro_balancer.scheduling.restraint import Restraint
from jethro_balancer.scheduling.slots import MAX_REFUSALS_IN_A_ROW, Call, Delay, Engine, Engines, Flight

MAX_REFUSALS = 3

Queue = dict[Flight, None]


class Recovery:
    def __init__(
        self,
        pair: Pair,
        engines: Engines,
        flights: Flights,
        restraint: Restraint,
        start: Callable[[Engine, list[Flight]], Call],
    ) -> None:
        self._restraint = restraint
        self._engines = engines
        self._flights = flights
        self._start = start
        self._suspects: Queue = {}
        self._returned: Queue = {}  # refused, stalled or never sent
        self._stragglers: Queue = {}
        self._isolated: dict[Engine, Call | None] = {}  # with its suspect's call, once it has emptied
        self._repeating: dict[Engine, Call] = {}  # with its straggler's call
        self._retries = metrics.by_label(metrics.RETRIES, pair, metrics.RETRY_REASONS)

    def review(self, flight: Flight) -> None:
        """Decide again whether to queue the flight for another call, leave it running, or give it up."""
        wanted = self._decide(flight)
        for queue in (self._suspects, self._returned, self._stragglers):
            if queue is wanted:
                queue[flight] = None
            else:
                queue.pop(flight, None)

    def _decide(self, flight: Flight) -> Queue | None:
        refusers = {engine for engine, _ in flight.refusals}
        ready = self._engines.ready.keys()
        if not flight.is_wanted:
            self._flights.drop(flight)
        elif flight.calls:
            if not refusers and flight.failures + len(flight.calls) < MAX_FAILURES:
                return self._queue_for_late(flight.calls[0])
        elif max(flight.failures, self._flights.failures_of(flight.key.text)) >= MAX_FAILURES:
            self._flights.settle(flight, TIMED_OUT if flight.stalls >= MAX_FAILURES else QUARANTINED)
        elif len(flight.refusals) >= MAX_REFUSALS or (ready and ready <= refusers):
            self._flights.settle(flight, flight.refusals[0][1])
        else:
            return self._suspects if flight.failures > flight.stalls else self._returned
        return None

    def _queue_for_late(self, call: Call) -> Queue | None:
        if call.delay is Delay.OVERDUE:
            return self._returned if call.engine.has_outlived(call) else self._suspects
        return self._stragglers if call.delay is Delay.STRAGGLING and call.caller not in self._restraint else None

    def call_ended(self, call: Call) -> None:
        if self._repeating.get(call.engine) is call:
            del self._repeating[call.engine]
        if self._isolated.get(call.engine) is call:
            self._isolated[call.engine] = None
            if len(self._engines.ready) == 1:  # a lone engine takes turns between suspects and other work
                self._release(call.engine)

    def call_stalled(self, call: Call) -> None:
        """The call is overdue on an engine that works. If that was isolated for it, it need be no longer."""
        if self._isolated.get(call.engine) is call:
            self._release(call.engine)

    @property
    def is_idle(self) -> bool:
        """Whether it has nothing to do before or after new sentences, as is usual."""
        return not (self._suspects or self._returned or self._stragglers or self._isolated)

    def before_new_sentences(self) -> None:
        self._try_suspects()
        for flight in self._due(self._returned):
            if self._restraint.may_repeat(flight) and (engine := self._engines.best_free(self._unfit_for(flight))):
                self._call_again(engine, flight, "returned")

    def _unfit_for(self, flight: Flight) -> set[Engine]:
        """The engines that it has tried, and those that refuse everything, unless no other is left."""
        tried = {engine for engine, _ in flight.refusals} | {call.engine for call in flight.calls}
        refusing = {engine for engine in self._engines.ready if engine.refusals_in_a_row >= MAX_REFUSALS_IN_A_ROW}
        return tried if self._engines.ready.keys() <= tried | refusing else tried | refusing

    def after_new_sentences(self) -> None:
        if self._suspects:
            self._isolate_engines()
            self._try_suspects()
        for flight in self._due(self._stragglers):
            # An engine repeats one straggler at a time, so one that stalls engines cannot delay the others.
            avoid = {flight.calls[0].engine, *self._repeating}
            while (engine := self._engines.best_free(avoid)) and engine.is_silent:
                avoid.add(engine)
            if engine:
                self._repeating[engine] = self._call_again(engine, flight, "straggler")

    def _due(self, queue: Queue) -> list[Flight]:
        """The flights that still belong in the queue, if any slot is free for them."""
        if not queue or not self._engines.best_free():
            return []
        for flight in list(queue):
            self.review(flight)
        return list(queue)

    def _isolate_engines(self) -> None:
        """Reserve up to half of the engines for suspects. Avoid those on probation, which may fail on any sentence."""
        ready = self._engines.ready
        due = sum(map(self._restraint.may_repeat, self._suspects))
        if (lacking := min(due, max(len(ready) // 2, 1)) - len(self._isolated)) > 0:
            trusted = [engine for engine in ready if not engine.is_on_probation] or ready
            eligible = (engine for engine in trusted if not engine.is_isolated and not engine.has_overdue_call)
            for engine in heapq.nsmallest(lacking, eligible, key=lambda engine: len(engine.calls)):
                self._isolated[engine], engine.is_isolated = None, True
                self._engines.refresh(engine)

    def _try_suspects(self) -> None:
        for engine in [engine for engine, call in self._isolated.items() if call is None]:
            if engine.problem or not self._suspects or engine.has_overdue_call:
                self._release(engine)
            elif not engine.all_calls:
                if suspect := self._next_suspect():
                    self._isolated[engine] = self._call_again(engine, suspect, "suspect")
                else:
                    self._release(engine)

    def _next_suspect(self) -> Flight | None:
        on_trial = {call.flights[0].key.text for call in self._isolated.values() if call}
        for flight in list(self._suspects):
            self.review(flight)
            if flight in self._suspects and flight.key.text not in on_trial and self._restraint.may_repeat(flight):
                return flight
        return None

    def _release(self, engine: Engine) -> None:
        del self._isolated[engine]
        engine.is_isolated = False
        self._engines.refresh(engine)

    def _call_again(self, engine: Engine, flight: Flight, reason: str) -> Call:
        self._retries[reason].inc()
        call = self._start(engine, [flight])
        self.review(flight)
        return call
