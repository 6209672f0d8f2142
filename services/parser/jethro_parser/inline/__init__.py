"""Reads the syntax that the text of any format may hold: tags, codes, accelerators, ICU messages and program output.

A format's reader finds passages by its own syntax, and `read_inline` then makes marks of what their text holds. A
reader of strings needs only to give each one as a `Passage`. Variables need no mark, since they are protected spans.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from msgspec.structs import replace

from jethro.moses_protocol.placeholder import PLACEHOLDER_STEM
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.marks import BREAK, WORD, Kind, Mark
from jethro_parser.document.model import LINE_BREAK, PAUSE, Copy, Passage, Render, Scan, Variant
from jethro_parser.document.offsets import Substitution
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.document.protected import Protector
from jethro_parser.inline import accelerators, codes, invisible, tags
from jethro_parser.inline.accelerators import Accelerator
from jethro_parser.inline.icu import Message
from jethro_parser.inline.icu_syntax import CHOICE, MessageError, MessageReader
from jethro_parser.inline.left_out import find_left_out
from jethro_parser.inline.pieces import Cursor, Token, is_balanced, join, marks_within, pair_tags, restore, split
from jethro_parser.inline.program_output import LEFT_OUT, ProgramOutput
from jethro_parser.inline.switchers import Switchers

# Plain prose has none of these. It starts with one class of characters, which `re` skips to.
_HINT = re.compile(
    rf"""[\[<\\:|&_%{{{WORD}{invisible.CHARACTERS}]
    (?: {tags.HINT} | {codes.HINT} | {accelerators.HINT} | {invisible.HINT} | (?<=\{{) [^{{}},]{{1,100}}+ , )""",
    re.VERBOSE,
)
_BLOCK_OF_CODE = re.compile(rf"\[({'|'.join(sorted(tags.VERBATIM))})(?:[ =][^\[\]]{{0,200}}+)?\]", re.IGNORECASE)
_OLD_CHOICE = re.compile(r"\{\s*+[\w.-]++\s*+,\s*+choice\s*+,")
_CLOSING_TAG = re.compile(r"\[/[\w*-]{1,41}+\]")
_MAY_END_LINE = Kind.GAP, Kind.LINE, Kind.ATOM
_PROTECTOR = Protector(PLACEHOLDER_STEM)
_NEAR, _FAR = 300, 20_000  # how much of the source around a passage is looked at, for labels and for closing tags


def read_inline(scan: Scan, source: str, pair: Pair, finds_output: bool = True) -> Scan:
    """`finds_output` is false for a reader that has left out the program output itself."""
    reader = InlineReader(source, pair, ProgramOutput() if finds_output else None)
    for found in scan:
        if found is PAUSE or not isinstance(found, Passage):
            yield found
            continue
        passage = reader.read(found)
        yield from reader.take_notices()
        yield passage


class InlineReader:
    def __init__(self, source: str, pair: Pair, output: ProgramOutput | None = None) -> None:
        self._notices: list[Notice] = []
        self._source = source
        self._pair = pair
        self._output = output
        self._switchers = Switchers(source)
        self._noticed: set[Problem] = set()
        self._end_of_code = ""  # the closing tag of a block of code that an earlier passage opened
        self._ahead: tuple[int, dict[str, int]] = -1, {}  # a stretch of the source, and its last closing tags

    def take_notices(self) -> list[Notice]:
        """Those about the passages read since the last call."""
        notices, self._notices = self._notices, []
        return notices

    def read_alone(self, passage: Passage) -> Passage:
        """Read a passage that does not go on from the one before it, as a program's strings do not."""
        self._end_of_code = ""
        return self.read(passage)

    def read(self, passage: Passage) -> Passage:
        if passage.inner:
            passage = replace(passage, inner=[self.read(each) for each in passage.inner])
        kept = list(self._find_output(passage, self._output)) if self._output else []
        names = list(self._switchers.find_names(passage))
        if not (kept or names or self._end_of_code or _HINT.search(passage.text)):
            return passage
        if kept:
            self._notice_once(passage, LEFT_OUT)
        found = _Tokens(passage)
        found.add(kept, names)
        for extent in tags.parameters(found.rest) if "=" in found.rest else ():
            if left_out := find_left_out(found.rest, *extent):
                self._notice_once(passage, left_out.problem)
        found.add(tags.find_tags(found.rest, partial(self._is_closed_later, passage)), self._find_code(passage))
        found.add(tags.find_variables_as_tags(found.rest), tags.find_empty_elements_as_tags(found.rest, passage.marks))
        found.add(codes.find_codes(found.rest), codes.find_plural_bars(found.rest, _PROTECTOR))
        found.add(invisible.find_invisible(found.rest))
        if _OLD_CHOICE.search(found.rest):
            self._notice(passage, "`choice` is not read; use `plural`")
        if choice := CHOICE.search(found.rest):
            try:
                return self._read_message(passage, found)
            except MessageError as error:
                self._notice(passage, str(error))
                if CHOICE.search(_PROTECTOR.blank(found.rest)):  # it is not closed, so it is no protected span
                    found.add(_keep(passage, choice.start(), len(passage.text)))
        if accelerator := self._find_accelerator(passage, found):
            found.add([accelerator.token])
        if not found.tokens:
            return passage
        text, marks = join(pair_tags(Cursor(passage, found.tokens).read(len(passage.text))))
        return replace(passage, text=text, marks=marks, render=partial(_write, passage.render, accelerator))

    def _notice_once(self, passage: Passage, problem: Problem) -> None:
        if problem not in self._noticed:
            self._noticed.add(problem)
            self._notices.append(Notice(problem, passage.start, passage.end))

    def _notice(self, passage: Passage, cause: str) -> None:
        problem = Problem(WARNING_REASON_UNSUPPORTED_CONTENT, f"an ICU message was left untranslated: {cause}")
        self._notices.append(Notice(problem, passage.start, passage.end))

    def _read_message(self, passage: Passage, found: "_Tokens") -> Passage:
        nodes = MessageReader(found.rest, Cursor(passage, found.tokens)).read()
        message, render = Message(nodes, passage.text, self._pair), passage.render or _as_it_is
        variants = [
            replace(passage, text=text, marks=marks, render=render, inner=(), variant=Variant(number, message.write))
            for number, (text, marks) in enumerate(message.variants)
        ]
        return replace(passage, text="", marks=(), render=render, inner=[*passage.inner, *variants])

    def _find_accelerator(self, passage: Passage, found: "_Tokens") -> Accelerator | None:
        line = found.rest[: next((token.start for token in found.tokens if token.reads == BREAK), None)]
        surroundings = self._source[max(passage.start - _NEAR, 0) : min(passage.end, passage.start + _FAR) + _NEAR]
        return accelerators.find_accelerator(line.partition(BREAK)[0], surroundings, _PROTECTOR)

    def _find_output(self, passage: Passage, output: ProgramOutput) -> Iterator[Token]:
        text, start = passage.text, 0
        ends = [mark.offset for mark in passage.marks if mark.kind in _MAY_END_LINE and self._ends_line(text, mark)]
        for end in (*ends, len(text)):
            if (line := text[start:end].strip()) and output.has(line, partial(self._following, passage, end)):
                yield from _keep(passage, start, end)
            start = end

    def _ends_line(self, text: str, mark: Mark) -> bool:
        if mark.kind is Kind.GAP:
            return bool(LINE_BREAK.search(self._source, mark.start, mark.end))
        return mark.kind is Kind.LINE or text[mark.offset] == BREAK

    def _following(self, passage: Passage, offset: int) -> str:
        return passage.text[offset : offset + _NEAR] + self._source[passage.end : passage.end + 2 * _NEAR]

    def _find_code(self, passage: Passage) -> Iterator[Token]:
        """Keep the parts of a block of code, such as `[code]…[/code]`, that is not all in one passage."""
        text = passage.text
        if self._end_of_code:
            closing = re.search(re.escape(self._end_of_code), text, re.IGNORECASE)
            self._end_of_code = (
                "" if closing or not self._is_closed_later(passage, self._end_of_code) else self._end_of_code
            )
            yield from _keep(passage, 0, closing.end() if closing else len(text))
        elif openings := list(_BLOCK_OF_CODE.finditer(text)):
            last, closing_tag = openings[-1], f"[/{openings[-1][1].lower()}]"
            if closing_tag not in text[last.end() :].lower() and self._is_closed_later(passage, closing_tag):
                self._end_of_code = closing_tag
                yield from _keep(passage, last.start(), len(text))

    def _is_closed_later(self, passage: Passage, closing_tag: str) -> bool:
        stretch = passage.end // _FAR
        if stretch != self._ahead[0]:
            closings = _CLOSING_TAG.finditer(self._source, stretch * _FAR, (stretch + 2) * _FAR)
            self._ahead = stretch, {closing[0].lower(): closing.start() for closing in closings}
        return self._ahead[1].get(closing_tag, -1) >= passage.end


class _Tokens:
    """The tokens of a passage so far, and its text with zeros in their place, in which the next kind is sought."""

    def __init__(self, passage: Passage) -> None:
        self.tokens: list[Token] = []
        self.rest = passage.text
        self._marks = passage.marks

    def add(self, *sources: Iterable[Token]) -> None:
        """Add each token that can move as a whole. Of those that overlap, the first to start wins."""
        new = [token for source in sources for token in source if is_balanced(marks_within(self._marks, *token[:2]))]
        if not new:
            return
        ordered = sorted(self.tokens + new, key=lambda token: (token.start, token.end > token.start, -token.end))
        self.tokens = []
        for token in ordered:
            if not self.tokens or token.start >= self.tokens[-1].end:
                self.tokens.append(token)
        self.rest = Substitution(self.rest, ((start, end, "\0" * (end - start)) for start, end, *_ in self.tokens)).text


def _keep(passage: Passage, start: int, end: int) -> Iterator[Token]:
    """Keep a range out of every sentence. Each run of text between marks is a token, so that no tag is cut."""
    edges = {start, end, *(mark.offset for mark in marks_within(passage.marks, start, end))}
    return (Token(first, last, Kind.ATOM, BREAK) for first, last in pairwise(sorted(edges)))


def _write(render: Render | None, accelerator: Accelerator | None, text: str, marks: Sequence[Mark], copy: Copy) -> str:
    if accelerator:
        text, marks = accelerator.put_back(text, marks, _PROTECTOR)
    return (render or _as_it_is)(*join(restore(split(text, marks))), copy)


def _as_it_is(text: str, _marks: Sequence[Mark], _copy: Copy) -> str:
    return text
