"""A job's sentences on their way to the engines and back, without I/O.

Sentences are cut only as the window has room, and stay in it until they are released in order.
So a job holds its source and one window of sentences, however slowly its caller reads.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice

from jethro.languages.tags import AUTO
from jethro.pair import Pair
from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.dialects.neural import NeuralDialect
from jethro_parser.document.model import SentenceSpan
from jethro_parser.document.problems import Notice
from jethro_parser.jobs.translators import MAX_STEPS, Translators, Treatment
from jethro_parser.sentence.language import LanguageCheck
from jethro_parser.sentence.pivot import RouteExchange, Step
from jethro_parser.sentence.splitting import Splitter
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sentence.translator import Translation

BATCH_SENTENCES = 32  # enough to share a message's cost, and few enough that engines start at once


def step_of(sentence_id: int) -> int:
    """The step of the job's routes whose engines a sentence is for, which its id tells."""
    return sentence_id % MAX_STEPS


def lists_sentences(request: parser_pb2.TranslateRequest) -> bool:
    return request.include_sentences or request.alternatives > 0


@dataclass(slots=True)
class OpenSentence:
    sentence: SentenceSpan
    notices: list[Notice]  # those that the scan gave before it
    is_alone: bool  # whether it is all of its document
    language: str = ""  # set if it was in doubt
    treatment: Treatment = field(init=False)  # these two are set once its language is known
    exchange: RouteExchange = field(init=False)
    answers: dict[int, balancer_pb2.Answer] = field(default_factory=dict)
    asked: int = 0
    translation: Translation | None = None


class Window(ABC):
    """What all jobs share. Each kind says where its sentences come from, and what becomes of the finished ones."""

    def __init__(
        self, request: parser_pb2.TranslateRequest, glossary: Glossary, pair: Pair, steps: Sequence[Step]
    ) -> None:
        self.pair = pair
        self._is_detected = request.source.lower() in ("", AUTO)
        self.translators = Translators(pair, steps, glossary, lists_sentences(request), self._is_detected)
        protector = steps[0].dialect.protector if steps else NeuralDialect.protector
        self._uncut = self._cut(Splitter(pair, protector, glossary))
        self._all_cut = False
        self.is_paused = False  # the last `take` stopped in a stretch of the document that has no sentence
        self._check = LanguageCheck(pair.source, protector) if steps or self._is_detected else None
        self._doubtful: deque[OpenSentence] = deque()
        self._open: deque[OpenSentence] = deque()
        self._unsent: deque[tuple[OpenSentence, balancer_pb2.SourceSentence]] = deque()
        self._sent: dict[int, OpenSentence] = {}
        self._ids = count(step=MAX_STEPS)

    @property
    def is_done(self) -> bool:
        return self._all_cut and not self._open

    @property
    def awaits_answers(self) -> bool:
        return bool(self._sent)

    @property
    def has_doubts(self) -> bool:
        """Whether some sentences may be in another language. They wait for `settle`, which needs the slow detector."""
        return bool(self._doubtful)

    def has_room(self, window: int) -> bool:
        return bool(self._unsent) or (not self._all_cut and len(self._open) < window)

    def take(self, window: int, most: int = BATCH_SENTENCES) -> list[balancer_pb2.SourceSentence]:
        """The next batch for the balancer. It is empty when the window is full or the document is used up."""
        wanted = max(0, min(window - len(self._open), most))
        full = len(self._open) + wanted
        self.is_paused = False
        for owner in islice(self._uncut, wanted):
            if owner is None:
                self.is_paused = True
                break
            self._open.append(owner)
            if self._check and self._check.doubts(owner.sentence):
                self._doubtful.append(owner)
            else:
                self._start(owner, self.translators.main)
        self._all_cut |= len(self._open) < full and not self.is_paused

        batch = []
        while self._unsent and len(self._sent) < window:
            owner, request = self._unsent.popleft()
            self._sent[request.id] = owner
            batch.append(request)
        return batch

    def settle(self) -> str:
        """Start the first sentence in doubt, or else return its language, which `translators` must be told about."""
        assert self._check
        owner = self._doubtful[0]
        owner.language = self._check.language_of(owner.sentence)
        if treatment := self.translators.find(owner.language):
            self._start(self._doubtful.popleft(), treatment)
            return ""
        return owner.language

    def accept(self, answer: balancer_pb2.Answer) -> None:
        owner = self._sent.pop(answer.id)
        owner.answers[answer.id] = answer
        if len(owner.answers) == owner.asked:
            self._advance(owner)

    @abstractmethod
    def _cut(self, splitter: Splitter) -> Iterator[OpenSentence | None]:
        """A generator of the sentences, with a None wherever it has gone some way without one."""

    def _start(self, owner: OpenSentence, treatment: Treatment) -> None:
        owner.treatment = treatment
        owner.exchange = treatment.translator.translate(owner.sentence.text, owner.sentence.marks, owner.is_alone)
        self._advance(owner)

    def _advance(self, owner: OpenSentence) -> None:
        answers = [answer for _, answer in sorted(owner.answers.items())]
        try:
            step, requests = owner.exchange.send(answers) if answers else next(owner.exchange)
        except StopIteration as stop:
            owner.translation = stop.value
            return
        owner.answers, owner.asked = {}, len(requests)
        for request in requests:
            request.id = next(self._ids) + owner.treatment.first_step + step
            self._unsent.append((owner, request))
