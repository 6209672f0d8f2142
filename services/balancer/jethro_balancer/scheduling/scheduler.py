"""Runs one pair's sentences on its engines, without I/O.

Invariants:
- After every event, no slot is free while the policy has a sentence for it, except on an engine that
  is isolated for a suspect (see `recovery`), or whose slots other pairs are waiting for (see `SharedSlots`).
  The policy has none of a caller that is at its limit (see `restraint`).
- A sentence is answered exactly once, by the first of its calls to succeed.
"""

from collections.abc import Iterable, Mapping, Sequence

import grpc

from jethro.errors import JethroError
from jethro.levels import SizeClass
from jethro.pair import Pair
from jethro_balancer import metrics
from jethro_balancer.scheduling.cache import Cache
from jethro_balancer.scheduling.clock import Clock, Timer
from jethro_balancer.scheduling.costs import Costs
from jethro_balancer.scheduling.flights import MAX_FAILURES, Flights
from jethro_balancer.scheduling.job import Job, Outcome, PendingSentence
from jethro_balancer.scheduling.lateness import Lateness
from jethro_balancer.scheduling.policies.base import Policy
from jethro_balancer.scheduling.recovery import Recovery
from jethro_balancer.scheduling.restraint import Restraint
from jethro_balancer.scheduling.slots import Call, Delay, Engine, Engines, Flight

ORDINARY_COST = 3  # an overdue call that cost up to this many times its words was late for another reason
_NO_ENGINE = "none is running"


