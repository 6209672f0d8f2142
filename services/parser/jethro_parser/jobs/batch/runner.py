"""Runs a batch: the texts of each source language as one job, and the languages one after another."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import grpc

from jethro.errors import JethroError
from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro_parser.jobs.appraisal import Appraisal
from jethro_parser.jobs.batch.job import BatchJob, Outcome, Translated
from jethro_parser.jobs.batch.responses import BatchResponder
from jethro_parser.jobs.batch.texts import Texts
from jethro_parser.jobs.driver import Driver, Ending, Responses, Run
from jethro_parser.jobs.glossaries import JobGlossaries
from jethro_parser.jobs.intake import languages_of
from jethro_parser.jobs.language_detection import detect_shared_language
from jethro_parser.jobs.router import Plan, Router
from jethro_parser.sentence.pivot import Step
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sharing.turns import Steps, Turns


@dataclass
class _Group:
    """The texts of one source language."""

    plan: Plan
    indexes: list[int] = field(default_factory=list)
    doubts: dict[int, Plan] = field(default_factory=dict)  # the plans of those that have warnings of their own
    words: int = 0


class _GroupDelivery:
    may_restart = True  # each text's result is whole, so it starts again with those that have none

    def __init__(self, run: Run, texts: Texts, group: _Group, glossary: Glossary, responder: BatchResponder) -> None:
        self._make_job = partial(BatchJob, run.request, texts, glossary=glossary, plan=group.plan)
        self._group = group
        self._responder = responder

    def start(self, steps: Sequence[Step]) -> BatchJob:
        self._job = self._make_job([each for each in self._group.indexes if not self._responder.has(each)], steps=steps)
        return self._job

    def respond(self) -> Responses:
        return self._responder.respond((index, self._with_doubt(index, each)) for index, each in self._job.release())

    def _with_doubt(self, index: int, outcome: Outcome) -> Outcome:
        if index in self._group.doubts and isinstance(outcome, Translated) and outcome.plan is self._group.plan:
            return outcome._replace(plan=self._group.doubts[index])
        return outcome


class BatchRunner:
    def __init__(self, driver: Driver, router: Router, turns: Turns, limits: Limits) -> None:
        self._driver = driver
        self._router = router
        self._turns = turns
        self._limits = limits

    async def run(self, run: Run, glossaries: JobGlossaries, appraisal: Appraisal) -> Ending:
        started, request = time.monotonic(), run.request
        source, target = languages_of(request)
        texts = Texts(request, self._limits, source)
        fingerprint = appraisal.fingerprint + glossaries.fingerprint
        is_mixed = request.batch.detect_each and not source
        plans: Sequence[Plan | JethroError]
        if is_mixed:
            plans, fingerprint = await self._plan_each(run, texts, target), fingerprint + target.encode()
        else:
            plan = await (self._router.plan(Pair(source, target)) if source else self._plan_all(run, texts, target))
            plans, fingerprint = [plan] * len(texts), fingerprint + str(plan.pair).encode()
            glossaries.for_plan(plan, request)  # a glossary that lacks the one language fails the whole job
        responder = BatchResponder(request, fingerprint, appraisal.lengths)
        groups, refusals = await self._turns.run(run.flow, _sort(texts, plans, responder.sent_texts, is_mixed))
        responses = responder.respond(refusals)
        for group in groups:
            for response in responses:
                await run.send(response)
            timeout = None if run.timeout is None else run.timeout - (time.monotonic() - started)
            try:
                delivery = _GroupDelivery(run, texts, group, glossaries.for_plan(group.plan, request), responder)
                responses = await self._driver.drive(
                    run._replace(timeout=timeout), group.plan.route, group.words, delivery
                )
            except JethroError as error:
                if not (is_mixed and error.code is grpc.StatusCode.NOT_FOUND):
                    raise
                responses = responder.respond([(each, error) for each in group.indexes if not responder.has(each)])
        return Ending(responses, responder.empty_ending)

    async def _plan_all(self, run: Run, texts: Texts, target: str) -> Plan:
        await self._driver.load_detector()
        detection = detect_shared_language(len(texts), texts.prose)
        return await self._router.plan_detected(await self._turns.run(run.flow, detection), target)

    async def _plan_each(self, run: Run, texts: Texts, target: str) -> list[Plan | JethroError]:
        await self._driver.load_detector()  # which imports numpy
        from jethro_parser.jobs.batch.languages import plan_each

        return await self._router.plan_many(lambda served: self._turns.run(run.flow, plan_each(texts, target, served)))


def _sort(
    texts: Texts, plans: Sequence[Plan | JethroError], first: int, is_mixed: bool
) -> Steps[tuple[list[_Group], list[tuple[int, Outcome]]]]:
    """The groups of the texts from `first` on, in the order of their first texts, and the texts that have no plan."""
    groups: dict[str, _Group] = {}
    refusals: list[tuple[int, Outcome]] = []
    for index in range(first, len(plans)):
        if isinstance(plan := plans[index], JethroError):
            refusals.append((index, plan))
            continue
        if plan.source not in groups:
            groups[plan.source] = _Group(plan._replace(warnings=()) if is_mixed else plan)
        groups[plan.source].indexes.append(index)
        if is_mixed and plan.warnings:
            groups[plan.source].doubts[index] = plan
    for group in groups.values():
        group.words = yield from texts.count_words(group.indexes)
    return list(groups.values()), refusals
