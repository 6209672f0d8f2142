"""Runs one pair's sentences on its engines, without I/O.

Invariants:
- After every event, no slot is free while the policy has a sentence for it. The exception is one
  engine that is being emptied for a suspect.
- A sentence is answered exactly once, by the first of its calls to succeed.
- A sentence that was running when an engine failed is a suspect. It gets one more call, alone on an
  engine, so that a second failure convicts it and harms no other sentence.
"""

from collections.abc import Iterable, Sequence
from functools import partial

import grpc

from jethro.errors import JethroError
from jethro.levels import SizeClass
from jethro.pair import Pair
from jethro_balancer import metrics
from jethro_balancer.cache import Cache
from jethro_balancer.clock import Clock, Timer
from jethro_balancer.engines import Call, Engine, Engines
from jethro_balancer.flights import Flight, Flights
from jethro_balancer.job import Job, Outcome
from jethro_balancer.policies.base import Policy

MAX_RISKED_ENGINES = 2
MAX_REFUSING_ENGINES = 3
MAX_REFUSALS_IN_A_ROW = 5

# How long a call may take, as a multiple of its expected time and at least so many seconds, before it is:
STRAGGLING = 3, 0.25  # repeated, if a slot is idle
OVERDUE = 10, 5.0  # moved to another engine, though its answer is still welcome
HOPELESS = 50, 120.0  # abandoned


