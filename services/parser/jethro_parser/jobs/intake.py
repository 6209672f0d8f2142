"""Reads a request, and refuses it before any engine works on it if it is unsound or past a limit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from jethro.errors import invalid, past_limit
from jethro.languages.scripts import count_words
from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document, Passage
from jethro_parser.formats import read_document
from jethro_parser.jobs.job import NOT_A_CHECKPOINT
from jethro_parser.sentence.terms import Glossary

_KEPT_CHARACTERS = 1 << 19  # the passages of a larger document would take too much memory
_SURVEYED_PASSAGES = 500  # at a time, so that a cancelled job soon stops


class Intake(NamedTuple):
    document: Document
    glossary: Glossary


def take_in(request: parser_pb2.TranslateRequest, pair: Pair, limits: Limits) -> Intake:
    _check_limits(request, limits)
    glossary = Glossary(request.glossary)
    document = read_document(request, pair, limits)
    if request.resume_from > (0 if document.pack else len(document.source)):
        raise invalid(NOT_A_CHECKPOINT)
    if document.has_markup and len(document.source) <= _KEPT_CHARACTERS:
        document = replace(document, scan=partial(iter, list(document.scan())))
    return Intake(document, glossary)


def survey(document: Document) -> Iterator[int]:
    """Count the words, a part at a time.

    Markup is scanned to its end before it is translated, so that a fault near the end wastes no engine's time.
    """
    if not document.has_markup:
        yield count_words(document.source)
        return
    passages = (passage for each in document.scan() if isinstance(each, Passage) for passage in each.inside_out())
    while words := sum(count_words(passage.text) for passage in islice(passages, _SURVEYED_PASSAGES)):
        yield words


def _check_limits(request: parser_pb2.TranslateRequest, limits: Limits) -> None:
    if request.alternatives > limits.max_alternatives:
        raise past_limit(f"a sentence may have up to {limits.max_alternatives} alternatives", "max_alternatives")
    if len(request.glossary) > limits.max_glossary_terms:
        raise past_limit(f"the glossary has over {limits.max_glossary_terms} terms; shorten it", "max_glossary_terms")
    if len(request.content or request.text.encode()) > limits.max_document_size:
        raise past_limit(f"the document is over {limits.max_document_size} bytes; divide it", "max_document_size")
