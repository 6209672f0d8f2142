"""Reads a DrawingML paragraph as a passage, and turns it around for a translation in the other direction."""

from collections.abc import Iterator
from functools import partial
from xml.sax.saxutils import escape

from jethro_parser.document.marks import OBJECT, WORD
from jethro_parser.document.model import Edit, Passage
from jethro_parser.document.notes import is_note_mark
from jethro_parser.document.protected import has_word
from jethro_parser.formats.office.styles import RunBuilder, Style, Wrapping
from jethro_parser.formats.office.target import Target
from jethro_parser.formats.xml_tree import Element

# PowerPoint splits runs over these, though nobody can see them. They are true only of the source's words.
_PROOFING = dict.fromkeys("altLang bmk dirty err lang noProof smtClean smtId".split())
_MIRRORED = {"l": "r", "r": "l"}


def read_paragraph(source: str, paragraph: Element, target: Target) -> Passage | None:
    content = [child for child in paragraph.children if child.name not in ("pPr", "endParaRPr")]
    if not content:
        return None
    builder, texts = RunBuilder(content[0].start), [text_of(source, each) for each in content]
    for element, text, following in zip(content, texts, [*texts[1:], ""], strict=True):
        if element.name == "r" and not (_is_raised(source, element) and is_note_mark(text, builder.tail, following)):
            builder.lines(element.start, element.end, text, _read_style(source, element, target))
            continue
        builder.set_style(None)
        if element.name == "r":
            builder.point(element.start, element.end, Wrapping())
        elif element.name == "br":
            builder.line_break(element.start, element.end, Wrapping())
        else:  # a field, such as the slide's number, or an equation
            builder.atom(element.start, element.end, WORD, text or OBJECT, Wrapping())
    return next(iter(builder.finish_runs(content[-1].end, partial(_write_run, paragraph.prefix))), None)


def turn(source: str, paragraph: Element, target: Target, alignment: str = "") -> Iterator[Edit]:
    """`alignment` is the one that it inherits. Here, unlike in Word, left is left whatever the direction.

    A number only changes sides, since its minus sign would move to its end in a right-to-left paragraph.
    """
    runs = [each for each in paragraph.children if each.name == "r"]
    if not (target.direction and runs):
        return
    old, is_right_to_left = paragraph.first("pPr"), target.direction == "rtl"
    alignment = (old and old.attribute(source, "algn")) or alignment
    changes = {"algn": _MIRRORED[alignment]} if alignment in _MIRRORED else {}
    if old and old.attribute(source, "rtl") in (("1", "true") if is_right_to_left else ("0", "false")):
        return
    if not is_right_to_left or any(has_word(text_of(source, run)) for run in runs):
        changes["rtl"] = str(int(is_right_to_left))
    if old:
        yield Edit(old.start, old.content_start, old.start_tag(source, changes))
    elif changes:  # it covers a character, or the passage that starts there would take its place
        attributes = "".join(f' {name}="{value}"' for name, value in changes.items())
        yield Edit(paragraph.content_start - 1, paragraph.content_start, f"><{paragraph.prefix}pPr{attributes}/>")


def text_of(source: str, element: Element) -> str:
    return "".join(each.text(source) for each in element.outermost("t"))


def _is_raised(source: str, run: Element) -> bool:
    properties = run.first("rPr")
    return bool(properties and properties.attribute(source, "baseline").strip("0%"))


def _read_style(source: str, run: Element, target: Target) -> Style:
    properties = run.first("rPr")
    if properties is None:
        return Style(xml=f'<{run.prefix}rPr lang="{target.language}"/>')
    look = [f"{each.name}={each.value(source)}" for each in properties.attributes(source) if each.name not in _PROOFING]
    look += (each.xml(source) for each in properties.children)
    start_tag = properties.start_tag(source, _PROOFING | {"lang": target.language})
    return Style(frozenset(look), start_tag + source[properties.content_start : properties.end])


def _write_run(a: str, text: str, style: Style) -> str:
    return f"<{a}r>{style.xml}<{a}t>{escape(text)}</{a}t></{a}r>"
