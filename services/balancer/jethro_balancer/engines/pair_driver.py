"""The driver of one pair on an engine of many pairs.

The scheduler sees an engine of its own, which is ready while the pair's model is loaded. So sentences wait for a model
in the queue, where they hold no slot and cannot be taken for late. While the pair has no job, this runs no task.
"""

import asyncio
from dataclasses import replace

import structlog

from jethro.moses_protocol.connection import NoReplyError
from jethro.moses_protocol.many_pairs import NOT_LOADED, TRANSLATE_METHOD, ModelStatus
from jethro.transport.backoff import backoff
from jethro_balancer.engines import probing
from jethro_balancer.engines.driver import Driver, ModelNotLoadedError, OnProbed
from jethro_balancer.engines.kinds.base import Profile
from jethro_balancer.engines.kinds.builtin import BUILTIN
from jethro_balancer.engines.kinds.reply import refusal
from jethro_balancer.engines.many_pair_engine import ManyPairEngine
from jethro_balancer.scheduling.job import Outcome
from jethro_balancer.scheduling.scheduler import Scheduler
from jethro_balancer.scheduling.slots import Call

MAX_LOST_LOADS = 2  # a model that kills its engine, as by needing too much memory, is not asked for without end

_NOT_LOADED = refusal(NOT_LOADED)

log = structlog.get_logger()


class PairDriver(Driver):
    def __init__(self, host: ManyPairEngine, scheduler: Scheduler, on_probed: OnProbed) -> None:
        super().__init__(host.member.url, scheduler)
        self.engine.shared = host.shared
        self.first_probe.set()
        self._host = host
        self._on_probed = on_probed
        self._pair = scheduler.pair
        self._loading: asyncio.Task[None] | None = None
        self._waits = backoff(probing.FIRST_BACKOFF_SECONDS, probing.MAX_BACKOFF_SECONDS)
        self._translated_at_ejection = 0

    def prepare(self) -> None:
        """Have the model loaded. After a pause the engine is always asked, since it may have replaced the model."""
        is_current = not self._host.problem and self._host.model_of(self._pair).name == self.engine.model
        is_in_use = is_current and not self.engine.problem and len(self._scheduler.jobs) > 1
        if is_in_use or self._is_asking or self.engine.is_retired:
            return
        if self._host.problem:
            self._scheduler.eject(self.engine, self._host.problem)
        else:
            self._scheduler.await_model(self.engine)
        self._keep_loading(after_seconds=0)

    def check(self) -> None:
        if self._scheduler.jobs:
            self._keep_loading(after_seconds=0)  # an engine answers at once for a model that it has

    def recover(self) -> None:
        log.warning("engine ejected", engine=self.engine.url, pair=str(self._pair), problem=self.engine.problem)
        self._host.probe_soon()
        if self._translated_at_ejection < self.engine.translated_sentences:  # it has worked since the last time
            self._translated_at_ejection = self.engine.translated_sentences
            self._waits = backoff(probing.FIRST_BACKOFF_SECONDS, probing.MAX_BACKOFF_SECONDS)
        self._keep_loading(next(self._waits))

    def _stop_probing(self) -> None:
        if self._loading:
            self._loading.cancel()

    async def _translate(self, call: Call) -> list[Outcome]:
        calls = [BUILTIN.call_for(flight.key.text, flight.key.extras, flight.options) for flight in call.flights]
        addressed = [replace(each, pair=str(self._pair), model=call.model.name) for each in calls]
        outcomes = await BUILTIN.translate(self._host.pool, addressed, TRANSLATE_METHOD)
        if _NOT_LOADED in outcomes:
            self._host.forget_model(self._pair)
            self.prepare()
            raise ModelNotLoadedError
        return outcomes

    @property
    def _is_asking(self) -> bool:
        return self._loading is not None and not self._loading.done()

    def _keep_loading(self, after_seconds: float) -> None:
        if not self._is_asking:
            self._loading = asyncio.create_task(self._load(after_seconds))

    async def _load(self, after_seconds: float) -> None:
        """Ask for the model until it is loaded, it has failed, or no job wants it."""
        await asyncio.sleep(after_seconds)
        lost_loads, status = 0, None
        while self._scheduler.jobs and lost_loads < MAX_LOST_LOADS:
            try:
                status = await self._host.load(self._pair)
                if self._settle(status):
                    return
            except Exception as error:  # whatever goes wrong, the jobs must hear of it
                was_loading = status is not None or isinstance(error, NoReplyError)
                lost_loads, status = lost_loads + was_loading, None
                self._host.probe_soon()
                self._scheduler.eject(self.engine, probing.describe_failure(error))
                await asyncio.sleep(next(self._waits))
        problem = "the engine was lost twice while it loaded the model; check its log and its memory"
        self._scheduler.give_up_model(self.engine, problem if self._scheduler.jobs else "no job wants the model")

    def _settle(self, status: ModelStatus) -> bool:
        """Tell the scheduler how the load stands. Return whether it is over."""
        match status.state:
            case "loaded":
                self.profile = Profile(BUILTIN, self._host.slots, status.name, self._pair)
                self._on_probed(self)
                self._scheduler.probed(self.engine)
            case "failed":
                self._scheduler.give_up_model(self.engine, status.problem)
            case _:
                self._scheduler.await_model(self.engine)
                return False
        return True
