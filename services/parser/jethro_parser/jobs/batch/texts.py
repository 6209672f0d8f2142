"""Reads the texts of a batch, each only when it is needed, and keeps one's failure from the others."""

from collections.abc import Sequence
from contextlib import suppress

import grpc
import structlog
from msgspec.structs import replace

from jethro.errors import JethroError, invalid
from jethro.languages.scripts import count_words
from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document, Scan
from jethro_parser.formats.readers import reader_of
from jethro_parser.jobs.intake import COUNTED_CHARACTERS, TOO_DEEP, choose_format, read_as, source_of
from jethro_parser.sharing.turns import Steps

_COUNTED_TEXTS = 100  # in one step, if they are short

log = structlog.get_logger()


class Texts:
    def __init__(self, request: parser_pb2.TranslateRequest, limits: Limits, language: str) -> None:
        """Raises `JethroError` for options that no text could be read with. `language` is empty if not yet known."""
        self._texts = request.batch.texts
        self._job_id = request.job_id
        self._blank = blank = source_of(request, limits, language)
        self._format = choose_format(blank, request.format or parser_pb2.FORMAT_TEXT)
        is_named = request.format or request.line_breaks
        self._html = None if is_named else choose_format(blank, parser_pb2.FORMAT_HTML)
        if request.HasField("existing"):
            raise invalid("`existing` is the translation of one file, so it cannot go with a batch")
        if self._format.is_binary:
            raise invalid(f"a batch holds texts, so it cannot be {self._format.title}; send each file as a job")

    def __len__(self) -> int:
        return len(self._texts)

    def read(self, index: int) -> Document:
        text = self._texts[index]
        if not text or text.isspace():  # as an empty field of a form is, whatever the format
            return Document(text, lambda _: iter(()))
        source = replace(self._blank, content=text)
        if self._html and "<" in text and reader_of(self._html).recognises(source):
            return read_as(self._html, source)
        return read_as(self._format, source)

    def prose(self, index: int) -> Document:
        """As much of a text as can be read. It is only for detecting the language."""

        def scan(pair: Pair) -> Scan:
            with suppress(Exception):  # it is reported when the text is translated
                yield from self.read(index).scan(pair)

        return Document("", scan)

    def count_words(self, indexes: Sequence[int]) -> Steps[int]:
        words = 0
        for first in range(0, len(indexes), _COUNTED_TEXTS):
            text = "\n".join(self._texts[index] for index in indexes[first : first + _COUNTED_TEXTS])
            for start in range(0, len(text), COUNTED_CHARACTERS):
                words += count_words(text[start : start + COUNTED_CHARACTERS])
                yield
        return words

    def failure_of(self, error: Exception) -> JethroError:
        """What to tell the caller of an error in one text. Call it while the error is being handled."""
        if isinstance(error, JethroError):
            return error.with_traceback(None)
        if isinstance(error, RecursionError):
            return JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, TOO_DEEP)
        log.exception("text crashed", job_id=self._job_id)
        return JethroError(
            grpc.StatusCode.INTERNAL, f"the parser failed; its log has the cause under job {self._job_id}"
        )