class Scheduler:
    def __init__(self, pair: Pair, policy: Policy, cache: Cache, clock: Clock, engine_wait_seconds: float) -> None:
        self.pair = pair
        self.policy = policy
        self.jobs: dict[Job, Timer | None] = {}  # with its time limit, while no engine is ready
        self.size_classes: Sequence[SizeClass] = ()
        self._clock = clock
        self._engine_wait_seconds = engine_wait_seconds
        self._engines = Engines()
        self._flights = Flights(pair, cache, clock, on_answer=policy.update)
        self._last_problem = ""
        # Flights that need another call, in the order that these are served. New sentences come before stragglers.
        self._suspects: dict[Flight, None] = {}
        self._returned: dict[Flight, None] = {}
        self._stragglers: dict[Flight, None] = {}
        self._repeating: dict[Engine, Call] = {}
        self._retries = metrics.by_label(metrics.RETRIES, pair, metrics.RETRY_REASONS)
        self._call_seconds = metrics.CALL_SECONDS.labels(str(pair))

    # Jobs

    def open(self, job: Job) -> None:
        self.jobs[job] = None if self._engines.ready else self._limit_wait(job)
        self.policy.open(job)

    def submit(self, job: Job, sentences: Iterable[tuple[int, str]]) -> None:
        for sentence_id, text in sentences:
            sentence = job.receive(sentence_id, text)
            if not self._flights.recall(sentence):
                job.queue(sentence)
        self.policy.update(job)
        self._dispatch()

    def close(self, job: Job) -> None:
        """Its running calls keep their slots, because Moses cannot cancel."""
        if timer := self.jobs.pop(job):
            timer.cancel()
        job.close()
        self.policy.close(job)

    def _limit_wait(self, job: Job) -> Timer:
        def give_up() -> None:
            message = f"no {self.pair} engine has been ready for {self._engine_wait_seconds:g} s ({self._last_problem})"
            job.fail(JethroError(grpc.StatusCode.UNAVAILABLE, f"{message}; check the engines, then try again"))

        return self._clock.call_later(self._engine_wait_seconds, give_up)

    # Engines

    def admit(self, engine: Engine) -> None:
        """The engine is ready, or its slots have changed."""
        engine.problem, engine.refusals_in_a_row = "", 0
        self._reconfigure(engine)

    def eject(self, engine: Engine, problem: str) -> None:
        was_ready = not engine.problem
        engine.problem, self._last_problem = problem, f"{engine.url}: {problem}"
        if was_ready:
            metrics.EJECTIONS.labels(str(self.pair)).inc()
            engine.driver.recover()
            self._reconfigure(engine)

    def _reconfigure(self, engine: Engine) -> None:
        had_engines = bool(self._engines.ready)
        self._engines.refresh(engine)
        ready = self._engines.ready
        self.policy.configure(sum(each.slots for each in ready), self.size_classes)
        if ready:
            self._flights.model = " ".join(sorted({each.model for each in ready}))
        if had_engines != bool(ready):
            for job, timer in self.jobs.items():
                if timer:
                    timer.cancel()
                self.jobs[job] = None if ready else self._limit_wait(job)
                job.notify()
        self._dispatch()

    # Calls

    def answered(self, call: Call, outcomes: Sequence[Outcome]) -> None:
        """The engine replied, with a translation or a refusal for each flight."""
        engine, now = call.engine, self._clock.time()
        engine.last_answer = now
        self._call_seconds.observe(now - call.started)
        if not any(outcome.error for outcome in outcomes):
            engine.measure(call, now - call.started)
        self._end(call)
        for flight, outcome in zip(call.flights, outcomes, strict=True):
            flight.risked -= 1
            if outcome.error:
                engine.refusals_in_a_row += 1
                flight.refused_by[engine] = outcome
                self._retry(flight)
            else:
                engine.refusals_in_a_row = 0
                engine.translated_sentences += 1
                self._withdraw(flight)
                self._flights.settle(flight, outcome)
        if engine.refusals_in_a_row >= MAX_REFUSALS_IN_A_ROW and len(self._engines.ready) > 1:
            self.eject(engine, f"refused {engine.refusals_in_a_row} sentences in a row")
        self._dispatch()

    def lost(self, call: Call, problem: str, *, was_sent: bool) -> None:
        """No reply will come. A call that was never sent cannot be the cause."""
        self._end(call)
        for flight in call.flights:
            flight.risked -= not was_sent
            self._retry(flight)
        self.eject(call.engine, problem)
        self._dispatch()

    def _start(self, engine: Engine, flights: list[Flight], *, alone: bool = False) -> Call:
        call = Call(engine, flights, self._clock.time(), is_alone=alone)
        for flight in flights:
            flight.running_on.add(engine)
            flight.risked += 1
        engine.calls[call] = None
        self._engines.refresh(engine)
        self._watch(call, STRAGGLING)
        engine.driver.start(call)
        return call

    def _end(self, call: Call) -> None:
        if call.timer:
            call.timer.cancel()
            call.timer = None
        for flight in call.flights:
            flight.running_on.discard(call.engine)
        if self._repeating.get(call.engine) is call:
            del self._repeating[call.engine]
        del call.engine.calls[call]
        self._engines.refresh(call.engine)

    # Slow calls

    def _watch(self, call: Call, stage: tuple[int, float]) -> None:
        call.timer = self._clock.call_later(max(self._seconds_until(call, stage), 0), partial(self._check, call, stage))

    def _seconds_until(self, call: Call, stage: tuple[int, float]) -> float:
        multiple, least = stage
        return call.started + max(multiple * call.engine.expected_seconds(call), least) - self._clock.time()

    def _check(self, call: Call, stage: tuple[int, float]) -> None:
        engine = call.engine
        if self._seconds_until(call, stage) > 0.01:  # the whole engine has slowed since the timer was set
            self._watch(call, stage)
        elif stage is STRAGGLING:
            self._stragglers |= dict.fromkeys(filter(self._may_risk, call.flights))
            self._watch(call, OVERDUE)
        elif stage is OVERDUE:
            is_frozen = engine.last_answer < call.started + (self._clock.time() - call.started) / 2
            for overdue in engine.calls if is_frozen else [call]:
                overdue.is_overdue = True
                for flight in filter(self._may_risk, overdue.flights):
                    self._withdraw(flight)
                    self._suspects[flight] = None
            self._watch(call, HOPELESS)
            if is_frozen:
                self.eject(engine, "stopped answering")
        else:
            engine.driver.abandon(call)
            self.lost(call, "left a call unanswered", was_sent=True)
        self._dispatch()

    # Second calls

    def _may_risk(self, flight: Flight) -> bool:
        return flight.is_wanted and flight.risked < MAX_RISKED_ENGINES

    def _retry(self, flight: Flight) -> None:
        """One of the flight's calls has ended without a translation."""
        self._withdraw(flight)
        if flight.running_on and not any(engine.problem for engine in flight.running_on):
            return
        if self._may_risk(flight):
            (self._suspects if flight.risked else self._returned)[flight] = None
        elif flight.running_on:
            return
        elif flight.risked >= MAX_RISKED_ENGINES:
            self._flights.quarantine(flight)
        else:
            self._flights.drop(flight)

    def _withdraw(self, flight: Flight) -> None:
        for queue in (self._suspects, self._returned, self._stragglers):
            queue.pop(flight, None)

    def _still_needs_call(self, flight: Flight) -> bool:
        refused_by = flight.refused_by
        if refused_by and (len(refused_by) >= MAX_REFUSING_ENGINES or self._engines.ready.keys() <= refused_by.keys()):
            if not flight.running_on:
                self._flights.settle(flight, next(iter(refused_by.values())))
        elif flight.is_wanted:
            return True
        elif not flight.running_on:
            self._flights.drop(flight)
        self._withdraw(flight)
        return False

    # Dispatch

    def _dispatch(self) -> None:
        reserved = self._isolate_suspects()
        self._call_again(self._returned, reserved)
        while (engine := self._engines.best_free(avoid=reserved)) and (unit := self.policy.take()):
            if flights := list(filter(None, map(self._flights.board, unit))):
                self._start(engine, flights)
        self._call_again(self._stragglers, reserved)

    def _isolate_suspects(self) -> set[Engine]:
        """Start suspects on idle engines. Return the engine, if any, that must empty for the next one."""
        while self._suspects:
            flight = next(iter(self._suspects))
            if not self._still_needs_call(flight):
                continue
            engine = self._engines.nearest_to_idle()
            if engine is None or engine.calls:
                return {engine} if engine else set()
            self._withdraw(flight)
            self._retries["suspect"].inc()
            self._start(engine, [flight], alone=True)
        return set()

    def _call_again(self, queue: dict[Flight, None], reserved: set[Engine]) -> None:
        if not queue or not self._engines.best_free(avoid=reserved):
            return
        for flight in filter(self._still_needs_call, list(queue)):
            avoid = {*reserved, *flight.running_on, *flight.refused_by}
            if flight.running_on:
                # One straggler to an engine. If it is what stalled the first, the others must not share its fate.
                avoid |= self._repeating.keys()
            if engine := self._engines.best_free(avoid):
                is_straggler = bool(flight.running_on)
                self._withdraw(flight)
                self._retries["straggler" if is_straggler else "refused"].inc()
                call = self._start(engine, [flight])
                if is_straggler:
                    self._repeating[engine] = call
