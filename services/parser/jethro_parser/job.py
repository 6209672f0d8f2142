"""One document on its way through the parser, without I/O.

Sentences are cut only as the window has room, and stay in it until they are released in order.
So a job holds its source and one window of sentences, however slowly its caller reads.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from typing import NamedTuple

import regex

from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.dialects import Dialect, Prepared
from jethro_parser.document import Passage, Rebuilder, Sentence
from jethro_parser.formats.lines import LINE_BREAK
from jethro_parser.protected import Masked
from jethro_parser.sentences import Splitter, trim

BATCH_SENTENCES = 32  # enough to share a message's cost, and few enough that engines start at once

# No engine may add a line or a column to the document.
_LAYOUT = regex.compile(r"[\x00-\x1F\x85\u2028\u2029]+")


@dataclass(slots=True)
class _OpenSentence:
    sentence: Sentence
    parts: list[str]  # the source, replaced part by part with its translation
    unanswered: int = 0
    error: str = ""


class _Request(NamedTuple):
    owner: _OpenSentence
    part: int
    masked: Masked
    prepared: Prepared


@dataclass(slots=True)
class Output:
    text: str = ""
    warnings: list[parser_pb2.Warning] = field(default_factory=list)
    sentences: list[tuple[str, str]] = field(default_factory=list)


class Job:
    def __init__(
        self, source: str, passages: Iterator[Passage], language: str, dialect: Dialect, resume_from: int = 0
    ) -> None:
        self._source = source
        self._dialect = dialect
        splitter = Splitter(language, dialect.protector)
        sentences = (each for passage in passages if passage.end > resume_from for each in splitter.split(passage))
        self._uncut = (sentence for sentence in sentences if sentence.released_at > resume_from)
        self._all_cut = False
        self._open: deque[_OpenSentence] = deque()
        self._unsent: deque[_Request] = deque()
        self._sent: dict[int, _Request] = {}
        self._ids = count()
        self._rebuilder = Rebuilder(source, resume_from)
        self._held = Output()  # it comes out with its passage, or a resumed job would repeat it
        self._line, self._line_position = 1, 0

    @property
    def is_done(self) -> bool:
        return self._all_cut and not self._open

    @property
    def awaits_answers(self) -> bool:
        return bool(self._sent)

    @property
    def done_characters(self) -> int:
        return self._rebuilder.position

    def has_room(self, window: int) -> bool:
        return bool(self._unsent) or (not self._all_cut and len(self._open) < window)

    def take(self, window: int) -> list[balancer_pb2.SourceSentence]:
        """The next batch for the balancer. It is empty when the window is full or the document is used up."""
        wanted = max(0, min(window - len(self._open), BATCH_SENTENCES))
        sentences = list(islice(self._uncut, wanted))
        self._all_cut |= len(sentences) < wanted
        for sentence in sentences:
            self._open.append(_OpenSentence(sentence, [sentence.text]))
            self._request(self._open[-1], 0)

        batch = []
        while self._unsent and len(self._sent) < window:
            request, request_id = self._unsent.popleft(), next(self._ids)
            self._sent[request_id] = request
            batch.append(balancer_pb2.SourceSentence(id=request_id, text=request.prepared.text))
        return batch

    def accept(self, answer: balancer_pb2.Answer) -> None:
        owner, part, masked, prepared = self._sent.pop(answer.id)
        owner.unanswered -= 1
        translation = _LAYOUT.sub(" ", answer.text).strip()
        if not translation:
            owner.error = answer.error or "the engine gave an empty translation"
        elif restored := self._dialect.protector.unmask(masked, prepared.restore(translation, answer.alignment)):
            owner.parts[part] = restored
        elif len(owner.parts) == 1:
            self._request_around_spans(owner)
        else:
            owner.error = "the engine damaged text that must not change"

    def release(self) -> Output:
        """Remove the finished sentences at the front, and return the output that they complete."""
        output, pieces = Output(), []
        while self._open and not self._open[0].unanswered:
            finished = self._open.popleft()
            sentence = finished.sentence
            translation = sentence.text if finished.error else "".join(finished.parts)
            if finished.error:
                self._held.warnings.append(self._untranslated(sentence, finished.error))
            self._held.sentences.append((sentence.text, translation))
            pieces.append(self._rebuilder.add(sentence, translation))
            if self._rebuilder.position >= sentence.released_at:
                output.warnings += self._held.warnings
                output.sentences += self._held.sentences
                self._held = Output()
        if self.is_done:
            pieces.append(self._rebuilder.finish())
        output.text = "".join(pieces)
        return output

    def _request(self, owner: _OpenSentence, part: int) -> None:
        masked = self._dialect.protector.mask(owner.parts[part])
        self._unsent.append(_Request(owner, part, masked, self._dialect.prepare(masked.text)))
        owner.unanswered += 1

    def _request_around_spans(self, owner: _OpenSentence) -> None:
        """The engine lost or repeated a placeholder, so give it only the text between the protected spans."""
        text, protector = owner.sentence.text, self._dialect.protector
        edges = [0, *(edge for span in protector.find(text) for edge in span), len(text)]
        owner.parts, position = [], 0
        for between in zip(edges[::2], edges[1::2], strict=True):
            start, end = trim(text, *between)
            if protector.has_word(text[start:end]):
                owner.parts += text[position:start], text[start:end]
                position = end
                self._request(owner, len(owner.parts) - 1)
        owner.parts.append(text[position:])

    def _untranslated(self, sentence: Sentence, reason: str) -> parser_pb2.Warning:
        start = sentence.passage.start
        self._line += len(LINE_BREAK.findall(self._source, self._line_position, start))
        self._line_position = start
        message = f"a sentence was left untranslated: {reason}"
        return parser_pb2.Warning(kind=parser_pb2.WARNING_KIND_UNTRANSLATED, message=message, line=self._line)
