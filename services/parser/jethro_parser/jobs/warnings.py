"""Makes the warnings about a document's text, each with its place."""

from bisect import bisect_right

from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document, File, SentenceSpan
from jethro_parser.document.problems import Notice, Problem

_LONGEST_KEY = 200  # in gettext a key is the whole text


class Warner:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._line, self._line_position = 1, 0
        self._file: File | None = None  # of the last warning

    def about_sentence(self, sentence: SentenceSpan, problem: Problem) -> parser_pb2.Warning:
        warning = parser_pb2.Warning(
            kind=parser_pb2.WARNING_KIND_UNTRANSLATED,
            reason=problem.reason,
            message=f"a sentence was left untranslated: {problem.message}",
            key=sentence.passage.key,
        )
        passage = sentence.passage
        if passage.render is None:
            return self._placed(warning, passage.start + sentence.start, passage.start + sentence.end)
        return self._placed(warning, passage.start, passage.end)

    def about_notice(self, notice: Notice) -> parser_pb2.Warning:
        reason, message = notice.problem
        warning = parser_pb2.Warning(kind=parser_pb2.WARNING_KIND_SKIPPED, reason=reason, message=message)
        if notice.key:
            warning.key = _as_key(notice.key)
        return self._placed(warning, notice.start, notice.end) if notice.end else warning

    def about_failure(self, failure: Notice) -> parser_pb2.Warning:
        """The warning about a string of a message catalogue, which fails as a whole."""
        warning = self.about_notice(failure)
        warning.kind = parser_pb2.WARNING_KIND_UNTRANSLATED
        warning.message = f"a string was left untranslated: {warning.message}"
        return warning

    def _placed(self, warning: parser_pb2.Warning, start: int, end: int) -> parser_pb2.Warning:
        if files := self._document.files:
            file = files[bisect_right(files, start, key=lambda each: each.start) - 1]
            warning.key = _as_key(file.name)
            if file != self._file:
                self._file, self._line, self._line_position = file, 1, file.start
        warning.line = self._line_at(start)
        if self._document.pack is None:  # the caller never sees a packed document's source
            warning.start, warning.end = start, end
        return warning

    def _line_at(self, position: int) -> int:
        """Count on from the last warning. An inner passage comes before the one that holds it, so that may be back."""
        if self._document.line_break is None:
            return 0
        first, last = sorted((position, self._line_position))
        breaks = sum(1 for _ in self._document.line_break.finditer(self._document.source, first, last))
        self._line += breaks if position > self._line_position else -breaks
        self._line_position = position
        return self._line


def _as_key(name: str) -> str:
    return name[:_LONGEST_KEY].encode(errors="replace").decode()
