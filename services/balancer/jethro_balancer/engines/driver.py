"""The I/O for one engine: its calls, and the probes that admit it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import structlog

from jethro.levels import Levels
from jethro.moses_protocol import codec
from jethro.moses_protocol.description import DESCRIBE_METHOD, Description
from jethro.transport import tracing
from jethro.transport.backoff import backoff
from jethro_balancer.engines import translate_call, xmlrpc_reply
from jethro_balancer.engines.connections import Pool, UnreachableError
from jethro_balancer.scheduling.job import Outcome
from jethro_balancer.scheduling.scheduler import Scheduler
from jethro_balancer.scheduling.slots import Call, Engine

PROBE_SECONDS = 10.0
IDLE_PROBE_INTERVAL_SECONDS = 10.0
FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.1, 1.5

log = structlog.get_logger()


class MismatchError(Exception):
    """The engine works, but does not belong to the pair that it was listed for."""


class XmlRpcDriver:
    """`on_probed` admits the engine, or raises `MismatchError`."""

    def __init__(self, pool: Pool, scheduler: Scheduler, on_probed: Callable[["XmlRpcDriver"], None]) -> None:
        self.engine = Engine(pool.url, self)
        self.description: Description | None = None  # Moses has none
        self.levels: Levels | None = None
        self.first_probe = asyncio.Event()
        self._scheduler = scheduler
        self._on_probed = on_probed
        self._pool = pool
        self._calls: dict[Call, asyncio.Task[None]] = {}
        self._ejected = asyncio.Event()
        self._log = log.bind(engine=pool.url, pair=str(scheduler.pair))
        self._watching = asyncio.create_task(self._watch())

    @property
    def kind(self) -> translate_call.Kind:
        return translate_call.NEURAL if self.description else translate_call.MOSES

    def start(self, call: Call) -> None:
        self._calls[call] = asyncio.create_task(self._run(call))

    def abandon(self, call: Call) -> None:
        self._calls.pop(call).cancel()

    def recover(self) -> None:
        self._log.warning("engine ejected", problem=self.engine.problem)
        self._pool.close_idle()
        self._ejected.set()

    def retire(self) -> None:
        self._log.info("engine leaving")
        self._watching.cancel()
        self.first_probe.set()
        self._pool.close()
        self._scheduler.retire(self.engine)

    def close(self) -> None:
        for task in (self._watching, *self._calls.values()):
            task.cancel()
        self._pool.close()

    async def _run(self, call: Call) -> None:
        keys = [flight.key for flight in call.flights]
        try:
            with tracing.span("engine call", call.trace, engine=self.engine.url, words=call.words):
                reply = await self._pool.call(translate_call.encode(self.kind, keys))
            outcomes = xmlrpc_reply.decode(reply, len(keys))
        except OSError as error:
            self._scheduler.lost(call, str(error), was_sent=not isinstance(error, UnreachableError))
        except Exception as error:  # whatever a reply holds, its call must end
            problem = str(error) if isinstance(error, codec.WireError) else type(error).__name__
            self._scheduler.answered(call, [Outcome(error=f"the engine failed on it: {problem}")] * len(keys))
        else:
            self._scheduler.answered(call, outcomes)
        finally:
            self._calls.pop(call, None)

    async def _watch(self) -> None:
        """Probe the engine while it is ejected, and now and then while it is idle."""
        loop, translated = asyncio.get_running_loop(), 0
        waits = backoff(FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS)
        while True:
            is_idle = not self.engine.calls and loop.time() - self.engine.last_answer > IDLE_PROBE_INTERVAL_SECONDS
            if self.engine.problem or is_idle:
                await self._probe()
                self.first_probe.set()
            if not self.engine.problem:
                self._ejected.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(IDLE_PROBE_INTERVAL_SECONDS):
                        await self._ejected.wait()
            if self.engine.problem:
                # Passing a probe does not reset the wait. Only real work does.
                if translated < self.engine.translated_sentences:
                    translated = self.engine.translated_sentences
                    waits = backoff(FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS)
                await asyncio.sleep(next(waits))

    async def _probe(self) -> None:
        previous_problem = self.engine.problem
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                self.description = await self._describe()
            self._on_probed(self)
        except Exception as error:  # whatever goes wrong, probing must go on
            problem = str(error) or f"no answer to a probe in {PROBE_SECONDS:g} s"
            if previous_problem and problem != previous_problem:
                self._log.warning("engine not ready", problem=problem)
            self._scheduler.eject(self.engine, problem)
        else:
            if previous_problem:
                self._log.info("engine ready", slots=self.engine.slots)

    async def _describe(self) -> Description | None:
        with suppress(codec.Fault):
            return Description.from_struct(
                codec.decode_reply(await self._pool.call(codec.encode_call(DESCRIBE_METHOD)))
            )
        # Moses faults on an unknown method even with no worker left. Only a translation passes through one.
        try:
            codec.decode_reply(await self._pool.call(codec.encode_call("translate", {"text": ""})))
        except codec.Fault:
            raise MismatchError("refuses the method translate, so it is not a translation server") from None
        return None
