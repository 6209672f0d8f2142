"""Reads a request, and refuses it before any engine works on it if it is unsound."""

import re
from functools import partial

import grpc
from msgspec.structs import replace

from jethro.errors import JethroError, invalid
from jethro.formats import FORMATS, Format, update_refusal
from jethro.languages.scripts import count_words
from jethro.languages.tags import AUTO, parse_language
from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document, Passage
from jethro_parser.formats.readers import detect_format, is_plain_line, reader_of
from jethro_parser.formats.refused import detect_refused
from jethro_parser.formats.source import SiteOptions, Source, TagOptions
from jethro_parser.metrics import JobRecord
from jethro_parser.sharing.turns import SHORT_BYTES, Steps

TOO_DEEP = "the markup is nested too deeply to be read; flatten it"

_KEPT_CHARACTERS = 1 << 19  # the passages of a larger document would take too much memory
COUNTED_CHARACTERS = 1 << 13  # in one step
_LONGEST_TAG = 255
_FORMATS: dict[int, Format] = {each.number: each for each in FORMATS}
_LINE_BREAKS = {parser_pb2.LINE_BREAKS_KEEP: "keep", parser_pb2.LINE_BREAKS_REFLOW: "reflow"}
_ANCHOR_STYLES = {parser_pb2.ANCHOR_STYLE_HTML: "html", parser_pb2.ANCHOR_STYLE_ATTRIBUTE: "attribute"}
_NO_SITE, _NO_TAGS = SiteOptions(), TagOptions()
_MAX_NAMES, _MAX_TAG_NAMES = 10_000, 200
_TAG_NAME = re.compile(r"[^\s<>/,]{0,200}")
_START_TAG = re.compile(r"<(?:[\w.-]{1,200}+:)?+([^\s<>/]{1,200}+)")
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_EXPORT = "export it as text, HTML, DOCX or another known format"
_BINARY = f"the document is binary data, not text; {_EXPORT}"


def take_in(
    request: parser_pb2.TranslateRequest, language: str, limits: Limits, record: JobRecord | None = None
) -> Document:
    """Read a request's document, and note its format in `record`. `language` is empty if not yet known."""
    source = source_of(request, limits, language)
    chosen = choose_format(source, request.format)
    if record:
        record.format = chosen.name
    return read_as(chosen, source)


def languages_of(request: parser_pb2.TranslateRequest) -> tuple[str, str]:
    """The source, which is empty if it is to be detected, and the target."""
    if not request.target:
        raise invalid("`target` must name the language to translate into, such as de")
    source = "" if request.source.lower() == AUTO else request.source
    return source and _parse_tag("source", source), _parse_tag("target", request.target)


def source_of(request: parser_pb2.TranslateRequest, limits: Limits, language: str) -> Source:
    content = request.content if request.HasField("content") else request.text
    site = _site_options(request)
    target = request.target and _parse_tag("target", request.target)
    return Source(
        content,
        limits,
        request.encoding,
        _LINE_BREAKS.get(request.line_breaks, ""),
        language,
        site,
        tags=_tag_options(request),
        target=target,
        existing=Source(request.existing, limits, language=target) if request.HasField("existing") else None,
        omit_fuzzy=request.omit_fuzzy,
    )


def _site_options(request: parser_pb2.TranslateRequest) -> SiteOptions:
    if not (request.front_matter_keys or request.keep_anchors or request.anchor_style):
        return _NO_SITE
    if max(len(request.front_matter_keys), len(request.keep_anchors)) > _MAX_NAMES:
        raise invalid(f"`front_matter_keys` and `keep_anchors` may have up to {_MAX_NAMES} entries each")
    keys, anchors = frozenset(request.front_matter_keys), frozenset(request.keep_anchors)
    return SiteOptions(keys, anchors, _ANCHOR_STYLES.get(request.anchor_style, ""))


