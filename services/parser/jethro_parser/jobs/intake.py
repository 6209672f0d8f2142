"""Reads a request, and refuses it before any engine works on it if it is unsound or past a limit."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import grpc

from jethro.errors import JethroError, invalid, past_limit
from jethro.formats import FORMATS, Format
from jethro.languages.scripts import count_words
from jethro.languages.tags import AUTO, parse_language
from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document, Passage
from jethro_parser.formats.readers import READERS, detect_format
from jethro_parser.formats.source import Source
from jethro_parser.jobs.job import NOT_A_CHECKPOINT
from jethro_parser.sentence.terms import Glossary

_KEPT_CHARACTERS = 1 << 19  # the passages of a larger document would take too much memory
_SURVEYED_PASSAGES = 500  # at a time, so that a cancelled job soon stops
_FORMATS: dict[int, Format] = {each.number: each for each in FORMATS}
_LINE_BREAKS = {parser_pb2.LINE_BREAKS_KEEP: "keep", parser_pb2.LINE_BREAKS_REFLOW: "reflow"}
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_TITLES = " or ".join(each.title for each in reversed(FORMATS))
_BINARY = f"the document is binary data, not text; export it as {_TITLES} first"


class Intake(NamedTuple):
    document: Document
    glossary: Glossary


def take_in(request: parser_pb2.TranslateRequest, language: str, limits: Limits) -> Intake:
    """Check a request's limits, and read its glossary and document. `language` is empty if not yet known."""
    _check_limits(request, limits)
    glossary = Glossary(request.glossary)
    document = read_document(source_of(request, limits, language), request.format)
    if request.resume_from > (0 if document.pack else len(document.source)):
        raise invalid(NOT_A_CHECKPOINT)
    return Intake(document, glossary)


def scanned_once(document: Document, pair: Pair) -> Document:
    """The document with its passages kept, if it is small, since markup is scanned to survey and to translate it."""
    if not document.has_markup or len(document.source) > _KEPT_CHARACTERS:
        return document
    found = list(document.scan(pair))
    return replace(document, scan=lambda _: iter(found))


def languages_of(request: parser_pb2.TranslateRequest) -> tuple[str, str]:
    """The source, which is empty if it is to be detected, and the target."""
    if not request.target:
        raise invalid("`target` must name the language to translate into, such as de")
    source = "" if request.source.lower() == AUTO else request.source
    return source and _parse_tag("source", source), _parse_tag("target", request.target)


def source_of(request: parser_pb2.TranslateRequest, limits: Limits, language: str) -> Source:
    content = request.content if request.HasField("content") else request.text
    return Source(content, limits, request.encoding, _LINE_BREAKS.get(request.line_breaks, ""), language)


def read_document(source: Source, format_number: int) -> Document:
    chosen = choose_format(source, format_number)
    if chosen.is_binary:
        return READERS[chosen].read(source)
    _refuse_binary(source.head)
    document = READERS[chosen].read(source)
    if "\0" in document.source:
        raise invalid(_BINARY)
    return document


def choose_format(source: Source, number: int) -> Format:
    if number or source.line_breaks:  # only text has that option
        if chosen := _FORMATS.get(number or parser_pb2.FORMAT_TEXT):
            return chosen
        raise JethroError(grpc.StatusCode.UNIMPLEMENTED, "this server does not know that format; upgrade it")
    if chosen := detect_format(source):
        return chosen
    raise invalid(f"the file is a ZIP archive, but not a document that Jethro reads; export it as {_TITLES} first")


def survey(document: Document, pair: Pair) -> Iterator[int]:
    """Count the words, a part at a time.

    Markup is scanned to its end before it is translated, so that a fault near the end wastes no engine's time.
    """
    if not document.has_markup:
        yield count_words(document.source)
        return
    passages = (passage for each in document.scan(pair) if isinstance(each, Passage) for passage in each.inside_out())
    while words := sum(count_words(passage.text) for passage in islice(passages, _SURVEYED_PASSAGES)):
        yield words


def _parse_tag(field: str, text: str) -> str:
    try:
        return parse_language(text)
    except ValueError as error:
        raise invalid(f"`{field}`: {error}") from None


def _check_limits(request: parser_pb2.TranslateRequest, limits: Limits) -> None:
    if request.alternatives > limits.max_alternatives:
        raise past_limit(f"a sentence may have up to {limits.max_alternatives} alternatives", "max_alternatives")
    if len(request.glossary) > limits.max_glossary_terms:
        raise past_limit(f"the glossary has over {limits.max_glossary_terms} terms; shorten it", "max_glossary_terms")
    if len(request.content or request.text.encode()) > limits.max_document_size:
        raise past_limit(f"the document is over {limits.max_document_size} bytes; divide it", "max_document_size")


def _refuse_binary(head: str) -> None:
    if head.startswith("%PDF-") or "\0" in head or len(_CONTROL.findall(head)) > 3 + len(head) // 50:
        raise invalid(_BINARY)
