"""Passes a job's sentences to the balancer and its answers back, and sends on the responses that they complete."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from jethro.errors import JethroError
from jethro.languages.identification import load_detector
from jethro.pair import Pair
from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.dialects import choose_dialect
from jethro_parser.jobs.balancer_link import BalancerLink, StaleAcceptanceError
from jethro_parser.jobs.calls.route_stream import RouteStream
from jethro_parser.jobs.router import Router
from jethro_parser.jobs.window import BATCH_SENTENCES, Window
from jethro_parser.metrics import JobRecord
from jethro_parser.sentence.pivot import Step
from jethro_parser.sharing.fair_queue import Flow
from jethro_parser.sharing.turns import Steps, Turns

Responses = list[parser_pb2.TranslateResponse]
Send = Callable[[parser_pb2.TranslateResponse], Awaitable[None]]

_STEP_SENTENCES = 4  # cut between two chances to pause


class Run(NamedTuple):
    """An admitted request, and the way back to its caller."""

    request: parser_pb2.TranslateRequest
    flow: Flow
    send: Send
    timeout: float | None
    record: JobRecord


class Ending(NamedTuple):
    """What is left to send of a job that is done."""

    responses: Responses
    make_empty: Callable[[], parser_pb2.TranslateResponse]  # a response that adds nothing to those


class Delivery(Protocol):
    """What is to be translated along one route, and how it becomes responses."""

    @property
    def may_restart(self) -> bool:
        """Whether `start` may be called again, with nothing sent twice."""

    def start(self, steps: Sequence[Step]) -> Window: ...

    def respond(self) -> Responses:
        """The responses that the job's finished sentences complete."""


class Driver:
    def __init__(self, balancer: BalancerLink, router: Router, turns: Turns, cased: Collection[Pair]) -> None:
        self._balancer = balancer
        self._router = router
        self._turns = turns
        self._cased = cased
        self._has_detector = False

    async def drive(self, run: Run, route: Sequence[Pair], words: int, delivery: Delivery) -> Responses:
        """Translate so many words along a route. Return the last responses, unsent."""
        run.record.words += words
        exchange = partial(self._exchange, run, route, words, delivery)
        try:
            return await exchange()
        except StaleAcceptanceError:  # the pair has just changed to another kind of engine
            if not delivery.may_restart:
                raise
            return await exchange()

    async def load_detector(self) -> None:
        """It takes a second, once, which is no caller's to pay for."""
        if not self._has_detector:
            await asyncio.to_thread(load_detector)
            self._has_detector = True

    async def _exchange(self, run: Run, route: Sequence[Pair], words: int, delivery: Delivery) -> Responses:
        async with RouteStream(self._balancer, run.request, run.timeout) as stream:
            job = delivery.start(await self._open(stream, route, words))
            answers: Sequence[balancer_pb2.Answer] = ()
            while True:
                batch, responses = await self._turns.run(run.flow, _advance(job, answers, delivery, stream.window))
                if job.is_done:
                    return responses
                if batch:
                    await stream.write(batch)
                for response in responses:
                    await run.send(response)
                if had_doubts := job.has_doubts:
                    await self._settle(run.flow, job, stream)
                can_go_on = had_doubts or not job.awaits_answers or (batch and job.has_room(stream.window))
                answers = () if can_go_on else await stream.read()

    async def _open(self, stream: RouteStream, route: Sequence[Pair], words: int) -> list[Step]:
        return [
            Step(pair, choose_dialect(step.engine_kind, pair, self._router.is_among(pair, self._cased)))
            for pair, step in zip(route, await stream.open(route, words), strict=True)
        ]

    async def _settle(self, flow: Flow, job: Window, stream: RouteStream) -> None:
        """Decide on the sentences that may be in another language, and open the routes that they need."""
        await self.load_detector()
        while job.has_doubts:
            if language := await self._turns.run(flow, _settle_known(job)):
                try:
                    plan = await self._router.plan(Pair(language, job.pair.target))
                    job.translators.add(language, await self._open(stream, plan.route, words=0))
                except JethroError as error:
                    job.translators.refuse(language, error.message)


def _settle_known(job: Window) -> Steps[str]:
    """Settle sentences in doubt, up to one whose language has no route yet. Return that language, if any."""
    while job.has_doubts:
        if language := job.settle():
            return language
        yield
    return ""


def _advance(
    job: Window, answers: Sequence[balancer_pb2.Answer], delivery: Delivery, window: int
) -> Steps[tuple[list[balancer_pb2.SourceSentence], Responses]]:
    """Take in answers. Return the next batch for the balancer, and the responses that are ready."""
    responses: Responses = []
    batch: list[balancer_pb2.SourceSentence] = []
    for answer in answers:
        job.accept(answer)
        yield
    if answers:
        responses += delivery.respond()
        if job.is_done:
            return batch, responses
    while len(batch) < BATCH_SENTENCES and job.has_room(window):
        batch += (more := job.take(window, _STEP_SENTENCES))
        if not (more or job.is_paused):
            break
        yield
    if not job.awaits_answers:  # what is left needed no engine
        responses += delivery.respond()
    return batch, responses
