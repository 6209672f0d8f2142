"""One document on its way through the parser, without I/O.

Sentences are cut only as the window has room, and stay in it until they are released in order.
So a job holds its source and one window of sentences, however slowly its caller reads.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice

from jethro.errors import invalid
from jethro.languages.tags import AUTO
from jethro.pair import Pair
from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.dialects.neural import NeuralDialect
from jethro_parser.document.model import Document, Edit, SentenceSpan
from jethro_parser.document.problems import Notice
from jethro_parser.document.rebuilder import Rebuilder
from jethro_parser.jobs.checkpoints import NOT_A_CHECKPOINT
from jethro_parser.jobs.sentence_report import list_sentence
from jethro_parser.jobs.translators import MAX_STEPS, Translators, Treatment
from jethro_parser.jobs.warnings import Warner
from jethro_parser.sentence.language import LanguageCheck
from jethro_parser.sentence.pivot import RouteExchange, Step
from jethro_parser.sentence.splitting import Splitter
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sentence.translator import Translation

BATCH_SENTENCES = 32  # enough to share a message's cost, and few enough that engines start at once
_IDLE_STEPS = 8  # of a scan, with no sentence, before a job lets others run


def step_of(sentence_id: int) -> int:
    """The step of the job's routes whose engines a sentence is for, which its id tells."""
    return sentence_id % MAX_STEPS


@dataclass(slots=True)
class _OpenSentence:
    sentence: SentenceSpan
    notices: list[Notice]  # those that the scan gave before it
    treatment: Treatment = field(init=False)  # these two are set once its language is known
    exchange: RouteExchange = field(init=False)
    answers: dict[int, balancer_pb2.Answer] = field(default_factory=dict)
    asked: int = 0
    translation: Translation | None = None


@dataclass(slots=True)
class Output:
    text: str = ""
    warnings: list[parser_pb2.Warning] = field(default_factory=list)
    sentences: list[parser_pb2.Sentence] = field(default_factory=list)


class Job:
    def __init__(
        self,
        request: parser_pb2.TranslateRequest,
        document: Document,
        glossary: Glossary,
        pair: Pair,
        steps: Sequence[Step],
    ) -> None:
        self._document = document
        self._alternatives = request.alternatives
        self._lists_sentences = request.include_sentences or request.alternatives > 0
        self._pair = pair
        is_detected = request.source.lower() in ("", AUTO)
        self.translators = Translators(pair, steps, glossary, self._lists_sentences, is_detected)
        self._rebuilder = Rebuilder(document.source, request.resume_from)
        protector = steps[0].dialect.protector if steps else NeuralDialect.protector
        self._uncut = self._cut(Splitter(pair, protector, glossary), request.resume_from)
        self._all_cut = False
        self.is_paused = False  # the last `take` stopped in a stretch of the document that has no sentence
        self._check = LanguageCheck(pair.source, protector) if steps or is_detected else None
        self._doubtful: deque[_OpenSentence] = deque()
        self._open: deque[_OpenSentence] = deque()
        self._unsent: deque[tuple[_OpenSentence, balancer_pb2.SourceSentence]] = deque()
        self._sent: dict[int, _OpenSentence] = {}
        self._ids = count(step=MAX_STEPS)
        self._held = Output()  # warnings and sentences wait for their passage, or a resumed job would repeat them
        self._warner = Warner(document)
        self._notices: list[Notice] = []  # since the last sentence that was cut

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

    @property
    def done_characters(self) -> int:
        return self._rebuilder.position

    def has_room(self, window: int) -> bool:
        return bool(self._unsent) or (not self._all_cut and len(self._open) < window)

    def take(self, window: int, most: int = BATCH_SENTENCES) -> list[balancer_pb2.SourceSentence]:
        """The next batch for the balancer. It is empty when the window is full or the document is used up."""
        wanted = max(0, min(window - len(self._open), most))
        full = len(self._open) + wanted
        self.is_paused = False
        for sentence in islice(self._uncut, wanted):
            if sentence is None:
                self.is_paused = True
                break
            owner, self._notices = _OpenSentence(sentence, self._notices), []
            self._open.append(owner)
            if self._check and self._check.doubts(sentence):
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
        language = self._check.language_of(self._doubtful[0].sentence)
        if treatment := self.translators.find(language):
            self._start(self._doubtful.popleft(), treatment)
            return ""
        return language

    def accept(self, answer: balancer_pb2.Answer) -> None:
        owner = self._sent.pop(answer.id)
        owner.answers[answer.id] = answer
        if len(owner.answers) == owner.asked:
            self._advance(owner)

    def release(self) -> Output:
        """Remove the finished sentences at the front, and return the output that they complete."""
        output, pieces = Output(), []
        while self._open and (translation := self._open[0].translation):
            owner = self._open.popleft()
            sentence = owner.sentence
            self._held.warnings += map(self._warner.about_notice, owner.notices)
            if problem := translation.problem or owner.treatment.problem:
                self._held.warnings.append(self._warner.about_sentence(sentence, problem))
            if self._lists_sentences:
                self._held.sentences.append(list_sentence(sentence, translation, self._alternatives))
            pieces.append(self._rebuilder.add(sentence, translation.best.text, translation.marks))
            if sentence.released_at is not None:
                output.warnings += self._held.warnings
                output.sentences += self._held.sentences
                self._held = Output()
        if self.is_done:
            output.warnings += map(self._warner.about_notice, self._notices)
            pieces.append(self._rebuilder.finish())
        output.text = "".join(pieces)
        return output

    def _cut(self, splitter: Splitter, resume_from: int) -> Iterator[SentenceSpan | None]:
        """The sentences, with a None wherever the scan has gone some way without one."""
        is_resumed = resume_from in (0, len(self._document.source))
        idle = 0
        for found in self._document.scan(self._pair):
            if (idle := idle + 1) % _IDLE_STEPS == 0:
                yield None
            if isinstance(found, Edit):
                self._rebuilder.edit(found)
            elif isinstance(found, Notice):
                if is_resumed:
                    self._notices.append(found)
            elif found.end >= resume_from:
                for sentence in splitter.split(found):
                    if (sentence.released_at or found.end) <= resume_from:
                        is_resumed |= sentence.released_at == resume_from
                    elif is_resumed:
                        idle = 0
                        yield sentence
                    else:
                        raise invalid(NOT_A_CHECKPOINT)
        if not is_resumed:
            raise invalid(NOT_A_CHECKPOINT)

    def _start(self, owner: _OpenSentence, treatment: Treatment) -> None:
        owner.treatment = treatment
        text = owner.sentence.text
        is_alone = len(self._document.source) <= len(text) + len("\r\n")
        owner.exchange = treatment.translator.translate(text, owner.sentence.marks, is_alone)
        self._advance(owner)

    def _advance(self, owner: _OpenSentence) -> None:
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
