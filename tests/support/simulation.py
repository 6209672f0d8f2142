"""Runs the balancer's own scheduler and policies under a simulated clock, against simulated engines."""

import heapq
from collections import Counter
from dataclasses import dataclass
from itertools import count

from jethro.pair import Pair
from jethro.v1 import balancer_pb2
from jethro.v1.common_pb2 import WARNING_REASON_INVENTED
from jethro_balancer.engines.fleet import window_for
from jethro_balancer.scheduling.cache import Cache
from jethro_balancer.scheduling.job import Job, Outcome
from jethro_balancer.scheduling.policies import make_policy
from jethro_balancer.scheduling.scheduler import Scheduler
from jethro_balancer.scheduling.slots import Engine

DEAR = 20


@dataclass
class Timer:
    callback: object

    def cancel(self):
        self.callback = None


class SimulatedClock:
    def __init__(self):
        self.now = 0.0
        self._timers = []
        self._order = count()

    def time(self):
        return self.now

    def call_later(self, delay, callback):
        timer = Timer(callback)
        heapq.heappush(self._timers, (self.now + delay, next(self._order), timer))
        return timer

    def step(self):
        self.now, _, timer = heapq.heappop(self._timers)
        if timer.callback:
            timer.callback()


def work_of(text, words):
    return words * (DEAR if "dear" in text else 1)


class SimulatedEngine:
    """Answers in capitals. A text with "poison" kills it, one with "odd" is refused, and one with "hard" given back.

    One with "dear" costs `DEAR` times as much, and one with "stall" never ends. If the engine `batches`, a dear
    sentence takes no longer than another, and the engine reports its cost.
    """

    def __init__(self, scheduler, clock, name, slots, seconds_per_word, restart_seconds):
        self.state = Engine(name, self, slots)
        self.seconds_per_word = seconds_per_word
        self.restart_seconds = restart_seconds
        self.is_alive, self.is_frozen, self.refuses_all = True, False, False
        self.batches = False
        self.started = []  # (time, text)
        self.deaths = 0
        self._scheduler, self._clock = scheduler, clock
        self._timers = {}

    def start(self, call):
        assert len(self.state.calls) <= self.state.slots
        if not self.is_alive:
            self._clock.call_later(0, lambda: self._scheduler.lost(call, "refused", was_sent=False))
            return
        self.started += [(self._clock.now, flight.key.text) for flight in call.flights]
        work = sum(flight.words if self.batches else work_of(flight.key.text, flight.words) for flight in call.flights)
        if any("stall" in flight.key.text for flight in call.flights):
            work = 1e12
        self._timers[call] = self._clock.call_later(self.seconds_per_word * work, lambda: self._finish(call))

    def abandon(self, call):
        self._timers.pop(call).cancel()

    def check(self):
        if self.is_alive and not self.is_frozen:
            self._scheduler.probed(self.state)

    def recover(self):
        def probe():
            self._scheduler.admit(self.state) if self.is_alive and not self.is_frozen else self.recover()

        self._clock.call_later(0.5, probe)

    def kill(self):
        self.deaths += 1
        self.is_alive = self.is_frozen = False
        while self._timers:
            call, timer = self._timers.popitem()
            timer.cancel()
            self._scheduler.lost(call, "died", was_sent=True)
        if self.restart_seconds is not None:
            self._clock.call_later(self.restart_seconds, lambda: setattr(self, "is_alive", True))

    def _finish(self, call):
        texts = [flight.key.text for flight in call.flights]
        if self.is_frozen:
            self._timers[call] = self._clock.call_later(1, lambda: self._finish(call))
        elif any("poison" in text for text in texts):
            self.kill()
        else:
            del self._timers[call]
            costs = (self.batches * 0.001 * work_of(flight.key.text, flight.words) for flight in call.flights)
            outcomes = (
                self._outcome(text)._replace(cost_seconds=cost) for text, cost in zip(texts, costs, strict=True)
            )
            self._scheduler.answered(call, list(outcomes))

    def _outcome(self, text):
        if self.refuses_all or "odd" in text:
            return Outcome(error="refused")
        return Outcome(error="invented", reason=WARNING_REASON_INVENTED) if "hard" in text else Outcome(text.upper())


class SimulatedJob:
    """Plays the parser: keeps one window of sentences ahead of the last that it could release in order."""

    def __init__(self, simulation, texts, spec):
        self.texts = texts
        self.outcomes = {}
        self.answer_counts = Counter()
        self.arrived = self.ended = self.first_output = None
        self._simulation = simulation
        self._sent = self._released = 0
        self._is_woken = False
        self.job = Job(balancer_pb2.Job(words=sum(text.count(" ") + 1 for text in texts), **spec), self._wake)

    @property
    def seconds(self):
        return self.ended - self.arrived

    @property
    def translations(self):
        return [self.outcomes[index].text or None for index in range(len(self.texts))]

    def arrive(self):
        self.arrived = self._simulation.clock.now
        self._simulation.scheduler.open(self.job)
        self._step()

    def end(self):
        if self.ended is None:
            self.ended = self._simulation.clock.now
            self._simulation.scheduler.close(self.job)
            self._simulation.unfinished -= 1

    def _wake(self):
        if not self._is_woken:
            self._is_woken = True
            self._simulation.clock.call_later(0, self._step)

    def _step(self):
        self._is_woken = False
        if self.ended is not None:
            return
        self.answer_counts.update(index for index, _ in self.job.answers)
        self.outcomes.update(self.job.answers)
        self.job.answers.clear()
        while self._released in self.outcomes:
            self._released += 1
            self.first_output = self.first_output or self._simulation.clock.now
        scheduler = self._simulation.scheduler
        end = min(self._released + window_for(scheduler.policy.slots), len(self.texts))
        if self.job.failure or self._released == len(self.texts):
            self.end()
        elif end > self._sent:
            start, self._sent = self._sent, end
            scheduler.submit(self.job, [self.job.receive(index, self.texts[index]) for index in range(start, end)])


class Simulation:
    def __init__(self, policy="adaptive", *, cache_bytes=0, level_period=10.0, engine_wait=30.0):
        """`policy` is a name, or a function of the clock."""
        self.clock = SimulatedClock()
        policy = make_policy(policy, self.clock, level_period) if isinstance(policy, str) else policy(self.clock)
        self.cache = Cache(cache_bytes)
        self.scheduler = Scheduler(Pair("es", "en"), policy, self.cache, self.clock, engine_wait)
        self.engines = []
        self.unfinished = 0

    def add_engine(self, slots, seconds_per_word=0.01, restart_seconds=None):
        name = f"engine-{len(self.engines)}"
        engine = SimulatedEngine(self.scheduler, self.clock, name, slots, seconds_per_word, restart_seconds)
        self.engines.append(engine)
        self.scheduler.admit(engine.state)
        return engine

    def add_job(self, texts, at=0.0, **spec):
        job = SimulatedJob(self, texts, spec)
        self.unfinished += 1
        self.at(at, job.arrive)
        return job

    def at(self, time, callback):
        self.clock.call_later(max(time - self.clock.now, 0), callback)

    def run(self, after_each_event=None, limit_seconds=1e6):
        while self.unfinished:
            self.clock.step()
            assert self.clock.now < limit_seconds, "a job never ended"
            if after_each_event:
                after_each_event()


def sentences(number, words=10, name="s"):
    return [f"{name}{index}" + " w" * (words - 1) for index in range(number)]
