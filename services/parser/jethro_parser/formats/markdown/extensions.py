"""Rewrites what site generators add to Markdown as the CommonMark that has the same shape.

| In the source | In the parser's view |
|---|---|
| An admonition or a tab of MkDocs, or a definition | A list item, whose content is indented in the same way |
| A title on the line of a mark | A heading, which also ends with its line |
| A line of tags or of code | A block of HTML that ends with its line |
| The indentation of a component's content | Nothing |
| A tag in a line, or an end of `==marked==` text | A short tag |
| Anything else that is kept | Filler in braces |

The reader's shadow gets the filler too, but keeps the tags, and the source's length.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from jethro_parser.document.model import PAUSE, Scan
from jethro_parser.document.problems import Notice
from jethro_parser.formats import templates
from jethro_parser.formats.markdown import javascript
from jethro_parser.formats.markdown.spans import Role, Span, Spans
from jethro_parser.formats.markdown.view import Rewrite, View
from jethro_parser.inline.left_out import find_left_out

_BLOCK, _INLINE_TAG, _ITEM, _TITLE = "<?>", "<x>", "-   ", "# "
_MARGIN = re.compile(r"([ \t]*+)(?:(?:>|[-+*](?=[ \t])|\d{1,9}[.)](?=[ \t]))[ \t]*+){0,100}+")
_END = r"(?=[ \t]*+\r?$)"
_FENCE = re.compile(r"(`{3,}+)(?![^`\n]*+`)|~{3,}+")
_DEFINITION = re.compile(r":[ \t]++(?=\S)")
_MARK = re.compile(
    rf"""(?P<item> (?: !!! | \?\?\?\+? ) [ ]?+ [\w-]++
                 (?: (?: [ ]++[\w-]++ ){{0,5}}+ (?: [ ]++"(?=.*"{_END}) | {_END} ) | [ ]++ )
                 | ===[!+]{{0,2}} [ ]++ "(?=.*"{_END}) )
      | (?P<line> :{{3,}}+ [ ]*+ (?: \w++[.:][\w.:]++ )? {_END} | /{{3,}}+ (?: [ ]*+[\w-]++ )? {_END}
                | ::[a-z][\w-]*+ [\[{{] .*+ | ;*+ -++8<-++ (?: [ \t]++["'].*+
                             | [ \t]*+\r?\n (?: .{{0,500}}+\n ){{0,50}}? [ \t]*+-++8<-++ ) {_END} )
      | (?P<colons> :{{3,}}+ [ ]?+ [\w-]*+ (?: \[ (?=.*\]) | [ \t]*+ ) )
      | (?P<title> /{{3,}}+ [ ]*+ [\w-]++ [ ]*+ \| [ ]*+ | \*\[ [^\]\n]{{1,100}}+ \]: [ ]*+ )""",
    re.VERBOSE | re.MULTILINE,
)
# A line with none of these is plain CommonMark. It starts with one class of characters, which `re` skips to.
_HINT = re.compile(
    r"""[\\`{<$^~\[+:*=!?/xm]
    (?: (?<=[\\`{<$^~]) | (?<=\[) [\[T*] | (?<=\*) [|\[] | (?<=:) [a-z:] | (?<![^\s>]:) (?<=:) [ \t]
      | (?<=\+) \+ | (?<==) = | (?<=!) !! | (?<=\?) \?\? | (?<=/) // | (?<=ex|im) port )""",
    re.VERBOSE,
)
_COMPONENT = re.compile(r"</?[A-Z]|\{\{[<%]")
_ITEM_MARKS = "!!!", "???", "===", ": "
_TITLE_ENDS = {'"': '"', "[": "]"}
_MAX_TAGS = 32  # on a line that is a block
_STRETCH = 1 << 14
_STEPS = 64  # between pauses


@dataclass(slots=True)
class _Container:
    """A component, a shortcode or an admonition, whose content may be indented by any amount."""

    name: str
    indent: int  # of its first line, in the view
    excess: int | None = None  # the least by which a line of its content has been indented further
    has_item: bool = False  # a list item is open in it, or something that the view makes one


class Extensions:
    """After `scan`, `text` is the parser's view, `view` locates its ranges, and `shadow` is the reader's."""

    def __init__(self, source: str, is_mdx: bool, max_nesting: int) -> None:
        self.text = self.shadow = self._source = source
        self.view = View(source)
        self.spans = Spans(source, is_mdx)
        self.left_out: Notice | None = None  # for the first prose that is kept with the code around it
        self._shadow = Rewrite(source)
        self._max_nesting = max_nesting
        self._containers: list[_Container] = []
        self._indent = 0  # of the current line, in the view
        self._fence = ""
        self._fence_indent = self._fence_quotes = 0
        self._in_paragraph = False

    def scan(self, origin: int) -> Scan:
        yield from self.spans.find_closers()
        self.view.replace(0, origin, "")
        for step, _ in enumerate(self._read_lines(origin)):
            if step % _STEPS == 0:
                yield PAUSE
        self.text, self.shadow = self.view.finish(), self._shadow.finish()

    def _read_lines(self, position: int) -> Iterator[None]:
        source = self._source
        while position < len(source) and (margin := _MARGIN.match(source, position)):
            start, end = margin.end(), self._end_of_line(margin.end())
            if self._fence and margin[0].count(">") < self._fence_quotes:
                self._fence = ""
            if start == end or source[start] == "\r":
                self._in_paragraph = False
            elif self._fence:
                self._read_code(margin, end)
            else:
                for span in self._read_line(margin, end):
                    end = max(end, span.end)
                    yield None
            position = self._skip_plain_lines(end + 1)
            yield None

    def _skip_plain_lines(self, position: int) -> int:
        """Where the line before the next hint starts. That one is read, to learn whether it is in a paragraph."""
        if self._containers or self._fence:
            return position
        hint = _HINT.search(self._source, position, position + _STRETCH)
        last_end = self._source.rfind("\n", position, hint.start() if hint else position + _STRETCH)
        return max(self._source.rfind("\n", position, max(last_end, 0)) + 1, position)

    def _read_code(self, margin: re.Match[str], end: int) -> None:
        self._remove_excess(margin)
        closing = _FENCE.match(self._source, margin.end())
        if closing and closing[0].startswith(self._fence) and not self._source[closing.end() : end].strip():
            is_nested = _width(margin[0]) >= self._fence_indent + 4 or margin[0].strip(" \t>")
            self._fence = self._fence if is_nested else ""

    def _read_line(self, margin: re.Match[str], end: int) -> Iterator[Span]:
        source, start, in_paragraph = self._source, margin.end(), self._in_paragraph
        self._in_paragraph = False
        self._remove_excess(margin)
        if definition := _DEFINITION.match(source, start):
            self.view.replace(start, start := definition.end(), _ITEM)
        if fence := _FENCE.match(source, start):
            before = source[margin.start() : start]
            self._fence, self._fence_indent, self._fence_quotes = fence[0], _width(before), before.count(">")
        elif start == margin.start() and not in_paragraph and (code_end := self._end_of_statements(start)):
            self.spans.is_mdx = True
            self.left_out = self.left_out or find_left_out(source, start, code_end)
            self._replace(start, code_end, _BLOCK)
            yield Span(Role.NONE, code_end, code_end)
        elif mark := _MARK.match(source, start):
            yield from self._read_marked_line(mark, end)
        else:
            yield from self._read_content(start, in_paragraph)

    def _end_of_statements(self, start: int) -> int | None:
        is_code = javascript.STATEMENT.match(self._source, start)
        return self.spans.javascript.end_of_statements(start) if is_code else None

    def _read_marked_line(self, mark: re.Match[str], end: int) -> Iterator[Span]:
        if mark["line"]:
            self._replace(*mark.span(), _BLOCK)
            if not mark[0].strip(": "):
                self._close(":::")
            end = self._end_of_line(mark.end())
            yield Span(Role.NONE, end, end)
            return
        self._replace(*mark.span(), _ITEM * bool(mark["item"]) + _TITLE)
        if mark["colons"] and self.spans.end_of_closer(":::", mark.end()):
            self._open(":::")
        closing = _TITLE_ENDS.get(mark[0][-1])
        title_end = self._source.rindex(closing, mark.end(), end) if closing else len(self._source)
        for span in self.spans.in_line(mark.end()):
            if span.end > title_end:
                self.view.replace(title_end, end - self._source.endswith("\r", 0, end), "")
                return
            self._take(span)
            yield span

    def _read_content(self, start: int, in_paragraph: bool) -> Iterator[Span]:
        """Read a line, which is a block if it has nothing but tags and code."""
        spans, position = self.spans.in_line(start), start
        first: list[Span] = []
        for span in spans:
            first.append(span)
            if (
                span.role in (Role.NONE, Role.DELIMITER)
                or len(first) > _MAX_TAGS
                or self._source[position : span.start].strip()
            ):
                break
            position = span.end
        last = first[-1]
        is_bare = last.start == last.end and not self._source[position : last.start].strip()
        if is_bare and any(span.role not in (Role.NONE, Role.KEPT) for span in first):
            self.view.replace(start, position, _BLOCK)
            for span in first:
                self._take(span, is_in_view=False)
            yield last
            return
        if not in_paragraph and self._is_lone_element(first[0], start):
            self.view.replace(start, start, _TITLE)
        else:
            self._in_paragraph = self._source[start] != "#"
        for span in chain(first, spans):
            self._take(span)
            yield span

    def _is_lone_element(self, first: Span, start: int) -> bool:
        """Whether the line is one element before another, so that no sentence runs on from it."""
        if first.role is not Role.TAG or first.start != start or first.is_closing or not first.name:
            return False
        end = self._end_of_line(first.end)
        return self._source[first.end : end].rstrip().endswith(f"{first.name}>") and (
            self._source[end : end + 200].lstrip().startswith("<")
        )

    def _take(self, span: Span, is_in_view: bool = True) -> None:
        if span.role is Role.NONE:
            return
        if span.role is Role.DELIMITER:
            self.view.replace(span.start, span.end, _INLINE_TAG)
            return
        if not (self.left_out or span.is_verbatim):
            self.left_out = find_left_out(self._source, span.start, span.end, span.role is Role.TAG)
        if span.role is Role.TAG:
            self._shade_tag(span.start, span.end, span.expressions)
        else:
            self._shadow.replace(span.start, span.end, templates.filler(span.end - span.start))
        if is_in_view:
            text = _INLINE_TAG if span.role is Role.TAG else templates.filler(span.end - span.start)
            self.view.replace(span.start, span.end, text)
        if span.name:
            (self._close if span.is_closing else self._open)(span.name)

    def _shade_tag(self, start: int, end: int, expressions: Sequence[tuple[int, int]]) -> None:
        """Make JSX a tag that the HTML reader can read, and does not take for HTML's own, as it would `<Link>`."""
        name = start + 1 + (self._source[start + 1] == "/")
        if name + 1 == end:
            self._shadow.replace(start, end, "<?>"[: end - start])
        elif self._source[name].isupper():
            self._shadow.replace(name, name + 1, "q")
        for each in expressions:
            self._shadow.replace(*each, templates.filler(each[1] - each[0]))

    def _replace(self, start: int, end: int, text: str) -> None:
        self._shadow.replace(start, end, templates.filler(end - start))
        self.view.replace(start, end, text)

    def _open(self, name: str) -> None:
        if len(self._containers) < self._max_nesting:
            self._containers.append(_Container(name, self._indent))

    def _close(self, name: str) -> None:
        """Close the named container, and a few inside it that were left open."""
        for depth, container in enumerate(reversed(self._containers[-4:]), 1):
            if container.name == name:
                del self._containers[-depth:]
                return

    def _remove_excess(self, margin: re.Match[str]) -> None:
        """Move a line of a container's content to the left, as far as the least indented one so far can go.

        A component's tag is never code, so outside a list it goes all the way.
        """
        self._indent = indent = _width(margin[1])
        if not self._containers or indent < (container := self._containers[-1]).indent:
            return
        excess = indent - container.indent
        if not self._fence:
            container.excess = excess if container.excess is None else min(container.excess, excess)
        is_tag = not (self._fence or container.has_item) and _COMPONENT.match(self._source, margin.end(1))
        if removed := excess if is_tag else min(excess, container.excess or 0):
            self._indent -= removed
            self.view.replace(*margin.span(1), " " * self._indent)
        if self._indent == container.indent and not self._fence:
            container.has_item = margin[0] != margin[1] or self._source.startswith(_ITEM_MARKS, margin.end())

    def _end_of_line(self, position: int) -> int:
        end = self._source.find("\n", position)
        return end if end >= 0 else len(self._source)


def _width(margin: str) -> int:
    return len(margin.expandtabs(4))
