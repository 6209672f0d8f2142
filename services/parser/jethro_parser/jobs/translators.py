"""Chooses what becomes of a sentence by its language: the job's route, another route, or none."""

from collections.abc import Sequence
from typing import NamedTuple

from jethro.languages.tags import is_same_language, name_of
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_OTHER_LANGUAGE
from jethro_parser.document.problems import Problem
from jethro_parser.sentence.pivot import RouteTranslator, Step
from jethro_parser.sentence.terms import Glossary

MAX_OTHER_LANGUAGES = 4  # in one job, since each holds calls to the balancer open, and may load models
MAX_STEPS = 2 * (1 + MAX_OTHER_LANGUAGES)


class Treatment(NamedTuple):
    translator: RouteTranslator
    first_step: int = 0  # of its route, among the steps of all the job's routes
    route: Sequence[Pair] = ()
    problem: Problem | None = None  # why its route has no steps


class Translators:
    """Only a job whose source is detected takes further routes. A named source is the caller's word on what to do."""

    def __init__(
        self, pair: Pair, steps: Sequence[Step], glossary: Glossary, always_align: bool, is_detected: bool
    ) -> None:
        self._pair = pair
        self._glossary = glossary
        self._always_align = always_align
        self._is_detected = is_detected
        self._steps = self._other_routes = 0
        self.main = self._along(steps)
        self._by_language = {pair.source: self.main}

    def find(self, language: str) -> Treatment | None:
        """None if the language may have a route, and `add` has yet to be told."""
        if known := self._by_language.get(language):
            return known
        if is_same_language(language, self._pair.target):
            return self._along(())
        if not self._is_detected:
            return self._kept(language, f"not {name_of(self._pair.source)}")
        if self._other_routes == MAX_OTHER_LANGUAGES:
            return self._kept(language, f"and a job translates from up to {MAX_OTHER_LANGUAGES + 1} languages")
        return None

    def add(self, language: str, steps: Sequence[Step]) -> None:
        self._other_routes += 1
        self._by_language[language] = self._along(steps)

    def refuse(self, language: str, why: str) -> None:
        self._by_language[language] = self._kept(language, f"and {why}")

    def _along(self, steps: Sequence[Step]) -> Treatment:
        first_step, self._steps = self._steps, self._steps + len(steps)
        return Treatment(
            RouteTranslator(steps, self._glossary, self._always_align), first_step, [step.pair for step in steps]
        )

    def _kept(self, language: str, ending: str) -> Treatment:
        problem = Problem(WARNING_REASON_OTHER_LANGUAGE, f"it is in {name_of(language)}, {ending}")
        return self._along(())._replace(problem=problem)
