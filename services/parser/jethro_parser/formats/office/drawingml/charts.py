"""Reads a chart. Its titles are paragraphs. The names of its series and categories are mostly copies of cells."""

import re
from collections.abc import Callable, Iterator
from xml.sax.saxutils import escape

from jethro_parser.document.model import PAUSE, Passage, Scan
from jethro_parser.formats.office.drawingml.paragraph import read_paragraph, turn
from jethro_parser.formats.office.namespaces import DRAWINGML
from jethro_parser.formats.office.target import Target
from jethro_parser.formats.parts import Part, Parts
from jethro_parser.formats.xml_tree import Element

_LISTS = "multiLvlStrRef", "strDim", "strRef", "txData"
_NOT_TEXT = re.compile(r"[\d.+-]*+(?:[Ee][+-]?\d++)?|#[A-Z/0]++[!?]?")  # a number, or an error


def read_chart(parts: Parts, part: Part, target: Target, read_copy: Callable[[Element], Passage | None]) -> Scan:
    """`read_copy` takes each element that holds the copy of a cell."""
    for block in parts.blocks(part, DRAWINGML, ("p", "v", *_LISTS)):
        if block is None:
            yield PAUSE
        elif block.name == "p":
            yield from turn(parts.xml, block, target)
            yield read_paragraph(parts.xml, block, target) or PAUSE
        else:
            for label in _labels_in(block):
                if not _NOT_TEXT.fullmatch(label.text(parts.xml)):
                    yield (read_copy(label) or PAUSE) if block.first("f") else read_text(parts.xml, label)


def read_text(source: str, element: Element) -> Passage:
    """The content of an element that holds only text."""
    return Passage(element.content_start, element.content_end, element.text(source), lambda text, *_: escape(text))


def _labels_in(block: Element) -> Iterator[Element]:
    labels = [block] if block.name == "v" else block.outermost("pt" if block.name == "strDim" else "v")
    return (each for each in labels if not each.children)