class Scheduler:
    def __init__(self, pair: Pair, policy: Policy, cache: Cache, clock: Clock, engine_wait_seconds: float) -> None:
        self.pair = pair
        self.policy = policy
        self.jobs: dict[Job, Timer | None] = {}  # with its time limit, while no engine is ready or loading
        self.size_classes: Sequence[SizeClass] = ()
        self.wake_seconds = 0  # set while a pool that scales to zero has no pod ready: how long jobs wait for one
        self.last_job_end = float("-inf")
        self._clock = clock
        self._engine_wait_seconds = engine_wait_seconds
        self._engines = Engines(self._dispatch)
        self._flights = Flights(pair, cache, clock, on_answer=policy.answered)
        self._last_problem = _NO_ENGINE
        self._costs = Costs()
        self._lateness = Lateness(clock, self)
        self._restraint = Restraint(policy, clock)
        self._recovery = Recovery(pair, self._engines, self._flights, self._restraint, self._start)
        self._ejections = metrics.EJECTIONS.labels(str(pair))
        self._call_seconds = metrics.CALL_SECONDS.labels(str(pair))

    @property
    def awaits_model(self) -> bool:
        """Whether no engine is ready, but one is loading the pair's model."""
        return bool(self._engines.loading) and not self._engines.ready

    @property
    def awaits_pod(self) -> bool:
        return bool(self.wake_seconds) and not self._engines.ready

    # Jobs

    def open(self, job: Job) -> None:
        self.jobs[job] = self._limit_wait(job)
        self.policy.open(job)

    def submit(self, job: Job, sentences: Iterable[PendingSentence]) -> None:
        if job.is_closed:
            return
        for sentence in sentences:
            if not self._flights.recall(sentence):
                job.queue(sentence)
        self._restraint.see(job.flow.caller)
        self.policy.update(job)
        self._dispatch()

    def close(self, job: Job) -> None:
        """Forget a job. Its running calls keep their slots, because Moses cannot cancel."""
        self.last_job_end = self._clock.time()
        if timer := self.jobs.pop(job):
            timer.cancel()
        if not job.is_closed:
            self.withdraw(job)

    def withdraw(self, job: Job) -> None:
        """Start no more of a job's sentences."""
        job.close()
        self.policy.close(job)

    def fail_jobs(self, error: JethroError, only_accepted: bool = False) -> None:
        for job in [job for job in self.jobs if not job.is_closed and (job.is_accepted or not only_accepted)]:
            job.fail(error)
            self.withdraw(job)

    def _limit_wait(self, job: Job, waited_seconds: float = 0.0) -> Timer | None:
        if self._engines.ready or self._engines.loading:
            return None
        seconds = self.wake_seconds or self._engine_wait_seconds

        def give_up() -> None:
            if self.wake_seconds > seconds:  # the pool has gone to zero meanwhile
                self.jobs[job] = self._limit_wait(job, seconds)
                return
            message = f"no {self.pair} engine has been ready for {seconds:g} s ({self._last_problem})"
            suspects = "the pool's autoscaler and pods" if self.wake_seconds else "the engines"
            job.fail(JethroError(grpc.StatusCode.UNAVAILABLE, f"{message}; check {suspects}, then try again"))

        return self._clock.call_later(seconds - waited_seconds, give_up)

    # Engines

    def admit(self, engine: Engine) -> None:
        """Put an engine into use, or take note that its slots have changed."""
        engine.problem, engine.refusals_in_a_row, engine.is_loading = "", 0, False
        self._reconfigure(engine)
        self._dispatch()

    def probed(self, engine: Engine) -> None:
        """The engine has passed a probe."""
        engine.last_probe = self._clock.time()

    def eject(self, engine: Engine, problem: str) -> None:
        was_ready = not engine.problem
        engine.problem, self._last_problem = problem, f"{engine.url}: {problem}"
        if was_ready:
            self._ejections.inc()
            engine.is_on_probation, engine.last_ejection = True, self._clock.time()
            engine.driver.recover()
        if was_ready or engine.is_loading:
            engine.is_loading = False
            self._reconfigure(engine)
        self._dispatch()

    def await_model(self, engine: Engine) -> None:
        """Take an engine out of use while it loads the pair's model. That is no fault, and jobs wait without limit."""
        if not engine.is_loading:
            engine.problem, engine.is_loading = "is loading the model", True
            self._reconfigure(engine)
            self._dispatch()

    def set_aside(self, engine: Engine, problem: str) -> None:
        """Stop using an engine that lacks the pair's model, and stop waiting for it. That is no fault."""
        engine.problem, engine.is_loading, self._last_problem = problem, False, f"{engine.url}: {problem}"
        self._reconfigure(engine)

    def retire(self, engine: Engine) -> None:
        engine.is_retired, engine.is_loading, engine.problem = True, False, "is leaving"
        self._last_problem = _NO_ENGINE
        self._reconfigure(engine)
        self._dispatch()

    def set_shares(self, shares: Mapping[Engine, int | None]) -> None:
        if changed := [engine for engine, share in shares.items() if engine.share != share]:
            for engine in changed:
                engine.share = shares[engine]
            self._reconfigure(*changed)
            self._dispatch()

    def _reconfigure(self, *engines: Engine) -> None:
        before = bool(self._engines.ready), self.awaits_model
        for engine in engines:
            self._engines.refresh(engine)
        ready = self._engines.ready
        self.policy.configure(sum(each.usable_slots for each in ready), self.size_classes)
        if ready:
            self._flights.models = frozenset(each.model_id for each in ready)
        if before != (bool(ready), self.awaits_model):
            for job, timer in self.jobs.items():
                if timer:
                    timer.cancel()
                self.jobs[job] = self._limit_wait(job)
                job.notify()

    # Calls

    def answered(self, call: Call, outcomes: Sequence[Outcome]) -> None:
        """End a call with its reply: a translation or a refusal for each flight."""
        engine, now = call.engine, self._clock.time()
        engine.last_answer = now
        self._call_seconds.observe(now - call.started)
        if not any(outcome.is_failure for outcome in outcomes):
            engine.measure(call, now - call.started)
        self._end(call)
        cost = self._charge(call, outcomes[0])
        is_in_time = call.delay is not Delay.OVERDUE or cost <= ORDINARY_COST * call.words
        for flight, outcome in zip(call.flights, outcomes, strict=True):
            engine.failures_in_a_row = engine.failures_in_a_row + 1 if outcome.error else 0
            if not outcome.is_failure:
                engine.note_translation([refuser for refuser, _ in flight.refusals])
                if is_in_time:
                    self._restraint.acquit(flight)
                self._flights.settle(flight, outcome, call.model)
            elif len(outcomes) == 1:  # one sentence can spoil a whole unit's reply
                engine.refusals_in_a_row += 1
                flight.refusals.append((engine, outcome))
            if outcome.is_failure or not self._recovery.is_idle:
                self._recovery.review(flight)
        for refuser in [refuser for flight in call.flights for refuser, _ in flight.refusals]:
            if refuser.is_proven_to_refuse and len(self._engines.ready) > 1:
                self.eject(refuser, f"refused {refuser.refusals_in_a_row} sentences in a row")
        self._dispatch()

    def lost(self, call: Call, problem: str, *, was_sent: bool) -> None:
        """End a call that will get no reply, and eject its engine. Blame its flights if they could be the cause."""
        self._end(call)
        for flight in call.flights:
            if was_sent and not call.engine.is_retired:
                self._flights.blame(flight)
            if flight.failures >= MAX_FAILURES:
                self._restraint.strike(flight)
            self._recovery.review(flight)
        self.eject(call.engine, problem)

    def returned(self, call: Call) -> None:
        """End a call that its engine handed back for lack of the model. Neither it nor the engine is at fault."""
        self._end(call)
        for flight in call.flights:
            self._recovery.review(flight)
        self._dispatch()

    def _dispatch(self) -> None:
        self._start_calls()
        if excess := self._restraint.excess_calls(self._engines.ready):
            for call in excess:
                self._give_up(call)
            self._start_calls()

    def _start_calls(self) -> None:
        if not self._recovery.is_idle:
            self._recovery.before_new_sentences()
        while (engine := self._engines.best_free()) and (unit := self.policy.take()):
            flights = list(filter(None, map(self._flights.join_or_start, unit)))
            for suspect in [flight for flight in flights if flight.failures]:
                flights.remove(suspect)
                self._recovery.review(suspect)
            if flights:
                self._start(engine, flights)
        if not self._recovery.is_idle:
            self._recovery.after_new_sentences()

    def _charge(self, call: Call, outcome: Outcome | None) -> float:
        """Return the call's cost in words, and charge it, unless its engine failed meanwhile."""
        flight, words = call.flights[0], call.flights[0].words
        cost = self._costs.of_call(words, self._clock.time() - call.started, outcome)
        if call.engine.last_ejection < call.started:
            self.policy.charge(flight.flow, words, flight.prepaid, cost)
            flight.prepaid = 0
        return cost

    def _start(self, engine: Engine, flights: list[Flight]) -> Call:
        call = Call(engine, flights, self._clock.time(), engine.model_id, is_repeat=bool(flights[0].calls))
        for flight in flights:
            flight.calls.append(call)
        engine.calls[call] = None
        if engine.shared:
            engine.shared.add(call)
        self._engines.refresh(engine)
        self._restraint.call_started(call)
        self._lateness.watch(call)
        engine.driver.start(call)
        return call

    def _end(self, call: Call) -> None:
        self._lateness.forget(call)
        for flight in call.flights:
            flight.calls.remove(call)
        del call.engine.calls[call]
        if call.engine.shared:
            call.engine.shared.remove(call)
        self._engines.refresh(call.engine)
        self._restraint.call_ended(call)
        self._recovery.call_ended(call)

    # Slow calls

    def late(self, call: Call, delay: Delay, is_frozen: bool) -> None:
        if is_frozen:
            call.engine.last_ejection = self._clock.time()  # before the review, which makes suspects by it
        elif delay is Delay.OVERDUE:
            call.engine.failures_in_a_row += 1
            self._recovery.call_stalled(call)
        for each in call.engine.calls if is_frozen else [call]:
            each.delay = delay
            for flight in each.flights:
                if delay is Delay.OVERDUE:
                    self._restraint.strike(flight)
                self._recovery.review(flight)
        if is_frozen:
            self.eject(call.engine, "stopped answering")
        else:
            self._dispatch()

    def timed_out(self, call: Call) -> None:
        """Abandon a call. Its engine is at fault if it has failed meanwhile, or another has translated the sentence."""
        if call.engine.has_outlived(call) and not call.flights[0].is_translated:
            self._give_up(call)
            self._dispatch()
        else:
            call.engine.driver.abandon(call)
            self.lost(call, "left a call unanswered", was_sent=True)

    def _give_up(self, call: Call) -> None:
        call.engine.driver.abandon(call)
        self._end(call)
        self._charge(call, None)
        for flight in call.flights:
            flight.stalls += 1
            self._flights.blame(flight)
            self._recovery.review(flight)
