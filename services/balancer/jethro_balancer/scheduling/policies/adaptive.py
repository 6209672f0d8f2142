"""The default policy. It never leaves a slot idle, and chooses anew for each sentence:

1. the flow (a caller's jobs of one priority) that has been served the fewest words for its weight;
2. that flow's job with the earliest due date, which is its arrival plus a multiple of its remaining work;
3. that job's earliest sentence, unless a longer one would otherwise finish last.

Time is counted in words served, not in seconds, so the order holds for engines of any speed.
"""

from dataclasses import dataclass, field

from jethro.v1 import common_pb2
from jethro_balancer.scheduling.job import Job, PendingSentence
from jethro_balancer.scheduling.policies.base import Policy
from jethro_balancer.scheduling.ranking import Ranking

# Later jobs can overtake a job only until this many times its own size has been served.
PATIENCE = 50
# How far a flow with short jobs may get ahead of its fair share, so that they also overtake other callers' long ones.
HEAD_START_WORDS = 2000
WEIGHTS = {common_pb2.PRIORITY_INTERACTIVE: 8.0, common_pb2.PRIORITY_NORMAL: 1.0, common_pb2.PRIORITY_BULK: 1 / 8}


@dataclass(eq=False, slots=True)
class _Flow:
    weight: float
    served: float = 0.0  # words over weight, on a scale that all flows share
    served_words: int = 0
    arrivals: dict[Job, int] = field(default_factory=dict)  # `served_words` when each job came
    waiting: Ranking[Job] = field(default_factory=Ranking)


class Adaptive(Policy):
    def __init__(self, patience: float = PATIENCE) -> None:
        self._patience = patience
        self._flows: dict[tuple[str, int], _Flow] = {}
        self._waiting: Ranking[_Flow] = Ranking()
        self._waiting_weight = 0.0
        # The `served` of a flow that was never idle. A flow that starts waiting is raised to it: idling earns nothing.
        self._served = 0.0

    def open(self, job: Job) -> None:
        weight = WEIGHTS.get(job.spec.priority, 1.0)
        flow = self._flows.setdefault(_flow_name(job), _Flow(weight))
        flow.arrivals[job] = flow.served_words

    def update(self, job: Job) -> None:
        flow = self._flows[_flow_name(job)]
        if flow not in self._waiting:
            flow.served = max(flow.served, self._served)
        self._rank(flow, job)

    def take(self) -> list[PendingSentence]:
        flow = self._waiting.first()
        job = flow.waiting.first() if flow else None
        if not (flow and job):
            return []
        longest = job.longest()
        share = max(self.slots // len(self._waiting), job.running + 1)  # the slots that this job can expect
        would_be_tail = longest.words * share >= job.remaining_words - longest.words
        sentence = job.take(longest if would_be_tail else job.earliest())

        self._served += sentence.words / self._waiting_weight
        flow.served += sentence.words / flow.weight
        flow.served_words += sentence.words
        self._rank(flow, job)
        return [sentence]

    def close(self, job: Job) -> None:
        flow = self._flows[_flow_name(job)]
        self._rank(flow, job)
        del flow.arrivals[job]
        if not flow.arrivals:
            del self._flows[_flow_name(job)]

    def _rank(self, flow: _Flow, job: Job) -> None:
        if job.waiting:
            flow.waiting.set(job, flow.arrivals[job] + self._patience * job.remaining_words)
        else:
            flow.waiting.discard(job)
        self._waiting_weight += flow.weight * (bool(flow.waiting) - (flow in self._waiting))
        if first := flow.waiting.first():
            self._waiting.set(flow, flow.served + min(first.remaining_words, HEAD_START_WORDS) / flow.weight)
        else:
            self._waiting.discard(flow)


def _flow_name(job: Job) -> tuple[str, int]:
    return job.spec.caller, job.spec.priority or common_pb2.PRIORITY_NORMAL
