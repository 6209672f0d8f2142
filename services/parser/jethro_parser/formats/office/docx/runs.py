"""The styles of runs, and the writing of a translation as runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from xml.sax.saxutils import escape

from jethro_parser.document.marks import Kind, Mark, interleave
from jethro_parser.document.model import Copy
from jethro_parser.formats.office.docx.direction import Property, Turn, read_properties
from jethro_parser.formats.xml_tree import Element

NO_BREAK_HYPHEN = "\u2011"  # fonts lack it, so Word has an element for it

# Word splits runs over these, though nobody can see them.
_PROOFING = frozenset(["lang", "noProof"])
_DIRECTION = frozenset(["cs", "rtl"])
_UNSEEN = re.compile(r"""\s[\w.-]+:hint=["']\w*["']|(?<!\s)\s++(?=/>)""")
_REVISION_ID = re.compile(r"""(<(?:[\w.-]++:)?rPrChange\b[^<>]*?[\s:]id\s*=\s*["'])(\d+)""")


@dataclass(frozen=True)
class Style:
    look: frozenset[str] = frozenset()  # the properties that a reader can see
    xml: str = field(default="", compare=False)
    properties: tuple[Property, ...] = field(default=(), compare=False)

    @property
    def is_raised(self) -> bool:
        return "superscript" in self.xml or "subscript" in self.xml


@dataclass(eq=False)
class Wrapping:
    """What must surround a mark's source to make whole runs of it."""

    before: str = ""
    after: str = ""
    style: Style | None = None  # of the unmarked text inside a tag


def read_style(source: str, element: Element | None, turn: Turn | None) -> Style:
    """The style of a run.

    A run that is to be turned around gets a new direction, so its old one is no part of its look.
    """
    if element is None:
        return Style()
    properties, ignored = read_properties(source, element), _PROOFING | _DIRECTION if turn else _PROOFING
    seen = (_UNSEEN.sub("", each.xml) for each in properties if each.name not in ignored)
    look = frozenset(each for each in seen if not each.endswith("rFonts/>"))
    return Style(look, source[element.start : element.end], properties)


class RunWriter:
    def __init__(self, prefix: str, style: Style, revision_ids: Iterator[int], turn: Turn | None) -> None:
        self._turn = turn
        self._prefix = prefix
        self._style = style
        self._revision_ids = revision_ids

    def __call__(self, text: str, marks: Sequence[Mark], copy: Copy) -> str:
        styles = [self._style]
        written: list[str] = []
        for part in interleave(text, marks):
            if isinstance(part, str):
                written += self._runs(part, styles[-1])
                continue
            if isinstance(part.detail, Wrapping):
                written.append(part.detail.before + copy(part.start, part.end) + part.detail.after)
            if part.kind is Kind.OPEN:
                styles.append(part.detail if isinstance(part.detail, Style) else part.detail.style or styles[-1])
            elif part.kind is Kind.CLOSE:
                styles.pop()
        return self._renumber("".join(written))

    def _runs(self, text: str, style: Style) -> Iterator[str]:
        parts = self._turn.runs(self._prefix, text, style.properties) if self._turn else [(text, style.xml)]
        return starmap(self._run, parts)

    def _run(self, text: str, properties: str) -> str:
        w = self._prefix
        parts = (
            f'<{w}t xml:space="preserve">{escape(each)}</{w}t>' if each else "" for each in text.split(NO_BREAK_HYPHEN)
        )
        return f"<{w}r>{properties}{f'<{w}noBreakHyphen/>'.join(parts)}</{w}r>"

    def _renumber(self, xml: str) -> str:
        """Give each tracked change of style a number of its own, since one run may have become several."""
        seen = set()

        def renumber(match: re.Match[str]) -> str:
            is_repeated = match[2] in seen
            seen.add(match[2])
            return f"{match[1]}{next(self._revision_ids)}" if is_repeated else match[0]

        return _REVISION_ID.sub(renumber, xml)
