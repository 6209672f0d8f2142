"""The default policy. It never leaves a slot idle, and chooses anew for each sentence:

1. the flow (a caller's jobs of one priority) that has been served the least for its weight;
2. that flow's job with the earliest due date, which is its arrival plus a multiple of its remaining work;
3. that job's earliest sentence, unless a longer one would otherwise finish last.

Time is counted in words served, not in seconds, so the order holds for engines of any speed. Between flows these are
words of ordinary text: a flow is charged an estimate when its sentence starts, and the true cost when the call ends.
"""

from collections import OrderedDict
from dataclasses import dataclass, field

from jethro.v1 import common_pb2
from jethro_balancer.scheduling.job import FlowName, Job, PendingSentence
from jethro_balancer.scheduling.policies.base import Policy
from jethro_balancer.scheduling.ranking import Ranking

# Later jobs can overtake a job only until this many times its own size has been served.
PATIENCE = 50
# How far a flow with short jobs may get ahead of its fair share, so that they also overtake other callers' long ones.
HEAD_START_WORDS = 2000
WEIGHTS = {common_pb2.PRIORITY_INTERACTIVE: 8.0, common_pb2.PRIORITY_NORMAL: 1.0, common_pb2.PRIORITY_BULK: 1 / 8}
MAX_IDLE_FLOWS = 4096  # kept for their debts, which a caller could otherwise shed by ending its jobs
_DECAY = 0.9  # the weight that a flow's earlier calls keep at each new one


@dataclass(eq=False, slots=True)
class _Flow:
    caller: str
    weight: float
    served: float = 0.0  # words over weight, on a scale that all flows share
    served_words: int = 0
    charged: float = 0.0  # words, since it last came back from being idle
    arrivals: dict[Job, int] = field(default_factory=dict)  # `served_words` when each job came
    waiting: Ranking[Job] = field(default_factory=Ranking)
    recent_cost: float = 1.0  # decaying sums over its calls
    recent_words: float = 1.0

    @property
    def price(self) -> float:
        """What one of its words is likely to cost."""
        return self.recent_cost / self.recent_words

    def pay(self, words: float) -> None:
        self.served += words / self.weight
        self.charged += words


class Adaptive(Policy):
    heeds_callers = True

    def __init__(self, patience: float = PATIENCE) -> None:
        self._patience = patience
        self._flows: dict[FlowName, _Flow] = {}
        self._idle: OrderedDict[FlowName, _Flow] = OrderedDict()  # those without jobs
        self._held: set[str] = set()
        self._waiting: Ranking[_Flow] = Ranking()
        self._waiting_weight = 0.0
        # The `served` of a flow that was never idle. A flow that starts waiting is raised to it: idling earns nothing.
        self._served = 0.0

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def open(self, job: Job) -> None:
        if flow := self._idle.pop(job.flow, None):
            # It starts afresh, but for a larger debt. Jobs that cost nothing must not wear that down.
            flow.served -= min(max(flow.charged, 0), HEAD_START_WORDS) / flow.weight
            flow.charged = 0
        flow = flow or self._flows.get(job.flow) or _Flow(job.flow.caller, WEIGHTS.get(job.flow.priority, 1.0))
        self._flows[job.flow] = flow
        flow.arrivals[job] = flow.served_words

    def update(self, job: Job) -> None:
        self._rank_job(self._flows[job.flow], job)

    def answered(self, job: Job) -> None:
        """No rank depends on how many of a job's sentences are running."""

    def take(self) -> list[PendingSentence]:
        flow = self._waiting.first()
        job = flow.waiting.first() if flow else None
        if not (flow and job):
            return []
        longest = job.longest()
        share = max(self.slots // len(self._waiting), job.running + 1)  # the slots that this job can expect
        would_be_tail = longest.words * share >= job.remaining_words - longest.words
        sentence = job.take(longest if would_be_tail else job.earliest())

        # Newcomers start near the flow being served, so that nobody gains or loses by a third flow's large debt.
        reach = HEAD_START_WORDS / min(flow.weight, 1.0)
        self._served = min(max(self._served, flow.served - reach), flow.served + reach)
        sentence.prepaid = sentence.words * flow.price
        self._served += sentence.prepaid / self._waiting_weight
        flow.pay(sentence.prepaid)
        flow.served_words += sentence.words
        self._rank_job(flow, job)
        return [sentence]

    def charge(self, name: FlowName, words: int, prepaid: float, cost: float) -> None:
        if flow := self._flows.get(name) or self._idle.get(name):
            flow.pay(cost - prepaid)
            flow.recent_cost = _DECAY * flow.recent_cost + cost
            flow.recent_words = _DECAY * flow.recent_words + words
            self._rank(flow)

    def hold(self, caller: str, is_held: bool) -> None:
        (self._held.add if is_held else self._held.discard)(caller)
        for flow in self._flows.values():
            if flow.caller == caller:
                self._rank(flow)

    def close(self, job: Job) -> None:
        flow = self._flows[job.flow]
        self._rank_job(flow, job)
        del flow.arrivals[job]
        if not flow.arrivals:
            flow.waiting = Ranking()  # its outdated entries would keep their jobs in memory
            self._idle[job.flow] = self._flows.pop(job.flow)
            if len(self._idle) > MAX_IDLE_FLOWS:
                self._idle.popitem(last=False)

    def _rank_job(self, flow: _Flow, job: Job) -> None:
        if job.waiting:
            flow.waiting.set(job, flow.arrivals[job] + self._patience * job.remaining_words)
        else:
            flow.waiting.discard(job)
        self._rank(flow)

    def _rank(self, flow: _Flow) -> None:
        first, was_waiting = None if flow.caller in self._held else flow.waiting.first(), flow in self._waiting
        self._waiting_weight += flow.weight * (bool(first) - was_waiting)
        if not first:
            self._waiting.discard(flow)
            return
        if not was_waiting:
            flow.served = max(flow.served, self._served)
        self._waiting.set(flow, flow.served + min(first.remaining_words * flow.price, HEAD_START_WORDS) / flow.weight)
