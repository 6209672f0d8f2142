"""Keeps a caller whose sentences stall engines from taking the slots that others need.

Charging for engine time is not enough there, because a free slot goes to whoever waits, and a stalled call keeps it for
minutes. So each sentence that becomes overdue, or is quarantined, is a strike against its caller. The strike is
withdrawn if another call translates the sentence in time, since the engine was then at fault.

A caller with several strikes is restrained, while the pair has another caller that is not. It may then have one call
running, and more as its sentences come back in time.
"""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field

from jethro_balancer.scheduling.clock import Clock
from jethro_balancer.scheduling.policies.base import Policy
from jethro_balancer.scheduling.slots import Call, Delay, Engine, Flight

STRIKES = 3  # that restrain a caller; fewer do if they are over half the slots
MEMORY_SECONDS = 600.0  # for strikes, and for callers that have left
_REMEMBERED_CALLERS = 64
_ELSEWHERE = "\0"  # stands for the callers of other balancers and pairs


@dataclass(slots=True)
class _Record:
    strikes: OrderedDict[int, float] = field(default_factory=OrderedDict)  # their expiries, by the flight's number
    in_time: int = 0  # sentences since the last strike


class Restraint:
    def __init__(self, policy: Policy, clock: Clock) -> None:
        self._policy = policy
        self._clock = clock
        self._calls: dict[str, dict[Call, None]] = {}
        self._records: dict[str, _Record] = {}  # only for callers with strikes
        self._last_seen: OrderedDict[str, float] = OrderedDict()
        self._room: dict[str, int] = {}  # for each restrained caller, the calls that it may still start

    def __contains__(self, caller: str) -> bool:
        return caller in self._room

    def see(self, caller: str) -> None:
        """The caller has sent sentences."""
        self._last_seen[caller] = self._clock.time()
        self._last_seen.move_to_end(caller)
        if len(self._last_seen) > _REMEMBERED_CALLERS:
            self._last_seen.popitem(last=False)
        for each in list(self._records):
            self._review(each)

    def call_started(self, call: Call) -> None:
        self._calls.setdefault(call.caller, {})[call] = None
        self._review(call.caller)

    def call_ended(self, call: Call) -> None:
        del self._calls[call.caller][call]
        if not self._calls[call.caller]:
            del self._calls[call.caller]
        self._review(call.caller)

    def strike(self, flight: Flight) -> None:
        if self._policy.heeds_callers and not flight.is_translated:
            record = self._records.setdefault(flight.flow.caller, _Record())
            record.strikes.setdefault(flight.number, self._clock.time() + MEMORY_SECONDS)
            record.in_time = 0
            self._review(flight.flow.caller)

    def acquit(self, flight: Flight) -> None:
        """The sentence was translated in time."""
        if record := self._records.get(flight.flow.caller):
            record.strikes.pop(flight.number, None)
            record.in_time += 1
            self._review(flight.flow.caller)

    def may_repeat(self, flight: Flight) -> bool:
        """Whether a flight may have another call. One late flight at a time always may, to clear its caller."""
        if self._room.get(caller := flight.flow.caller, 1) > 0:
            return True
        return bool(flight.calls) and not any(call.is_repeat for call in self._calls.get(caller, ()))

    def excess_calls(self, engines: Iterable[Engine]) -> list[Call]:
        """While others wait, restrained callers' overdue calls beyond half the slots. The oldest are left out."""
        if not self._records:
            return []
        if any(engine.is_wanted_elsewhere for engine in engines):
            self.see(_ELSEWHERE)
        elif not self._policy.has_waiting:
            return []
        calls = [call for caller in self._room for call in self._calls.get(caller, ())]
        overdue = (call for call in calls if call.delay is Delay.OVERDUE)
        stalled = [call for call in overdue if not call.engine.problem and call.engine.last_heard > call.started]
        return sorted(stalled, key=lambda call: call.started)[self._policy.slots // 2 :]

    def _review(self, caller: str) -> None:
        if not (record := self._records.get(caller)):
            return
        while record.strikes and next(iter(record.strikes.values())) <= self._clock.time():
            record.strikes.popitem(last=False)
        was_held = self._room.pop(caller, 1) <= 0
        if self._offends(caller) and self._has_blameless_caller():
            self._room[caller] = 1 + record.in_time // len(record.strikes) - len(self._calls.get(caller, ()))
        if not record.strikes:
            del self._records[caller]
        if (is_held := self._room.get(caller, 1) <= 0) != was_held:
            self._policy.hold(caller, is_held)

    def _offends(self, caller: str) -> bool:
        record = self._records.get(caller)
        return record is not None and len(record.strikes) >= min(STRIKES, self._policy.slots // 2 + 1)

    def _has_blameless_caller(self) -> bool:
        since = self._clock.time() - MEMORY_SECONDS
        return any(seen > since and not self._offends(caller) for caller, seen in reversed(self._last_seen.items()))
