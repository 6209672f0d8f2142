"""The styles of runs, and the writing of a translation as runs."""

import re
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

from jethro_parser.document.marks import Mark
from jethro_parser.document.model import Copy, Render
from jethro_parser.formats.office.docx.direction import Turn
from jethro_parser.formats.office.docx.language import Proofing
from jethro_parser.formats.office.styles import Style, read_properties
from jethro_parser.formats.xml_tree import Element, unescape

NO_BREAK_HYPHEN = "\u2011"  # fonts lack it, so Word has an element for it

# Word splits runs over these, though nobody can see them.
_PROOFING = frozenset(["lang", "noProof"])
_DIRECTION = frozenset(["cs", "rtl"])
_UNSEEN = re.compile(r"""\s[\w.-]+:hint=["']\w*["']|(?<!\s)\s++(?=/>)""")
_RAW_SPACE = re.compile(r"[\t\r\n]+")
_REVISION_ID = re.compile(r"""(<(?:[\w.-]++:)?rPrChange\b[^<>]*?[\s:]id\s*=\s*["'])(\d+)""")


def read_text(source: str, element: Element) -> str:
    """Word shows a raw line end or tab as a space."""
    return unescape(_RAW_SPACE.sub(" ", source[element.content_start : element.content_end]))


def is_raised(style: Style) -> bool:
    return "superscript" in style.xml or "subscript" in style.xml


def read_style(source: str, element: Element | None, turn: Turn | None, proofing: Proofing) -> Style:
    """The style of a run, for its translation.

    A run that is to be turned around gets a new direction, so its old one is no part of its look.
    """
    if element is None:
        return Style()
    properties, ignored = read_properties(source, element), _PROOFING | _DIRECTION if turn else _PROOFING
    seen = (_UNSEEN.sub("", each.xml) for each in properties if each.name not in ignored)
    look = frozenset(each for each in seen if not each.endswith("rFonts/>"))
    if not (lang := element.child("lang")):
        return Style(look, element.xml(source), properties)
    new = proofing.rewrite(source, lang)
    properties = tuple(each._replace(xml=new) if each.name == "lang" else each for each in properties)
    return Style(look, source[element.start : lang.start] + new + source[lang.end : element.end], properties)


def write_runs(w: str, turn: Turn | None, text: str, style: Style) -> str:
    parts = turn.runs(w, text, style.properties) if turn else [(text, style.xml)]
    return "".join(_run(w, *part) for part in parts)


def renumber_revisions(render: Render, ids: Iterator[int], text: str, marks: Sequence[Mark], copy: Copy) -> str:
    """Render, and give each tracked change of style a number of its own, since one run may have become several."""
    seen = set()

    def renumber(match: re.Match[str]) -> str:
        is_repeated = match[2] in seen
        seen.add(match[2])
        return f"{match[1]}{next(ids)}" if is_repeated else match[0]

    return _REVISION_ID.sub(renumber, render(text, marks, copy))


def _run(w: str, text: str, properties: str) -> str:
    parts = (
        f'<{w}t xml:space="preserve">{escape(each)}</{w}t>' if each else "" for each in text.split(NO_BREAK_HYPHEN)
    )
    return f"<{w}r>{properties}{f'<{w}noBreakHyphen/>'.join(parts)}</{w}r>"