def _tag_options(request: parser_pb2.TranslateRequest) -> TagOptions:
    lists = request.ignore_tags, request.splitting_tags, request.non_splitting_tags
    if not (any(lists) or request.HasField("outline_detection")):
        return _NO_TAGS
    if max(map(len, lists)) > _MAX_TAG_NAMES:
        raise invalid(f"`ignore_tags`, `splitting_tags` and `non_splitting_tags` may have {_MAX_TAG_NAMES} names each")
    if not all(_TAG_NAME.fullmatch(name) for names in lists for name in names):
        raise invalid("a list of tags must hold only the names of elements, such as `code`, with no brackets or spaces")
    ignored, splitting, non_splitting = map(frozenset, lists)
    if splitting & non_splitting:
        raise invalid("an element is in both `splitting_tags` and `non_splitting_tags`; remove it from one")
    detects_outline = request.outline_detection or not request.HasField("outline_detection")
    return TagOptions(ignored, splitting, non_splitting, detects_outline)


def read_as(chosen: Format, source: Source) -> Document:
    if source.existing and not chosen.is_catalog:
        raise invalid(update_refusal(chosen))
    if chosen.is_binary:
        return reader_of(chosen).read(source)
    _refuse_binary(source.head)
    document = reader_of(chosen).read(source)
    if "\0" in document.source:
        raise invalid(_BINARY)
    if source.tags != _NO_TAGS:
        _refuse_unheeded_tags(chosen, source.tags, document.source)
    if source.existing:  # the few strings that are missing are too little to tell a language by
        return replace(document, whole=partial(reader_of(chosen).read, replace(source, existing=None)))
    return document


def choose_format(source: Source, number: int) -> Format:
    if number or source.line_breaks:  # only text has that option
        if chosen := _FORMATS.get(number or parser_pb2.FORMAT_TEXT):
            return chosen
        raise JethroError(grpc.StatusCode.UNIMPLEMENTED, "this server does not know that format; upgrade it")
    if len(source.content) <= SHORT_BYTES and not source.archive and is_plain_line(source.head):
        return _FORMATS[parser_pb2.FORMAT_TEXT]
    if refused := detect_refused(source):
        raise invalid(refused.refusal)
    if chosen := detect_format(source):
        return chosen
    raise invalid(f"the file is a ZIP archive, but not a document that Jethro reads; {_EXPORT}")


def survey(document: Document, pair: Pair) -> Steps[tuple[Document, int]]:
    """Count the words. The document is returned with its passages kept, if it is small, to save a second scan.

    Markup is scanned to its end before it is translated, so that a fault near the end wastes no engine's time.
    """
    source, words = document.source, 0
    if not document.has_markup:
        for start in range(0, len(source), COUNTED_CHARACTERS):
            words += count_words(source[start : start + COUNTED_CHARACTERS]) - 1
            yield
        return document, words + 1
    keeps, kept = len(source) <= _KEPT_CHARACTERS, []
    for found in document.scan(pair):
        if isinstance(found, Passage):
            words += sum(count_words(passage.text) for passage in found.inside_out())
        if keeps:
            kept.append(found)
        yield
    return replace(document, scan=lambda _: iter(kept)) if keeps else document, words


def _parse_tag(field: str, text: str) -> str:
    if len(text) > _LONGEST_TAG:
        raise invalid(f"`{field}` is too long to be a language tag, such as de")
    try:
        return parse_language(text)
    except ValueError as error:
        raise invalid(f"`{field}`: {error}") from None


def _refuse_unheeded_tags(chosen: Format, tags: TagOptions, text: str) -> None:
    """An option for another format is harmless, as in a folder of many formats, unless it names an element here."""
    for option, names, formats in (
        ("`ignore_tags`", tags.ignored, ("xml", "html")),
        ("`splitting_tags`", tags.splitting, ("xml",)),
        ("`non_splitting_tags`", tags.non_splitting, ("xml",)),
    ):
        if names and chosen.name not in formats:
            local_names = {name.rpartition(":")[2] for name in names}
            if any(tag[1] in local_names for tag in _START_TAG.finditer(text)):
                raise invalid(
                    f"{option} names an element of the document, which is read as {chosen.title}; "
                    f"name the format {' or '.join(formats)}, or leave the option out"
                )


def _refuse_binary(head: str) -> None:
    if head.startswith("%PDF-") or "\0" in head or len(_CONTROL.findall(head)) > 3 + len(head) // 50:
        raise invalid(_BINARY)
