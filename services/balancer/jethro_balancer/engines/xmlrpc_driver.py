"""The driver of an XML-RPC server that translates one pair."""

import asyncio
from contextlib import suppress

import structlog

from jethro.transport.backoff import backoff
from jethro_balancer.engines import probing
from jethro_balancer.engines.connections import Pool
from jethro_balancer.engines.driver import Driver, OnProbed
from jethro_balancer.engines.kinds import identify
from jethro_balancer.engines.kinds.base import Profile
from jethro_balancer.scheduling.job import Outcome
from jethro_balancer.scheduling.scheduler import Scheduler
from jethro_balancer.scheduling.slots import Call

log = structlog.get_logger()


class XmlRpcDriver(Driver):
    def __init__(self, pool: Pool, scheduler: Scheduler, on_probed: OnProbed) -> None:
        super().__init__(pool.url, scheduler)
        self._on_probed = on_probed
        self._pool = pool
        self._identified_at = 0  # how many connections had been made when the engine's kind was last found
        self._probe_is_due = asyncio.Event()
        self._log = log.bind(engine=pool.url, pair=str(scheduler.pair))
        self._watching = asyncio.create_task(self._watch())

    def check(self) -> None:
        self._probe_is_due.set()

    def recover(self) -> None:
        self._log.warning("engine ejected", problem=self.engine.problem)
        self._pool.close_idle()
        self._probe_is_due.set()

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
        """Probe the engine while it is ejected, when asked to, and now and then while it is idle."""
        loop, translated = asyncio.get_running_loop(), 0
        waits = backoff(probing.FIRST_BACKOFF_SECONDS, probing.MAX_BACKOFF_SECONDS)
        while True:
            is_idle = not self.engine.calls and loop.time() - self.engine.last_answer > probing.IDLE_INTERVAL_SECONDS
            if self.engine.problem or is_idle or self._probe_is_due.is_set():
                await self._probe()
                self.first_probe.set()
            if not self.engine.problem:
                self._probe_is_due.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(probing.IDLE_INTERVAL_SECONDS):
                        await self._probe_is_due.wait()
            if self.engine.problem:
                # Only a translation resets the wait, since an engine may pass every probe and fail every call.
                if translated < self.engine.translated_sentences:
                    translated = self.engine.translated_sentences
                    waits = backoff(probing.FIRST_BACKOFF_SECONDS, probing.MAX_BACKOFF_SECONDS)
                await asyncio.sleep(next(waits))

    async def _probe(self) -> None:
        previous_problem, started = self.engine.problem, asyncio.get_running_loop().time()
        try:
            async with asyncio.timeout(probing.TIMEOUT_SECONDS):
                profile = await self._identify()
            if self.engine.problem or profile != self.profile:
                self.profile = profile
                self._on_probed(self)
        except Exception as error:  # whatever goes wrong, probing must go on
            if isinstance(error, TimeoutError) and not self.engine.problem and self.engine.last_answer > started:
                return  # the probe only waited behind sentences
            problem = probing.describe_failure(error)
            if previous_problem and problem != previous_problem:
                self._log.warning("engine not ready", problem=problem)
            self._scheduler.eject(self.engine, problem)
        else:
            self._scheduler.probed(self.engine)
            if previous_problem:
                self._log.info("engine ready", slots=self.engine.slots)

    async def _identify(self) -> Profile:
        """An engine that answers on a connection that it had before is the same program, so one question is enough."""
        if not self.engine.problem and self._identified_at == self._pool.connections_made:
            profile = await self.profile.kind.probe(self._pool.call)
            if profile and self._identified_at == self._pool.connections_made:
                return profile
        profile = await identify(self._pool.call)
        self._identified_at = self._pool.connections_made
        return profile
