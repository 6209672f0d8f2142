"""The driver of an XML-RPC server that translates one pair."""

import asyncio
from contextlib import suppress

import structlog

from jethro.transport.backoff import backoff
from jethro_balancer.engines import probing
from jethro_balancer.engines.connections import Pool
from jethro_balancer.engines.driver import Driver, OnProbed
from jethro_balancer.engines.kinds import identify
from jethro_balancer.scheduling.job import Outcome
from jethro_balancer.scheduling.scheduler import Scheduler
from jethro_balancer.scheduling.slots import Call

log = structlog.get_logger()


class XmlRpcDriver(Driver):
    def __init__(self, pool: Pool, scheduler: Scheduler, on_probed: OnProbed) -> None:
        super().__init__(pool.url, scheduler)
        self._on_probed = on_probed
        self._pool = pool
        self._ejected = asyncio.Event()
        self._log = log.bind(engine=pool.url, pair=str(scheduler.pair))
        self._watching = asyncio.create_task(self._watch())

    def recover(self) -> None:
        self._log.warning("engine ejected", problem=self.engine.problem)
        self._pool.close_idle()
        self._ejected.set()

    def retire(self) -> None:
        self._log.info("engine leaving")
        super().retire()

    def _stop_probing(self) -> None:
        self._watching.cancel()
        self._pool.close()

    async def _translate(self, call: Call) -> list[Outcome]:
        kind = self.profile.kind
        calls = [kind.call_for(flight.key.text, flight.key.extras, flight.options) for flight in call.flights]
        return await kind.translate(self._pool, calls)

    async def _watch(self) -> None:
        """Probe the engine while it is ejected, and now and then while it is idle."""
        loop, translated = asyncio.get_running_loop(), 0
        waits = backoff(probing.FIRST_BACKOFF_SECONDS, probing.MAX_BACKOFF_SECONDS)
        while True:
            is_idle = not self.engine.calls and loop.time() - self.engine.last_answer > probing.IDLE_INTERVAL_SECONDS
            if self.engine.problem or is_idle:
                await self._probe()
                self.first_probe.set()
            if not self.engine.problem:
                self._ejected.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(probing.IDLE_INTERVAL_SECONDS):
                        await self._ejected.wait()
            if self.engine.problem:
                # Only a translation resets the wait, since an engine may pass every probe and fail every call.
                if translated < self.engine.translated_sentences:
                    translated = self.engine.translated_sentences
                    waits = backoff(probing.FIRST_BACKOFF_SECONDS, probing.MAX_BACKOFF_SECONDS)
                await asyncio.sleep(next(waits))

    async def _probe(self) -> None:
        previous_problem = self.engine.problem
        try:
            async with asyncio.timeout(probing.TIMEOUT_SECONDS):
                self.profile = await identify(self._pool.call)
            self._on_probed(self)
        except Exception as error:  # whatever goes wrong, probing must go on
            problem = probing.describe_failure(error)
            if previous_problem and problem != previous_problem:
                self._log.warning("engine not ready", problem=problem)
            self._scheduler.eject(self.engine, problem)
        else:
            if previous_problem:
                self._log.info("engine ready", slots=self.engine.slots)
