"""The styles of runs, and the writing of a translation as runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from xml.sax.saxutils import escape

from jethro_parser.document.marks import Kind, Mark, interleave
from jethro_parser.document.model import Copy
from jethro_parser.formats.xml_tree import Element

NO_BREAK_HYPHEN = "\u2011"  # fonts lack it, so Word has an element for it

# Word splits runs over these, though nobody can see them.
_PROOFING = frozenset(["lang", "noProof"])
_UNSEEN = re.compile(r"""\s[\w.-]+:hint=["']\w*["']|\s+(?=/>)""")
_REVISION_ID = re.compile(r"""(rPrChange\b[^>]*?[\s:]id\s*=\s*["'])(\d+)""")


@dataclass(frozen=True)
class Style:
    look: frozenset[str] = frozenset()  # the properties that a reader can see
    xml: str = field(default="", compare=False)

    @property
    def is_raised(self) -> bool:
        return "superscript" in self.xml or "subscript" in self.xml


@dataclass(eq=False)
class Wrapping:
    """What must surround a mark's source to make whole runs of it."""

    before: str = ""
    after: str = ""
    style: Style | None = None  # of the unmarked text inside a tag


def read_style(source: str, properties: Element | None) -> Style:
    if properties is None:
        return Style()
    seen = (
        _UNSEEN.sub("", source[each.start : each.end]) for each in properties.children if each.name not in _PROOFING
    )
    return Style(
        frozenset(each for each in seen if not each.endswith("rFonts/>")), source[properties.start : properties.end]
    )


class RunWriter:
    def __init__(self, prefix: str, style: Style, revision_ids: Iterator[int]) -> None:
        self._prefix = prefix
        self._style = style
        self._revision_ids = revision_ids

    def __call__(self, text: str, marks: Sequence[Mark], copy: Copy) -> str:
        styles, written = [self._style], []
        for part in interleave(text, marks):
            if isinstance(part, str):
                written.append(self._run(part, styles[-1]))
                continue
            if isinstance(part.detail, Wrapping):
                written.append(part.detail.before + copy(part.start, part.end) + part.detail.after)
            if part.kind is Kind.OPEN:
                styles.append(part.detail if isinstance(part.detail, Style) else part.detail.style or styles[-1])
            elif part.kind is Kind.CLOSE:
                styles.pop()
        return self._renumber("".join(written))

    def _run(self, text: str, style: Style) -> str:
        w = self._prefix
        parts = (
            f'<{w}t xml:space="preserve">{escape(each)}</{w}t>' if each else "" for each in text.split(NO_BREAK_HYPHEN)
        )
        return f"<{w}r>{style.xml}{f'<{w}noBreakHyphen/>'.join(parts)}</{w}r>"

    def _renumber(self, xml: str) -> str:
        """A run with a tracked change of style may have become several, and each change needs its own number."""
        seen = set()

        def renumber(match: re.Match[str]) -> str:
            is_repeated = match[2] in seen
            seen.add(match[2])
            return f"{match[1]}{next(self._revision_ids)}" if is_repeated else match[0]

        return _REVISION_ID.sub(renumber, xml)
