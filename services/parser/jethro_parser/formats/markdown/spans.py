"""Finds what site generators add inside a line: template tags, shortcodes, JSX, expressions and attribute lists."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import regex

from jethro_parser.document.model import PAUSE, Scan
from jethro_parser.document.offsets import Range
from jethro_parser.formats import templates
from jethro_parser.formats.markdown import shortcodes
from jethro_parser.formats.markdown.javascript import JavaScript

ICON = r":(?:material|fontawesome|octicons|simple|lucide)-[a-z\d-]{1,80}+:"
_START = regex.compile(r"[\n\\`{<$]|\[[\[T*]|\+\+|:[a-z]|\*\||==|\^|~\w")
_CODE_SPAN = regex.compile(
    r"(`{1,20}+)(?:[^`\n]{1,2000}+|\n(?![ \t>]*+(?:[\r\n#|*+-]|```|~~~))|`++){1,12}?(?<!`)\1(?!`)|`++"
)
_ICU = regex.compile(r"\{\s{0,9}+[\w.-]{1,80}+\s{0,9}+,\s{0,9}+(?:plural|select|choice|number|date|time)\w*+\s?[,}]")
_BLANK_LINE = regex.compile(r"\n\r?\n")
_DELIMITED = regex.compile(r"(?<![\w=^/?&])(==|\^\^)(?![\s=^])[^\n=^`|]{1,300}+(?<!\s)\1(?![\w=^])")
_SHORTCODE = regex.compile(shortcodes.SHORTCODE, regex.VERBOSE)
_KEPT = regex.compile(
    rf"""{templates.TAGS} | {ICON}
      | (?<![\\$]) \$\$ (?: [^$`\r\n]{{1,5000}}+ | \r?\n(?![ \t]*\r?\n) ){{1,200}}+ \$\$      # mathematics
      | (?<=^[ ]{{0,16}}) \\\[ \r?\n (?: [^\r\n`]{{1,500}}+ \r?\n ){{1,50}}? [ ]*+ \\\]
      | \\\( (?= [^\n)]{{0,200}}? (?: [=^_] | \\[a-z] ) ) [^\n`]{{1,200}}? \\\)
      | (?<![\w\\$]) \$ (?![\s{{]) [^$`|\r\n]{{1,200}}+ (?<![\s\\]) \$ (?!\w)
      | \[\[ [^\[\]`\r\n]{{1,200}}+ \]\] (?![(\[]) | ^\[TOC\](?=\r?$)                         # links in a wiki
      | (?<![\w+]) \+\+ [\w-]{{1,30}}+ (?: \+[\w-]{{1,30}}+ ){{0,5}} \+\+ (?![\w+])           # keys
      | (?<=[^\W_]) (?: ~\w{{1,10}}+~ | \^\w{{1,10}}+\^ )                                     # below or above the line
      | (?<=[ ]) \\\{{\#[\w-]{{1,200}}+\\?\}}                                     # an id, escaped for MDX
    """,
    templates.FLAGS,
)
# Outside MDX: an attribute list or a variable, but not words in braces.
_BRACES = regex.compile(
    r"\{(?!(?:[^\W_]++[ ,.'’-]++){2,50}+[^\W_]*+\})(?:[^{}`|<\r\n]|\{[^{}`|<\r\n]{0,200}+\}){1,300}+\}"
)
_CLOSER = regex.compile(
    r"""(</) ([A-Za-z][\w.-]{0,100}+) \s{0,20}+ > | (\{\{) [<%] \s{0,20}+ /[ ]? ([\w./-]{1,100}+) \s{0,20}+ [>%] \}\}
      | (-->) | (:::) [ ]{0,20}+ \r?$""",
    regex.VERBOSE | regex.MULTILINE,
)
_COMPONENT = regex.compile(r"[A-Z]\w*?[a-z.]")
_EMPTY_COMPONENT = regex.compile(r"(?!(?:BR|HR|IMG|INPUT|LINK|META)$)[A-Z]")
_RAW = frozenset("pre script style textarea".split())
_CODE_COMPONENT = regex.compile(r"(?:\w*Code(?:Block)?|Kbd|Mermaid|(?:Block|Inline)?Math|SyntaxHighlighter|Pre)")
_MARKDOWN_ATTRIBUTE = regex.compile(r"""\smarkdown(?:=["']?(?:1|block|span)|[\s>])""")
_STRETCH = 1 << 16


class Role(Enum):
    NONE = auto()  # it is CommonMark's: a code span, an escape, a comment
    KEPT = auto()  # it is copied whole, and may be a part of a sentence
    CODE = auto()  # the same, but a block if it is alone on its line
    SHORTCODE = auto()  # one that opens or closes a body of Markdown
    DELIMITER = auto()  # of text that is ==marked== or ^^inserted^^
    TAG = auto()  # of JSX, or of an HTML element that holds Markdown


class Span(NamedTuple):
    role: Role
    start: int
    end: int
    name: str = ""  # of the container that it opens or closes
    is_closing: bool = False
    expressions: Sequence[Range] = ()
    is_verbatim: bool = False  # it is a listing or a comment, whose words are meant to stay


class Spans:
    def __init__(self, source: str, is_mdx: bool) -> None:
        self.is_mdx = is_mdx  # a Markdown file becomes MDX at its first import or component, as Docusaurus allows
        self.has_shortcodes = False
        self.javascript = JavaScript(source)
        self._source = source
        self._closers: defaultdict[str, array[int]] = defaultdict(partial(array, "q"))  # where each one ends
        self._with_markdown: set[str] = set()  # the HTML elements that have had a `markdown` attribute
        self._closing_delimiter = -1
        self._in_html = 0  # the end of the last HTML tag, in which only template tags are looked for
        self._in_message = 0  # the end of the paragraph that has an ICU message, whose braces hold prose

    def find_closers(self) -> Scan:
        """Note every end tag first, so that no start tag needs a search to learn whether it has one."""
        for start in range(0, len(self._source), _STRETCH):
            for closer in _CLOSER.finditer(self._source, start, start + _STRETCH + 200):
                if closer.start() < start + _STRETCH:
                    self._closers["".join(closer.groups(""))].append(closer.end())
            yield PAUSE

    def in_line(self, start: int) -> Iterator[Span]:
        """The spans from `start` on, which may cross lines. The last is an empty one at the end of a line."""
        position = start
        while (found := _START.search(self._source, position)) and found[0] != "\n":
            span = self._span_at(found.start(), is_first=found.start() == start)
            yield span
            position = span.end
        end = found.start() if found else len(self._source)
        yield Span(Role.NONE, end, end)

    def _span_at(self, start: int, is_first: bool) -> Span:
        source, character = self._source, self._source[start]
        if character == "`" and (code := _CODE_SPAN.match(source, start)):
            return Span(Role.NONE, *code.span())
        if start == self._closing_delimiter:
            return Span(Role.DELIMITER, start, start + 2)
        if character in "=^" and (delimited := _DELIMITED.match(source, start)):
            self._closing_delimiter = delimited.end() - 2
            return Span(Role.DELIMITER, start, start + 2)
        if character == "{" and (shortcode := _SHORTCODE.match(source, start)):
            return self._shortcode(shortcode)
        is_branch = start < self._in_message and source.startswith(("{{", "{#"), start)
        if not is_branch and (kept := _KEPT.match(source, start)):
            return Span(Role.KEPT, *kept.span(), is_verbatim=bool(kept["block"]) or kept[0].startswith("{#"))
        if character == "{":
            return self._braces(start)
        if character == "<" and not source.endswith("](", 0, start) and (span := self._tag(start, is_first)):
            return span
        is_escape = character == "\\" and source[start + 1 : start + 2] not in ("", "\n")
        return Span(Role.NONE, start, start + 1 + is_escape)

    def _braces(self, start: int) -> Span:
        if start >= self._in_message and _ICU.match(self._source, start):
            self._in_message = (
                blank.start() if (blank := _BLANK_LINE.search(self._source, start)) else len(self._source)
            )
        end, is_comment = None, self._source.startswith("{/*", start)
        self.is_mdx |= is_comment and self._source[start - 1 : start] in ("", "\n")
        if start >= self._in_message and self.is_mdx:
            end = self.javascript.end_of_expression(start)
        elif start >= self._in_message and (braces := _BRACES.match(self._source, start)):
            end = braces.end()
        if not end or end - start < 3:
            return Span(Role.NONE, start, start + 1)
        is_code = is_comment or self._source.find("\n", start, end) > 0
        return Span(Role.CODE if is_code else Role.KEPT, start, end, is_verbatim=is_comment)

    def _shortcode(self, tag: regex.Match[str]) -> Span:
        self.has_shortcodes = True
        name = "{{" + tag["shortcode"]
        if tag["slash"]:
            return Span(Role.SHORTCODE, *tag.span(), name, is_closing=True)
        end = None if tag[0][:-3].rstrip().endswith("/") else self.end_of_closer(name, tag.end())
        if not end:
            return Span(Role.KEPT, *tag.span())
        body_end = min(self._source.rindex("{{", 0, end), tag.end() + shortcodes.SAMPLE_LENGTH)
        if shortcodes.holds_code(tag["shortcode"], tag[0], self._source[tag.end() : body_end]):
            return Span(Role.CODE, tag.start(), end, is_verbatim=True)
        return Span(Role.SHORTCODE, *tag.span(), name)

    def _tag(self, start: int, is_first: bool) -> Span | None:
        if is_first and self._source.startswith("<!--", start) and (end := self.end_of_closer("-->", start)):
            return Span(Role.NONE, start, end)
        if start < self._in_html or not (tag := self.javascript.read_tag(start)):
            return None
        name = f"</{tag.name}"
        end = None if tag.is_closing or tag.is_empty else self.end_of_closer(name, tag.end)
        is_component = bool(_COMPONENT.match(tag.name) if end else tag.is_empty and _EMPTY_COMPONENT.match(tag.name))
        self.is_mdx |= is_component and (is_first or bool(tag.expressions))
        if end and (self.is_mdx or is_first) and (tag.name in _RAW or _CODE_COMPONENT.fullmatch(tag.name)):
            return Span(Role.CODE if self.is_mdx else Role.NONE, start, end, is_verbatim=True)
        if self.is_mdx:
            if not tag.name:
                return Span(Role.TAG, start, tag.end)
            if tag.is_empty and tag.name[0].isupper() and not is_first:
                return Span(Role.KEPT, start, tag.end)
            return Span(
                Role.TAG, start, tag.end, name if end or tag.is_closing else "", tag.is_closing, tag.expressions
            )
        if is_first and _MARKDOWN_ATTRIBUTE.search(self._source, start, tag.end):
            self._with_markdown.add(tag.name)
            return Span(Role.TAG, start, tag.end)
        if is_first and tag.is_closing and tag.name in self._with_markdown:
            return Span(Role.TAG, start, tag.end)
        self._in_html = tag.end
        return None

    def end_of_closer(self, name: str, position: int) -> int | None:
        """Where the next end mark of that name ends."""
        ends = self._closers.get(name, ())
        index = bisect_left(ends, position + 1)
        return ends[index] if index < len(ends) else None
