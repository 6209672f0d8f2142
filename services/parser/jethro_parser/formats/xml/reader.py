"""Finds the passages of XML whose elements have no known meaning.

Its outline is told from where its text lies. An element that has text of its own is a paragraph, and those inside
it are inline. Any other element is structure, which no sentence crosses. A first pass finds the paragraphs, since an
element's text may come after its children.
"""

import re
from collections.abc import Iterator, Mapping
from html import unescape
from typing import NamedTuple

import regex

from jethro.languages.tags import is_same_language, subtags
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_OTHER_LANGUAGE, WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.builder import CHUNK, PassageBuilder
from jethro_parser.document.marks import BREAK, OBJECT, WORD
from jethro_parser.document.model import PAUSE, Edit, Passage, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.html.adjacent_text import separates_texts
from jethro_parser.formats.source import Source
from jethro_parser.formats.xml.text import TextRules, Writer, read_text
from jethro_parser.formats.xml.tokens import Attribute, Token, checked_tokens, read_attributes, tokenise

# Names that mean the same in XHTML, DocBook, DITA, JATS and TEI, wherever they are used.
_BLOCKS = frozenset(
    "blockquote codeblock dd div dl dt h1 h2 h3 h4 h5 h6 itemizedlist li list listitem ol orderedlist p para pre"
    " programlisting table td th tr ul".split()
)
_CODE = frozenset("code codeblock codeph kbd programlisting samp".split())
_LINE_BREAKS = frozenset(["br", "break", "lb", "sbr"])
_PROSE_ATTRIBUTES = frozenset("alt caption description label placeholder summary text title".split())
_DATA = frozenset(["true", "false", "null"])

_NOT_SPACE = re.compile(r"[^\t\n\r ]")
_WORD = re.compile(r"[^\W\d_]{2}")
_ENTITY_DECLARATION = re.compile(r"<!ENTITY\s++([^\s%<]++)")
_CUT_REFERENCE = re.compile(r"[^&;\s<]*+;")
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,3}")
_NO_LANGUAGES = ("mis", "mul", "und", "zxx")
_TAG = re.compile(r"<[^<>]*+>")
_CAPITALISED = regex.compile(r"(?:<[^<>]{1,2000}+>|\s){0,200}+\p{Lu}")
_ON_THE_NEXT_LINE = regex.compile(r"(?<=[>:][ \t\r]{0,9}\n[ \t]{0,200})")
_TOP = -1  # stands for the start of a fragment's root, which has no tag
_TOKENS_A_STEP = 100
_LONG_TEXT, _MAX_LABEL = 4000, 200

_IN_ATTRIBUTE = Problem(
    WARNING_REASON_UNSUPPORTED_CONTENT, "some text was left untranslated, the first in an attribute"
)
_IN_OTHER_LANGUAGE = Problem(
    WARNING_REASON_OTHER_LANGUAGE, "elements were left untranslated: `xml:lang` gives them another language"
)


class _Element(NamedTuple):
    holds_text: bool  # then the elements inside it are inline
    is_inline: bool = False
    keeps_space: bool = False


