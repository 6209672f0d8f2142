"""The engines of one pair, their scheduler, and what they are known to be."""

from collections.abc import Collection, Mapping, Sequence

import grpc

from jethro.errors import JethroError
from jethro.pair import Pair
from jethro.v1 import balancer_pb2, common_pb2
from jethro_balancer.engines.connections import Pool, SslContexts
from jethro_balancer.engines.driver import MismatchError, XmlRpcDriver
from jethro_balancer.engines.members import Member, PoolLevels, levels_for, size_classes_for
from jethro_balancer.replicas.shares import Load, Usage
from jethro_balancer.scheduling.scheduler import Scheduler

# Under half of Moses's 15 connections, so that a whole pool can reconnect at once without a stall.
DEFAULT_MOSES_SLOTS = 7
# A job's window must cover the slots while its earliest sentence, a long one, is still running.
WINDOW_PER_SLOT, MIN_WINDOW, MAX_WINDOW = 8, 128, 32_768


def window_for(slots: int) -> int:
    return min(max(WINDOW_PER_SLOT * slots, MIN_WINDOW), MAX_WINDOW)


class Fleet:
    def __init__(self, scheduler: Scheduler, slots: int | None, ssl_contexts: SslContexts | None = None) -> None:
        self.scheduler = scheduler
        self.kind = common_pb2.ENGINE_KIND_UNSPECIFIED  # that of the first engine to answer
        self.drivers: dict[str, XmlRpcDriver] = {}
        self._members: dict[str, Member] = {}
        self._retired: list[XmlRpcDriver] = []
        self._slots = slots
        self._ssl_contexts = ssl_contexts
        self._levels: Sequence[PoolLevels] = ()
        self._is_shared = False

    @property
    def window(self) -> int:
        return window_for(self.scheduler.policy.slots)

    def set_members(self, members: Collection[Member]) -> None:
        """An engine that is no longer a member gets no new sentences, and finishes those that it has."""
        before, self._members = self._members, {member.url: member for member in members}
        self._retired = [driver for driver in self._retired if driver.engine.calls]
        for url in before.keys() - self._members.keys():
            self._retired.append(self.drivers.pop(url))
            self._retired[-1].retire()
        for url, member in self._members.items():
            if url not in before:
                self.drivers[url] = XmlRpcDriver(Pool(url, self._ssl_contexts), self.scheduler, self._admit)
                self.drivers[url].engine.share = 0 if self._is_shared else None
            elif member != before[url] and not self.drivers[url].engine.problem:
                self._admit(self.drivers[url])

    def apply_levels(self, levels: Sequence[PoolLevels]) -> None:
        self._levels = [each for each in levels if Pair.parse(each.levels.pair) == self.scheduler.pair]
        for driver in self.drivers.values():
            if not driver.engine.problem:
                self._admit(driver)

    def load(self) -> Load:
        """An ejected engine is listed while it has calls, which still occupy its slots."""
        engines = [driver.engine for driver in self.drivers.values()]
        usage = {each.url: Usage(each.slots, len(each.calls)) for each in engines if each.calls or not each.problem}
        return Load(sum(job.unanswered for job in self.scheduler.jobs), usage)

    def set_shares(self, shares: Mapping[str, int] | None) -> None:
        """`None` where no other balancer uses these engines."""
        self._is_shared = shares is not None
        engines = (driver.engine for driver in self.drivers.values())
        self.scheduler.set_shares({each: None if shares is None else shares.get(each.url, 0) for each in engines})

    def close(self) -> None:
        for driver in (*self.drivers.values(), *self._retired):
            driver.close()

    def _admit(self, driver: XmlRpcDriver) -> None:
        engine, description, pair = driver.engine, driver.description, self.scheduler.pair
        if description and (served := Pair(description.source, description.target)) != pair:
            raise MismatchError(f"translates {served}, not {pair}")
        if self.kind and self.kind != driver.kind:
            self._leave_kind(driver)
        self.kind = driver.kind

        member = self._members[engine.url]
        levels = driver.levels = levels_for(member, self._levels)
        tuned = levels.capacity(engine.url) if levels else None
        untuned_slots = member.slots or (max(description.slots, 1) if description else DEFAULT_MOSES_SLOTS)
        engine.slots = self._slots or (tuned.slots if tuned else untuned_slots)
        engine.tuned_seconds_per_word = tuned.slots / tuned.words_per_second if tuned else 0.0
        engine.model, engine.generation = description.model if description else "", member.generation
        self.scheduler.size_classes = size_classes_for(
            [each.levels for each in self.drivers.values() if each.levels],
            sum(each.engine.slots for each in self.drivers.values()),
        )
        self.scheduler.admit(engine)

    def _leave_kind(self, newcomer: XmlRpcDriver) -> None:
        """A pair changes its kind only once all its old engines have gone. Its jobs were written for those."""
        pair = self.scheduler.pair
        if any(driver.engine.slots for driver in self.drivers.values() if driver is not newcomer):
            raise MismatchError(f"Moses and built-in engines cannot share the pair {pair}")
        for job in list(self.scheduler.jobs):
            job.fail(JethroError(grpc.StatusCode.UNAVAILABLE, f"{pair} changed to another kind of engine; try again"))
            self.scheduler.withdraw(job)

    def status(self) -> balancer_pb2.PairStatus:
        scheduler = self.scheduler
        drivers = *self.drivers.values(), *(driver for driver in self._retired if driver.engine.calls)
        return balancer_pb2.PairStatus(
            pair=common_pb2.Pair(source=scheduler.pair.source, target=scheduler.pair.target),
            engine_kind=self.kind,
            engines=map(_engine_status, drivers),
            jobs=len(scheduler.jobs),
            queued_sentences=sum(len(job.waiting) for job in scheduler.jobs),
            running_sentences=sum(job.running for job in scheduler.jobs),
            backlog_words=sum(job.backlog_words for job in scheduler.jobs),
            levels=[
                balancer_pb2.CurrentLevel(
                    size_class=name, level=common_pb2.Level(parallelism=level.parallelism, unit_size=level.unit_size)
                )
                for name, level in scheduler.policy.current_levels().items()
            ],
        )


def _engine_status(driver: XmlRpcDriver) -> balancer_pb2.EngineStatus:
    engine = driver.engine
    return balancer_pb2.EngineStatus(
        url=engine.url,
        ready=not engine.problem,
        problem=engine.problem,
        model=engine.model,
        slots=engine.slots,
        share=engine.usable_slots,
        busy_slots=len(engine.calls),
        translated_sentences=engine.translated_sentences,
        words_per_second=engine.slots / engine.seconds_per_word if engine.seconds_per_word else 0,
        tuned_on=driver.levels.node_type if driver.levels else "",
    )
