"""The engines of one pair, their scheduler, and what they are known to be."""

from collections.abc import Sequence

from jethro.levels import DEFAULT_NODE_TYPE, Levels
from jethro.pair import Pair
from jethro.v1 import balancer_pb2, common_pb2
from jethro_balancer.driver import MismatchError, XmlRpcDriver
from jethro_balancer.engines import Engine
from jethro_balancer.scheduler import Scheduler

# Under half of Moses's 15 connections, so that a whole pool can reconnect at once without a stall.
DEFAULT_MOSES_SLOTS = 7
# A job's window must cover the slots while its earliest sentence, a long one, is still running.
WINDOW_PER_SLOT, MIN_WINDOW, MAX_WINDOW = 8, 128, 32_768


def window_for(slots: int) -> int:
    return min(max(WINDOW_PER_SLOT * slots, MIN_WINDOW), MAX_WINDOW)


class Fleet:
    def __init__(self, scheduler: Scheduler, slots: int | None) -> None:
        self.scheduler = scheduler
        self.kind = common_pb2.ENGINE_KIND_UNSPECIFIED  # that of the first engine to answer
        self.drivers: list[XmlRpcDriver] = []
        self._slots = slots
        self._levels: Levels | None = None

    @property
    def window(self) -> int:
        return window_for(self.scheduler.policy.slots)

    def add_engine(self, url: str) -> None:
        self.drivers.append(XmlRpcDriver(url, self.scheduler, self._admit))

    def apply_levels(self, levels: Sequence[Levels]) -> None:
        ours = [each for each in levels if Pair.parse(each.pair) == self.scheduler.pair]
        self._levels = min(ours, key=lambda each: each.node_type != DEFAULT_NODE_TYPE, default=None)
        self.scheduler.size_classes = self._levels.size_classes if self._levels else ()
        for driver in self.drivers:
            if not driver.engine.problem:
                self._admit(driver)

    def _admit(self, driver: XmlRpcDriver) -> None:
        engine, description, pair = driver.engine, driver.description, self.scheduler.pair
        if description and (served := Pair(description.source, description.target)) != pair:
            raise MismatchError(f"translates {served}, not {pair}")
        if self.kind and self.kind != driver.kind:
            raise MismatchError(f"Moses and built-in engines cannot share the pair {pair}")
        self.kind = driver.kind

        tuned = self._levels.capacity(engine.url) if self._levels else None
        known = tuned or description
        engine.slots = self._slots or (max(known.slots, 1) if known else DEFAULT_MOSES_SLOTS)
        engine.tuned_seconds_per_word = tuned.slots / tuned.words_per_second if tuned else 0.0
        engine.model = description.model if description else ""
        self.scheduler.admit(engine)

    def status(self) -> balancer_pb2.PairStatus:
        scheduler = self.scheduler
        return balancer_pb2.PairStatus(
            pair=common_pb2.Pair(source=scheduler.pair.source, target=scheduler.pair.target),
            engine_kind=self.kind,
            engines=[_engine_status(driver.engine) for driver in self.drivers],
            jobs=len(scheduler.jobs),
            queued_sentences=sum(len(job.waiting) for job in scheduler.jobs),
            running_sentences=sum(job.running for job in scheduler.jobs),
            levels=[
                balancer_pb2.CurrentLevel(
                    size_class=name, level=common_pb2.Level(parallelism=level.parallelism, unit_size=level.unit_size)
                )
                for name, level in scheduler.policy.current_levels().items()
            ],
        )


def _engine_status(engine: Engine) -> balancer_pb2.EngineStatus:
    return balancer_pb2.EngineStatus(
        url=engine.url,
        ready=not engine.problem,
        problem=engine.problem,
        model=engine.model,
        slots=engine.slots,
        busy_slots=len(engine.calls),
        translated_sentences=engine.translated_sentences,
        words_per_second=engine.slots / engine.seconds_per_word if engine.seconds_per_word else 0,
    )