class XmlReader:
    def __init__(self, text: str, pair: Pair, source: Source, charset: str) -> None:
        self._text = text
        self._pair = pair
        self._tags = source.tags
        self._line_breaks = source.line_breaks
        self._max_nesting = source.limits.max_nesting
        self._charset = charset
        self._paragraphs: set[int] = set()  # where each element that has text of its own starts
        self._roots = 0
        self._entities: set[str] = set()
        self._language = subtags(pair.source).language
        self._open: list[_Element] = []
        self._ignored: Token | None = None  # the start tag of the element that is being passed over
        self._ignored_depth = 0
        self._builder = PassageBuilder()
        self._is_in_cdata = False
        self._found: list[Passage | Edit | Notice] = []
        self._noticed: set[Problem] = set()

    def read(self) -> Scan:
        yield from self._find_paragraphs()
        is_fragment = _TOP in self._paragraphs
        self._open = [_Element(is_fragment or not self._tags.outline_detection, keeps_space=is_fragment)]
        for number, token in enumerate(tokenise(self._text), 1):
            if self._ignored:
                self._pass_over(self._ignored, token)
            elif token.kind in ("text", "cdata"):
                yield from self._read_text(token)
            else:
                self._read_markup(token)
            if self._builder.should_end:
                self._end_passage()
            if self._found or number % _TOKENS_A_STEP == 0:
                yield from self._drain()
        self._end_passage()
        yield from self._found

    def _find_paragraphs(self) -> Iterator[Passage]:
        starts = [_TOP]
        for number, token in enumerate(checked_tokens(self._text, self._max_nesting), 1):
            if token is None or number % _TOKENS_A_STEP == 0:
                yield PAUSE
            match token:
                case Token("start", start):
                    self._roots += len(starts) == 1
                    starts.append(start)
                case Token("end"):
                    starts.pop()
                case Token("text", start, end) if _NOT_SPACE.search(self._text, start, end):
                    self._paragraphs.add(starts[-1])
                case Token("doctype", start, end):
                    self._entities.update(_ENTITY_DECLARATION.findall(self._text, start, end))

    def _read_text(self, token: Token) -> Scan:
        """A CDATA section is written by other rules than the text around it, so it is a passage of its own."""
        start, end = token.start, token.end
        if is_cdata := token.kind == "cdata":
            self._end_passage()
            start, end, self._is_in_cdata = start + len("<![CDATA["), end - len("]]>"), True
        line_breaks = self._line_breaks or ("" if is_cdata or self._open[-1].keeps_space else "reflow")
        for chunk in self._chunks(start, end):
            read_text(self._builder, self._text, *chunk, TextRules(line_breaks, self._entities, is_cdata))
            if chunk[1] < end:
                if self._builder.should_end:
                    self._end_passage()
                yield from self._drain()
        if is_cdata:
            self._end_passage()
            self._is_in_cdata = False

    def _chunks(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        while end - start > _LONG_TEXT and (chunk := CHUNK.match(self._text, start, end)):
            cut = chunk.end()
            if self._text.rfind("&", start, cut) > self._text.rfind(";", start, cut) and not self._is_in_cdata:
                cut = rest.end() if (rest := _CUT_REFERENCE.match(self._text, cut, end)) else cut
            yield start, cut
            start = cut
        yield start, end

    def _read_markup(self, token: Token) -> None:
        if token.kind in ("start", "empty"):
            self._start_tag(token)
        elif token.kind == "end" and self._open.pop().is_inline:
            self._builder.close(token.name, token.start, token.end)
        elif token.kind == "other" and self._builder.tail.strip():
            self._builder.point(token.start, token.end)
        elif token.kind == "other":
            self._builder.atom(token.start, token.end, BREAK)
        else:
            self._end_passage()

    def _start_tag(self, tag: Token) -> None:
        parent, attributes = self._open[-1], read_attributes(self._text, tag)
        is_inline = self._is_inline(tag)
        if not is_inline:
            self._end_passage()
        if self._is_ignored(tag, attributes):
            self._ignored, self._ignored_depth = tag, 0
            self._pass_over(tag, tag)
            return
        if any(_WORD.search(attributes[name].value) for name in _PROSE_ATTRIBUTES.intersection(attributes)):
            self._notice_once(_IN_ATTRIBUTE, tag)
        if (language := attributes.get("xml:lang")) and self._is_outdated(language.value):
            self._found.append(Edit(language.start, language.end, self._pair.target))
        if tag.kind == "empty":
            if is_inline:
                self._add_empty(tag)
            return
        keeps_space = attributes["xml:space"].value == "preserve" if "xml:space" in attributes else parent.keeps_space
        holds_text = is_inline or tag.start in self._paragraphs or not self._tags.outline_detection
        self._open.append(_Element(holds_text, is_inline, keeps_space))
        if is_inline:
            if self._starts_another_text(tag):
                self._builder.atom(tag.start, tag.start, BREAK)
            self._builder.open(tag.name, tag.start, tag.end)

    def _is_inline(self, tag: Token) -> bool:
        if _is_among(tag.name, self._tags.splitting):
            return False
        if _is_among(tag.name, self._tags.non_splitting) or not self._tags.outline_detection:
            return True
        return self._open[-1].holds_text and tag.name not in _BLOCKS

    def _is_ignored(self, tag: Token, attributes: Mapping[str, Attribute]) -> bool:
        marks = (attributes[name].value for name in ("translate", "its:translate") if name in attributes)
        if _is_among(tag.name, self._tags.ignored) or tag.name in _CODE or "no" in marks:
            return True
        language = _language_of(attributes["xml:lang"].value) if "xml:lang" in attributes else ""
        is_root = len(self._open) == self._roots == 1 and _TOP not in self._paragraphs
        if not language or is_root or self._language in (language, "und"):
            return False
        if language != subtags(self._pair.target).language:
            self._notice_once(_IN_OTHER_LANGUAGE, tag)
        return True

    def _is_outdated(self, language: str) -> bool:
        """Whether the `xml:lang` of an element that is translated must now name the target."""
        is_translated = self._pair.source != self._pair.target
        return is_translated and bool(_language_of(language)) and not is_same_language(language, self._pair.target)

    def _starts_another_text(self, tag: Token) -> bool:
        """Whether an element among text is an item, as of a list, and no part of the sentence before it."""
        tail = self._builder.tail
        if not tail.strip() or _is_among(tag.name, self._tags.non_splitting):
            return False
        if not tail[-1].isspace():
            return separates_texts(self._text, tag.start)
        return bool(_ON_THE_NEXT_LINE.match(self._text, tag.start) and _CAPITALISED.match(self._text, tag.start))

    def _add_empty(self, tag: Token) -> None:
        """An empty element that stands apart, such as a cross-reference, takes the place of a word."""
        before, after = self._builder.tail[-1:], self._text[tag.end : tag.end + 1]
        opens_a_sentence = not self._builder.tail.strip() and _CAPITALISED.match(self._text, tag.end)
        if tag.name in _LINE_BREAKS:
            self._builder.line_break(tag.start, tag.end)
        elif before in " \n([" and not (after.isalnum() or opens_a_sentence):
            self._builder.atom(tag.start, tag.end, WORD, OBJECT)
        else:
            self._builder.point(tag.start, tag.end)

    def _pass_over(self, start_tag: Token, token: Token) -> None:
        """Once an ignored element ends, it is one word of its sentence, which is copied as it was written."""
        self._ignored_depth += (token.kind == "start") - (token.kind == "end")
        if self._ignored_depth:
            return
        self._ignored = None
        if self._is_inline(start_tag):
            content = self._text[start_tag.end : min(token.start, start_tag.end + 20 * _MAX_LABEL)]
            label = " ".join(unescape(_TAG.sub("", content)).split())[:_MAX_LABEL]
            self._builder.atom(start_tag.start, token.end, WORD, label or OBJECT)

    def _end_passage(self) -> None:
        builder, self._builder = self._builder, PassageBuilder()
        passages = builder.finish(Writer(builder.spellings, self._charset, self._is_in_cdata))
        self._found += (each for each in passages if each.text.strip() not in _DATA)

    def _notice_once(self, problem: Problem, tag: Token) -> None:
        if problem not in self._noticed:
            self._noticed.add(problem)
            self._found.append(Notice(problem, tag.start, tag.end))

    def _drain(self) -> list[Passage | Edit | Notice]:
        found, self._found = self._found, []
        return found or [PAUSE]


def _is_among(name: str, names: frozenset[str]) -> bool:
    """A caller may name an element with its prefix or without."""
    return name in names or name.partition(":")[2] in names


def _language_of(tag: str) -> str:
    language = subtags(tag.lower().replace("_", "-")).language if _LANGUAGE.fullmatch(tag) else ""
    return "" if language in _NO_LANGUAGES else language
