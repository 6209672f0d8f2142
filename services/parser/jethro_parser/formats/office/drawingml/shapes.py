"""Reads the shapes, tables and descriptions of pictures in a slide or a drawing."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from jethro_parser.document.marks import BREAK, WORD, Kind, Mark
from jethro_parser.document.model import PAUSE, Assembled, Edit, Passage, Scan
from jethro_parser.formats.office.drawingml.fitting import Box, Paragraph, find_scale
from jethro_parser.formats.office.drawingml.paragraph import read_paragraph, text_of, turn
from jethro_parser.formats.office.drawingml.settings import (
    Template,
    attributes_of,
    autofit_of,
    number,
    placeholder_of,
    read_level,
)
from jethro_parser.formats.office.namespaces import DRAWINGML
from jethro_parser.formats.office.styles import observed, with_layout
from jethro_parser.formats.office.target import Target
from jethro_parser.formats.parts import Part, Parts
from jethro_parser.formats.xml_tree import Element, escape_attribute

_POINT, _WHOLE = 12_700, 100_000  # in the units of lengths, and of shares
_INSETS = {"lIns": 91_440, "rIns": 91_440, "tIns": 45_720, "bIns": 45_720}
_MAX_FITTED_LENGTH = 1 << 17  # of a shape's XML; no box shows so much
_GROUP_END = re.compile(r"</(?:[\w.-]++:)?grpSp\s*+>")
_FILE_NAME = re.compile(r"\.[A-Za-z]{3,4}\Z|\A\w+://")  # Office describes a new picture by where it came from


class ShapeReader:
    """`shrinks` is whether the program that shows the part can shrink text to its box."""

    def __init__(self, parts: Parts, target: Target, template: Template | None = None, shrinks: bool = True) -> None:
        self._parts = parts
        self._source = parts.xml
        self._target = target
        self._template = template or Template()
        self._alignment = "l" if template else ""  # SmartArt has its own, which its layout gives
        self._shrinks = shrinks

    def read(self, part: Part, is_template: bool = False) -> Scan:
        zooms, position = [(1.0, 1.0)], part.start  # by how much the groups around a shape enlarge it
        for block in self._parts.blocks(part, DRAWINGML, ("cNvPr", "grpSpPr", "p", "sp")):
            if block is None:
                yield PAUSE
                continue
            del zooms[max(len(zooms) - len(_GROUP_END.findall(self._source, position, block.start)), 1) :]
            position = block.end
            if block.name == "grpSpPr":
                zooms.append(self._zoom(block, zooms[-1]))
            elif block.name == "cNvPr":
                yield from self._read_description(block)
            elif block.name == "p":
                yield from turn(self._source, block, self._target, self._alignment)
                yield read_paragraph(self._source, block, self._target) or PAUSE
            else:
                yield from self._read_shape(block, zooms[-1], is_template)

    def _read_description(self, properties: Element) -> Iterator[Passage]:
        for each in properties.attributes(self._source):
            if each.name in ("descr", "title") and not _FILE_NAME.search(text := each.value(self._source)):
                yield Passage(each.start, each.end, text, lambda text, *_: escape_attribute(text))

    def _read_shape(self, shape: Element, zoom: tuple[float, float], is_template: bool) -> Scan:
        source, body = self._source, shape.child("txBody")
        for each in shape.outermost("cNvPr"):
            yield from self._read_description(each)
        if body is None or (is_template and self._is_usual_prompt(shape)):
            return
        settings, passages = self._template.settings_of(source, shape), []
        paragraphs = [each for each in body.children if each.name == "p"]
        translations: dict[int, str] = {}
        for index, paragraph in enumerate(paragraphs):
            alignment = settings.get(f"{_level_of(source, paragraph)} algn", self._alignment)
            yield from turn(source, paragraph, self._target, alignment)
            if passage := read_paragraph(source, paragraph, self._target):
                passages.append(observed(passage, partial(_record, translations, index)))
            yield PAUSE
        box, properties = _box_of(settings, zoom), body.first("bodyPr")
        if self._shrinks and passages and box and properties and body.end - body.start <= _MAX_FITTED_LENGTH:
            fitter = _Fitter(source, properties, settings, box, paragraphs, translations)
            yield Passage(body.start, body.end, "", inner=passages, assemble=fitter.assemble)
        else:
            yield from passages

    def _is_usual_prompt(self, shape: Element) -> bool:
        """Whether it says "Click to edit" or the like, which PowerPoint shows in its own language."""
        placeholder = placeholder_of(shape)
        return bool(
            placeholder
            and placeholder.attribute(self._source, "type") not in ("ftr", "hdr")
            and placeholder.attribute(self._source, "hasCustomPrompt") not in ("1", "true")
        )

    def _zoom(self, group: Element, outer: tuple[float, float]) -> tuple[float, float]:
        transform = group.first("xfrm")
        shown, own = (attributes_of(self._source, transform and transform.child(name)) for name in ("ext", "chExt"))
        x, y = (number(shown.get(name), 1) / (number(own.get(name)) or 1) or 1 for name in ("cx", "cy"))
        return outer[0] * x, outer[1] * y


class _Fitter:
    """Shrinks a shape's text once its paragraphs are translated."""

    def __init__(
        self,
        source: str,
        properties: Element,
        settings: Mapping[str, str],
        box: Box,
        paragraphs: Sequence[Element],
        translations: Mapping[int, str],
    ) -> None:
        self._source = source
        self._properties = properties
        self._box = box
        self._translations = translations
        self._scale = min(max(number(settings.get("fontScale"), _WHOLE), _WHOLE / 50), _WHOLE) / _WHOLE
        self._reduction = min(max(number(settings.get("lnSpcReduction")), 0), _WHOLE / 2)
        self._paragraphs = [self._measure(each, settings) for each in paragraphs]

    def assemble(self, _: object) -> Assembled:
        old = [each._replace(text=each.text.upper()) if is_capital else each for each, is_capital in self._paragraphs]
        new = list(old)
        for index, text in self._translations.items():
            new[index] = old[index]._replace(text=text.upper() if self._paragraphs[index][1] else text)
        scale = find_scale(self._box, old, new) if self._translations else 1
        return Assembled(None, (), [self._shrink(scale * self._scale)] if scale < 1 else [])

    def _measure(self, paragraph: Element, inherited: Mapping[str, str]) -> tuple[Paragraph, bool]:
        """It, in the style of its longest run, and whether that shows capitals."""
        source, level = self._source, _level_of(self._source, paragraph)
        texts = [BREAK if each.name == "br" else text_of(source, each) for each in paragraph.children]
        longest = paragraph.children[texts.index(max(texts, key=len))] if any(texts) else None
        run = longest.first("rPr") if longest else paragraph.child("endParaRPr")
        own = ChainMap(attributes_of(source, run), read_level(source, paragraph.first("pPr")))

        def setting(name: str) -> str:
            return own.get(name) or inherited.get(f"{level} {name}", "")

        def spacing(name: str, default: int = 0) -> float:
            value = setting(name)
            return number(value[:-2]) / 100 if value.endswith("pt") else number(value, default) / _WHOLE * 1.2 * size

        size = max(number(setting("sz"), 1800) / 100, 1) * self._scale
        line_spacing = spacing("lnSpc", _WHOLE) / (1.2 * size) - self._reduction / _WHOLE
        indent, around = number(setting("marL")) / _POINT, spacing("spcBef") + spacing("spcAft")
        return Paragraph("".join(texts), size, indent, line_spacing, around), setting("cap") == "all"

    def _shrink(self, scale: float) -> Edit:
        body = self._properties
        reduction = f' lnSpcReduction="{self._reduction:.0f}"' if self._reduction else ""
        xml = f'<{body.prefix}normAutofit fontScale="{scale * _WHOLE:.0f}"{reduction}/>'
        if old := autofit_of(body):
            return Edit(old.start, old.end, xml)
        if body.content_start == body.end:
            return Edit(body.end - 2, body.end, f">{xml}</{body.prefix}bodyPr>")
        position = warp.end if (warp := body.first("prstTxWarp")) else body.content_start
        return Edit(position, position, xml)


def _box_of(settings: Mapping[str, str], zoom: tuple[float, float]) -> Box | None:
    left, right, top, bottom = (number(settings.get(name), default) for name, default in _INSETS.items())
    width = (number(settings.get("cx")) * zoom[0] - left - right) / _POINT
    height = (number(settings.get("cy")) * zoom[1] - top - bottom) / _POINT
    if settings.get("vert", "horz") != "horz":
        width, height = height, width
    columns = max(number(settings.get("numCol")), 1)
    return Box(width / columns, height * columns, settings.get("wrap") != "none") if width > 0 else None


def _level_of(source: str, paragraph: Element) -> str:
    properties = paragraph.first("pPr")
    return f"lvl{number(properties.attribute(source, 'lvl') if properties else '') + 1:.0f}pPr"


def _record(translations: dict[int, str], index: int, text: str, marks: Sequence[Mark]) -> None:
    """Keep a paragraph's translation as a reader sees it."""

    def shown(mark: Mark) -> str:
        if mark.kind is Kind.ATOM:
            return mark.label if text[mark.offset] == WORD else BREAK
        return BREAK if mark.kind is Kind.LINE else ""

    translations[index] = "".join(each if isinstance(each, str) else shown(each) for each in with_layout(text, marks))
