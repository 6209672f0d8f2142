"""The texts of a batch that share a route, on their way through one window, without I/O."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jethro.errors import JethroError
from jethro.v1 import parser_pb2
from jethro_parser.jobs.batch.texts import Texts
from jethro_parser.jobs.job import IDLE_STEPS, Assembly, Output
from jethro_parser.jobs.router import Plan
from jethro_parser.jobs.window import OpenSentence, Window
from jethro_parser.sentence.pivot import Step
from jethro_parser.sentence.splitting import Splitter
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sentence.translator import untranslated


class Translated(NamedTuple):
    output: Output
    plan: Plan  # the one that the text took


Outcome = Translated | JethroError


@dataclass(slots=True)
class _OpenText:
    index: int
    assembly: Assembly | None = None  # these two: it has one, or it has failed
    failure: JethroError | None = None
    is_cut: bool = False
    open_sentences: int = 0
    plan: Plan | None = None  # of the sentences so far


class BatchJob(Window):
    def __init__(
        self,
        request: parser_pb2.TranslateRequest,
        texts: Texts,
        indexes: Sequence[int],
        glossary: Glossary,
        plan: Plan,
        steps: Sequence[Step],
    ) -> None:
        super().__init__(request, glossary, plan.pair, steps)
        self._request = request
        self._texts = texts
        self._indexes = indexes
        self._plan = plan
        self._open_texts: deque[_OpenText] = deque()
        self._crashes: dict[int, JethroError] = {}  # by the `id` of an open sentence

    def has_room(self, window: int) -> bool:
        """Texts with no sentence take room too, while they wait for those before them."""
        return bool(self._unsent) or (len(self._open_texts) <= 2 * window and super().has_room(window))

    def release(self) -> Iterator[tuple[int, Outcome]]:
        """Remove the finished sentences at the front, and yield the texts that they complete, with their indexes."""
        while self._open_texts:
            text = self._open_texts[0]
            while text.open_sentences and self._open[0].translation:
                text.open_sentences -= 1
                self._add(text, self._open.popleft())
            if text.open_sentences or not text.is_cut:
                return
            yield text.index, self._finish(self._open_texts.popleft())

    def _cut(self, splitter: Splitter) -> Iterator[OpenSentence | None]:
        idle = 0
        for index in self._indexes:
            if (idle := idle + 1) % IDLE_STEPS == 0:
                yield None
            self._open_texts.append(text := _OpenText(index))
            try:
                text.assembly = Assembly(self._request, self._texts.read(index))
                for owner in text.assembly.cut(splitter, self.pair):
                    text.open_sentences += owner is not None
                    idle = 0
                    yield owner
            except Exception as error:
                text.failure = self._texts.failure_of(error)
            text.is_cut = True

    def _advance(self, owner: OpenSentence) -> None:
        try:
            super()._advance(owner)
        except Exception as error:
            self._crashes[id(owner)] = self._texts.failure_of(error)
            owner.translation = untranslated("", ())

    def _add(self, text: _OpenText, owner: OpenSentence) -> None:
        crash = self._crashes.pop(id(owner), None)
        text.failure = text.failure or crash
        if text.assembly and not text.failure:
            try:
                text.assembly.add(owner)
            except Exception as error:
                text.failure = self._texts.failure_of(error)
        plan = self._plan_of(owner)
        text.plan = plan if text.plan in (None, plan) else self._plan

    def _plan_of(self, owner: OpenSentence) -> Plan:
        """A text all of whose sentences were found to be in another language is reported as in that one."""
        if not self._is_detected or owner.treatment is self.translators.main:
            return self._plan
        route = owner.treatment.route
        return Plan(route[0].source if route else owner.language, route)

    def _finish(self, text: _OpenText) -> Outcome:
        if text.failure:
            return text.failure
        assert text.assembly
        try:
            output = text.assembly.finish()
        except Exception as error:
            return self._texts.failure_of(error)
        # A doubt about the language is no news for a text with no words.
        return Translated(output, text.plan or self._plan._replace(warnings=()))
