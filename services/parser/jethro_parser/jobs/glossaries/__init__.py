"""A job's glossaries: the one that it carries, and the one that it names.

The first kind is kept once it is compiled, since a caller usually sends the same one with every request.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple
from weakref import WeakValueDictionary

from jethro.pair import Pair
from jethro.v1 import parser_pb2
from jethro_parser.jobs.appraisal import glossary_cost
from jethro_parser.jobs.glossaries.named import NamedGlossary
from jethro_parser.jobs.intake import languages_of
from jethro_parser.jobs.router import Plan
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sharing.turns import Steps

KEPT_BYTES = 64 << 20
NO_GLOSSARY = Glossary()


class JobGlossaries(NamedTuple):
    own: Glossary
    named: NamedGlossary | None

    @property
    def fingerprint(self) -> bytes:
        """Of the terms that are not in the request, so that a job is never resumed with others."""
        return self.named.fingerprint if self.named else b""

    def for_plan(self, plan: Plan, request: parser_pb2.TranslateRequest) -> Glossary:
        """The languages count as the request names them: a glossary may be for pt-BR where the engine is for pt."""
        if not (self.named and plan.route):
            return self.own
        source, target = languages_of(request)
        named = self.named.for_pair(Pair(source or plan.source, target))
        return self.own.over(named) if self.own.count else named


def compile_glossary(terms: Sequence[parser_pb2.Term]) -> Steps[Glossary]:
    glossary = Glossary()
    for term in terms:
        glossary.add(term)
        yield
    return glossary


class Glossaries:
    def __init__(self, kept_bytes: int = KEPT_BYTES) -> None:
        self._room = kept_bytes
        self._kept: dict[bytes, Glossary] = {}  # the last to be used comes last
        self._compiling: WeakValueDictionary[tuple[str, bytes], asyncio.Lock] = WeakValueDictionary()

    async def get(self, caller: str, fingerprint: bytes, compile_it: Callable[[], Awaitable[Glossary]]) -> Glossary:
        """The glossary with this fingerprint. A job waits while another compiles it, but never for another caller's."""
        async with self._compiling.setdefault((caller, fingerprint), asyncio.Lock()):
            glossary = self._kept.get(fingerprint) or await compile_it()
            self._forget(fingerprint)
            self._kept[fingerprint] = glossary
            self._room -= _cost_of(glossary)
            while self._room < 0 and len(self._kept) > 1:
                self._forget(next(iter(self._kept)))
            return glossary

    def _forget(self, fingerprint: bytes) -> None:
        if glossary := self._kept.pop(fingerprint, None):
            self._room += _cost_of(glossary)


def _cost_of(glossary: Glossary) -> int:
    return glossary_cost(glossary.characters, glossary.count + 5)  # an empty one takes as much as a few terms
