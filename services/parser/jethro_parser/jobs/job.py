"""One document on its way through the parser, without I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from jethro.errors import invalid
from jethro.pair import Pair
from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document, Edit
from jethro_parser.document.problems import Notice
from jethro_parser.document.rebuilder import Rebuilder
from jethro_parser.jobs.checkpoints import NOT_A_CHECKPOINT
from jethro_parser.jobs.sentence_report import list_sentence
from jethro_parser.jobs.warnings import Warner
from jethro_parser.jobs.window import OpenSentence, Window, lists_sentences
from jethro_parser.sentence.pivot import Step
from jethro_parser.sentence.splitting import Splitter
from jethro_parser.sentence.terms import Glossary

IDLE_STEPS = 8  # of a scan, with no sentence, before a job lets others run


@dataclass(slots=True)
class Output:
    text: str = ""
    warnings: list[parser_pb2.Warning] = field(default_factory=list)
    sentences: list[parser_pb2.Sentence] = field(default_factory=list)


class Assembly:
    """Cuts one document into sentences, and puts its translation together from theirs."""

    def __init__(self, request: parser_pb2.TranslateRequest, document: Document, resume_from: int = 0) -> None:
        self._document = document
        self._resume_from = resume_from
        self._alternatives = request.alternatives
        self._lists_sentences = lists_sentences(request)
        self._rebuilder = Rebuilder(document.source, resume_from)
        self._warner = Warner(document)
        self._notices: list[Notice] = []  # since the last sentence that was cut
        self._pieces: list[str] = []
        self._ready = Output()
        # These wait for their passage, or a resumed job would repeat them.
        self._held_warnings: list[parser_pb2.Warning] = []
        self._held_sentences: list[parser_pb2.Sentence] = []

    @property
    def done_characters(self) -> int:
        return self._rebuilder.position

    def cut(self, splitter: Splitter, pair: Pair) -> Iterator[OpenSentence | None]:
        """The sentences, with a None wherever the scan has gone some way without one."""
        resume_from, length = self._resume_from, len(self._document.source)
        is_resumed = resume_from in (0, length)
        idle = 0
        for found in self._document.scan(pair):
            if (idle := idle + 1) % IDLE_STEPS == 0:
                yield None
            if isinstance(found, Edit):
                self._rebuilder.edit(found)
            elif isinstance(found, Notice):
                if is_resumed:
                    self._notices.append(found)
            elif found.end >= resume_from:
                sentence = None
                for sentence in splitter.split(found):
                    if (sentence.released_at or found.end) <= resume_from:
                        is_resumed |= sentence.released_at == resume_from
                    elif is_resumed:
                        idle, notices, self._notices = 0, self._notices, []
                        yield OpenSentence(sentence, notices, length <= sentence.end - sentence.start + len("\r\n"))
                    else:
                        raise invalid(NOT_A_CHECKPOINT)
                if sentence is None:
                    self._rebuilder.skip(found)
        if not is_resumed:
            raise invalid(NOT_A_CHECKPOINT)

    def add(self, owner: OpenSentence) -> None:
        """Take the next sentence, which is finished."""
        sentence, translation = owner.sentence, owner.translation
        assert translation
        self._held_warnings += map(self._warner.about_notice, owner.notices)
        problem = translation.problem or owner.treatment.problem
        if problem and sentence.passage.slot is None:  # a catalogue's string fails as a whole
            self._held_warnings.append(self._warner.about_sentence(sentence, problem))
        if self._lists_sentences:
            self._held_sentences.append(list_sentence(sentence, translation, self._alternatives))
        self._pieces.append(self._rebuilder.add(sentence, translation.best.text, translation.marks, problem))
        self._held_warnings += map(self._warner.about_failure, self._rebuilder.take_failures())
        if sentence.released_at is not None:
            self._ready.warnings += self._held_warnings
            self._ready.sentences += self._held_sentences
            self._held_warnings, self._held_sentences = [], []

    def release(self) -> Output:
        """The output that is complete, and has not been released yet."""
        output, self._ready = self._ready, Output()
        output.text, self._pieces = "".join(self._pieces), []
        return output

    def finish(self) -> Output:
        """The rest of the output, once every sentence has been added."""
        self._ready.warnings += map(self._warner.about_notice, self._notices)
        self._pieces.append(self._rebuilder.finish())
        return self.release()


class Job(Window):
    def __init__(
        self,
        request: parser_pb2.TranslateRequest,
        document: Document,
        glossary: Glossary,
        pair: Pair,
        steps: Sequence[Step],
    ) -> None:
        self._assembly = Assembly(request, document, request.resume_from)
        super().__init__(request, glossary, pair, steps)

    @property
    def done_characters(self) -> int:
        return self._assembly.done_characters

    def release(self) -> Output:
        """Remove the finished sentences at the front, and return the output that they complete."""
        while self._open and self._open[0].translation:
            self._assembly.add(self._open.popleft())
        return self._assembly.finish() if self.is_done else self._assembly.release()

    def _cut(self, splitter: Splitter) -> Iterator[OpenSentence | None]:
        return self._assembly.cut(splitter, self.pair)
