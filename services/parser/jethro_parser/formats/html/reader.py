"""Finds the passages of HTML: the text between block tags, and the attributes that people read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import unescape

import regex
from msgspec.structs import replace

from jethro.pair import Pair
from jethro_parser.document.builder import CHUNK, PassageBuilder
from jethro_parser.document.marks import BREAK, OBJECT, WORD
from jethro_parser.document.model import PAUSE, Edit, Passage, Render, Scan
from jethro_parser.document.problems import Notice
from jethro_parser.formats.html.adjacent_text import separates_texts
from jethro_parser.formats.html.elements import BLOCKS, OBJECTS, UNSEEN, VOID, Element, OpenElements, prose_attributes
from jethro_parser.formats.html.language import Languages, is_in_switcher, update_language
from jethro_parser.formats.html.left_out import LONGEST_ATTRIBUTE, UnreadText, is_icon, is_note
from jethro_parser.formats.html.text import Writer, read_text
from jethro_parser.formats.html.tokens import Attribute, Token, read_attributes, tokenise

# Links or labels side by side, as in a menu, are not one sentence.
_NEXT_ITEM = regex.compile(
    r"(?<= </[aA]> (?:</\w{1,10}>){0,3} [\s|·•/»›–-]{0,200} ) <[aA]\b | (?<= [^\p{Lu}\s] </span> ) <span\b",
    regex.VERBOSE,
)
_CAPITALISED = regex.compile(r"(?:<[^<>]{1,2000}+>|\s){1,200}+\p{Lu}")
_PLAIN_COMMENT = re.compile(r"<!--(?!\[|#| ?/?ko\b)")  # the others are conditions, or commands to a server
_ECHO = re.compile(r"<\?(?:=|php\s+echo\b)")
_TAG = re.compile(r"<[^<>]*>")
_IN_A_SENTENCE = re.compile(r"\w,? $")
_MAX_LABEL = 200
# Content that is safe to move with its element: text and closed tags, with no template tag.
_PLAIN_CONTENT = regex.compile(
    r"""(?: [^<{]++ | <br[ ]?/?>
          | <(a|abbr|b|code|em|i|small|span|strong|u) (?: \s (?: [^<>"'{] | "[^"<>{]*+" | '[^'<>{]*+' )*+ )? >
            [^<{]*+ </\1> )*+
        (?P<closing> </(?P<name>[\w:-]++)\s*+> )""",
    regex.VERBOSE | regex.IGNORECASE,
)
_MAX_ASIDE = 2000
_TOKENS_A_STEP = 100
_LANGUAGE_KEYS = frozenset(["hreflang", "lang", "xml:lang"])


@dataclass
class _Hidden:
    """An element that is passed over, and that becomes one atom when it ends."""

    tag: Token
    depth: int = 0  # of its parent, if it is inline
    inner: list[Passage] = field(default_factory=list)
    character: str = WORD  # of the atom; with none it is a point


class HtmlReader:
    def __init__(self, source: str, shadow: str, pair: Pair, max_nesting: int, charset: str) -> None:
        self.ignored_tags: frozenset[str] = frozenset()  # in small letters
        self._source = source
        self._shadow = shadow
        self._pair = pair
        self._charset = charset
        self._max_nesting = max_nesting
        self._elements = OpenElements(max_nesting)
        self._builder = PassageBuilder()
        self._hidden: _Hidden | None = None
        self._languages = Languages(pair)
        self._language: str | None = None  # of the passage so far, while a tag may be changing the open elements
        self._if_translated: list[Edit] = []  # to the start tags of the blocks in another language that have just begun
        self._unread_text = UnreadText()
        self._found: list[Passage | Edit | Notice] = []
        self._unread = range(0)  # what is left of the HTML that `read` was given

    def read(self, start: int, end: int) -> Scan:
        self._unread = range(start, end)
        for number, token in enumerate(self._tokens(start, end), 1):
            if token.start < self._unread.start:
                continue
            self._take(token)
            if self._builder.should_end and not self._hidden:
                self._end_passage()
            if self._found:
                yield from self._drain()
            elif number % _TOKENS_A_STEP == 0 or token.end - token.start > _MAX_ASIDE:
                yield PAUSE
        self._unread = range(0)
        self._break_off_hidden(end)
        self._end_passage()
        yield from self._drain()

    def _tokens(self, start: int, end: int) -> Iterator[Token]:
        for token in tokenise(self._shadow, start, end):
            if token.kind == "text" and token.end - token.start > 4000:
                chunks = CHUNK.finditer(self._shadow, token.start, token.end)
                yield from (Token("text", *chunk.span()) for chunk in chunks)
            else:
                yield token

    def _take(self, token: Token) -> None:
        self._language = self._elements.current.language
        if token.kind == "start":
            self._start_tag(token)
        elif token.kind == "end":
            self._end_tag(token)
        elif self._elements.current.is_hidden:
            self._found += (
                self._unread_text.in_hidden(self._shadow, token, self._elements) if token.kind == "text" else []
            )
        elif token.kind == "other":
            self._found += self._unread_text.in_other(self._shadow, token)
            self._add_comment(token)
        else:
            read_text(self._builder, self._source, self._shadow, token.start, token.end)
        self._language = None

    def _add_comment(self, token: Token) -> None:
        if _PLAIN_COMMENT.match(self._shadow, token.start) and self._shadow.endswith("-->", 0, token.end):
            self._builder.point(token.start, token.end)
        elif _ECHO.match(self._shadow, token.start) and self._shadow.endswith("?>", 0, token.end):
            self._builder.atom(token.start, token.end, WORD, self._source[token.start : token.end][:_MAX_LABEL])
        else:
            self._builder.atom(token.start, token.end, BREAK)

    def _start_tag(self, tag: Token) -> None:
        elements, name = self._elements, tag.name
        elements.close_before(name)
        if not elements.current.is_hidden:
            self._break_off_hidden(tag.start)
        attributes = read_attributes(self._shadow, tag) if tag.end - tag.start > len(name) + 2 else {}
        parent, is_empty = elements.current, name in VOID or self._closes_itself(tag, attributes)
        element, character = self._describe(tag, attributes, is_empty)
        if not is_empty:
            elements.open(element)
        if parent.is_hidden and element.is_hidden:
            return
        inner = []
        if not element.is_marked and (attributes or name == "html"):
            self._update_language(tag, attributes, element)
            inner = self._read_attributes(tag, attributes, element.language)

        if parent.is_hidden:
            self._break_off_hidden(tag.start)
        if name in BLOCKS or parent.is_hidden:
            self._separate(tag.start, tag.end, inner)
            self._hidden = _Hidden(tag._replace(start=tag.end)) if element.is_hidden else None
        elif not is_empty and element.is_hidden:
            self._hidden = _Hidden(tag, elements.depth - 1, inner, character)
        else:
            self._builder.inner += inner
            if element.is_aside and not is_empty:
                self._add_aside(tag)
            else:
                self._add_inline(tag, is_empty)
        if is_empty:
            self._hidden = _Hidden(tag._replace(start=tag.end)) if parent.is_hidden else None

    def _closes_itself(self, tag: Token, attributes: Mapping[str, Attribute]) -> bool:
        """Whether a tag ends in `/>`. The slash of `<a href=x/>` belongs to the value."""
        return self._shadow[tag.end - 2] == "/" and all(each.end < tag.end - 1 for each in attributes.values())

    def _describe(self, tag: Token, attributes: Mapping[str, Attribute], is_empty: bool) -> tuple[Element, str]:
        """The element, and the character that stands for it in a sentence if it is hidden."""
        parent, element = self._elements.current, self._elements.describe(tag.name, attributes)
        if tag.name in self.ignored_tags:
            return element._replace(is_marked=True, is_hidden=True), WORD
        if not _LANGUAGE_KEYS.isdisjoint(attributes):
            element = element._replace(language=self._languages.of(tag, attributes, parent))
            is_foreign, is_read = element.language != parent.language, not (element.is_hidden or is_empty)
            is_label = is_foreign or tag.name in BLOCKS or not _IN_A_SENTENCE.search(self._builder.tail)
            if is_read and is_label and is_in_switcher(self._shadow, tag, attributes, is_foreign):
                return element._replace(is_marked=True, is_hidden=True), WORD
            if is_read and is_foreign and tag.name not in BLOCKS:
                if problem := self._languages.problem_with(element.language):
                    self._found.append(Notice(problem, tag.start, tag.end))
                return element._replace(is_marked=True, is_hidden=True), WORD
        if tag.name in UNSEEN or is_note(self._shadow, tag, attributes, self._builder.tail):
            return element._replace(is_hidden=True), ""
        if (tag.name in OBJECTS and tag.name != "math") or is_icon(self._shadow, tag, attributes):
            return element._replace(is_hidden=True), OBJECT
        return element, WORD

    def _update_language(self, tag: Token, attributes: Mapping[str, Attribute], element: Element) -> None:
        """A block in another language keeps its marks, unless it is translated from that language after all."""
        pair = Pair(element.language, self._pair.target) if element.language else self._pair
        edits = update_language(tag, attributes, pair, is_translated=not element.is_hidden)
        if not element.language:
            self._found += edits
        elif tag.name in BLOCKS and not element.is_hidden:
            self._if_translated += edits

    def _add_aside(self, tag: Token) -> None:
        """Add an element that is not shown with the text around it, such as a label for screen readers.

        If its content is plain, it is translated apart and the visible sentence stays whole. Otherwise it divides that
        sentence.
        """
        content = _PLAIN_CONTENT.match(self._shadow, tag.end, min(self._unread.stop, tag.end + _MAX_ASIDE))
        if not (self._unread and content and content["name"].lower() == tag.name):
            self._builder.atom(tag.start, tag.start, BREAK)
            self._builder.open(tag.name, tag.start, tag.end)
            return
        reader = HtmlReader(self._source, self._shadow, self._pair, self._max_nesting, self._charset)
        reader.ignored_tags = self.ignored_tags
        reader._elements.open(self._elements.current)
        for found in reader.read(tag.end, content.start("closing")):
            if isinstance(found, Passage) and found is not PAUSE:
                self._builder.inner.append(found)
            else:
                self._found.append(found)
        self._builder.point(tag.start, content.end())
        if self._builder.tail[-1:].isalnum() and self._shadow[content.end() : content.end() + 1].isupper():
            self._builder.atom(content.end(), content.end(), BREAK)
        self._elements.close(tag.name)
        self._unread = range(content.end(), self._unread.stop)

    def _break_at_seam(self, position: int) -> None:
        if not self._builder.tail[-1:].isspace() and self._builder.tail and separates_texts(self._shadow, position):
            self._builder.atom(position, position, BREAK)

    def _add_inline(self, tag: Token, is_empty: bool) -> None:
        builder = self._builder
        if tag.name == "br":
            builder.line_break(tag.start, tag.end)
        elif tag.name in OBJECTS:
            builder.atom(tag.start, tag.end, OBJECT)
        elif is_empty:
            builder.point(tag.start, tag.end)
        else:
            if _NEXT_ITEM.match(self._shadow, tag.start) and _CAPITALISED.match(self._shadow, tag.start):
                builder.atom(tag.start, tag.start, BREAK)
            self._break_at_seam(tag.start)
            builder.open(tag.name, tag.start, tag.end)

    def _end_tag(self, tag: Token) -> None:
        was_hidden = self._elements.current.is_hidden
        element = self._elements.close(tag.name)
        is_hidden, hidden = self._elements.current.is_hidden, self._hidden
        if was_hidden and is_hidden:
            return
        if hidden and element and element.name == hidden.tag.name and self._elements.depth == hidden.depth:
            self._add_hidden(hidden, tag.end)
            return
        self._break_off_hidden(tag.start)
        if tag.name in BLOCKS or is_hidden:
            self._separate(tag.start, tag.end)
            if element and element.language != self._elements.current.language:
                self._if_translated = []
            self._hidden = _Hidden(tag._replace(start=tag.end)) if is_hidden else None
        elif tag.name == "br":
            self._builder.atom(tag.start, tag.end, BREAK)
        else:
            self._builder.close(tag.name, tag.start, tag.end)
            if element and element.is_aside:
                self._builder.atom(tag.end, tag.end, BREAK)
            elif not self._shadow.startswith("<", tag.end):
                self._break_at_seam(tag.end)

    def _add_hidden(self, hidden: _Hidden, end: int) -> None:
        self._hidden, tag = None, hidden.tag
        self._builder.inner += hidden.inner
        if not hidden.character:
            self._builder.point(tag.start, end)
        elif hidden.character == OBJECT:
            self._builder.atom(tag.start, end, OBJECT)
        else:
            label = unescape(_TAG.sub("", self._source[tag.end : min(end, tag.end + 20 * _MAX_LABEL)]))
            self._builder.atom(tag.start, end, WORD, " ".join(label.split())[:_MAX_LABEL] or OBJECT)

    def _break_off_hidden(self, end: int) -> None:
        """End the passage around an untranslated element that was left unclosed, since half of one cannot move."""
        if hidden := self._hidden:
            self._hidden = None
            self._separate(hidden.tag.start, end, hidden.inner)

    def _separate(self, start: int, end: int, inner: Sequence[Passage] = ()) -> None:
        """End the passage, so that no sentence crosses this range of the source."""
        self._end_passage()
        self._found += inner

    def _end_passage(self) -> None:
        builder = self._builder
        if builder.start is None:
            return
        self._builder = PassageBuilder()
        passages = builder.finish(self._writer(builder))
        language = self._elements.current.language if self._language is None else self._language
        if language and passages is not builder.inner:
            edits = [edit for edit in self._if_translated if edit.start < builder.start]
            passages = [replace(passages[0], language=language, if_translated=edits)]
        if passages is not builder.inner and self._if_translated:
            self._if_translated = [edit for edit in self._if_translated if edit.start > builder.start]
        self._found += passages

    def _writer(self, builder: PassageBuilder, quote: str | None = None) -> Render:
        return Writer(builder.spellings, self._charset, quote)

    def _drain(self) -> list[Passage | Edit | Notice]:
        found, self._found = self._found, []
        return found

    def _read_attributes(self, tag: Token, attributes: Mapping[str, Attribute], language: str) -> list[Passage]:
        passages: list[Passage] = []
        prose = prose_attributes(tag.name, attributes)
        self._found += self._unread_text.in_attributes(tag, attributes, prose)
        for start, end, _ in (each for each in prose if len(each.value) <= LONGEST_ATTRIBUTE):
            builder, quote = PassageBuilder(), self._shadow[start - 1]
            read_text(builder, self._source, self._shadow, start, end)
            passages += builder.finish(self._writer(builder, quote if quote in "\"'" else ""))
        return [replace(each, language=language) for each in passages] if language else passages
