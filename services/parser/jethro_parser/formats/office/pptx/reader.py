"""Reads a presentation: each slide with its notes, comments and graphics, and then the layouts and masters."""

import re
from collections.abc import Iterator

from jethro.errors import invalid
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.model import PAUSE, Document, Passage, Pausing, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.office.drawingml.charts import read_text
from jethro_parser.formats.office.drawingml.settings import Template, read_levels
from jethro_parser.formats.office.drawingml.shapes import ShapeReader
from jethro_parser.formats.office.graphics import GraphicsReader, is_graphic
from jethro_parser.formats.office.namespaces import DRAWINGML, SLIDES
from jethro_parser.formats.office.package import Package
from jethro_parser.formats.office.target import Target
from jethro_parser.formats.parts import SEPARATOR, Part, Parts, root_of
from jethro_parser.formats.source import Source
from jethro_parser.formats.xml_tree import escape_attribute, read_blocks, read_xml
from jethro_parser.inline import read_inline

_COMMENTS = "http://schemas.microsoft.com/office/powerpoint/2018/8/main"
_SECTIONS = ("http://schemas.microsoft.com/office/powerpoint/2010/main",)
_TEMPLATES = "handoutMaster", "notesMaster", "sldLayout", "sldMaster"
_ROOTS = "cmLst", "notes", "sld", *_TEMPLATES
# By a part's root: the kind of relationship to what it inherits from, and the root of that.
_PARENTS = {
    "notes": ("notesMaster", "notesMaster"),
    "sld": ("slideLayout", "sldLayout"),
    "sldLayout": ("slideMaster", "sldMaster"),
}
_OF_A_SLIDE = "chart", "chartEx", "comments", "diagramData", "diagramDrawing", "notesSlide"
# A warning's line is the number of its slide. Layouts and masters count on from the last one.
_NEXT_SLIDE = re.compile(rf"{SEPARATOR}[^<]{{0,9}}+(?:<\?[^<]{{0,200}}+)?<(?:[\w.-]{{1,40}}+:)?sld")
_EMBEDDED = re.compile(r":oleObj\s(?![^<>]{0,500}Equation)")
_HAS_EMBEDDED = Problem(WARNING_REASON_UNSUPPORTED_CONTENT, "any text in an embedded file was left untranslated")


class PresentationReader:
    def __init__(self, package: Package, source: Source) -> None:
        self._package = package
        self._source = source
        contents = package.archive.parts
        self._roots = {name: root_of(data, (*SLIDES, _COMMENTS)) for name, data in contents.items()}
        self._main = next((name for name, root in self._roots.items() if root == "presentation"), "")
        if not self._main:
            raise invalid("the file is a ZIP archive, but not a PowerPoint presentation; save it as PPTX")
        names = [name for name, root in self._roots.items() if root in _ROOTS or is_graphic(contents[name])]
        places = {name: place for place, name in enumerate(dict.fromkeys(self._in_order()))}
        names.sort(key=lambda name: places.get(name, len(places)))
        self._parts = Parts(package.archive, [*names, self._main], package.max_nesting)

    def document(self) -> Document:
        return self._parts.document(lambda pair: read_inline(self._scan(pair), self._parts.xml, pair), _NEXT_SLIDE)

    def _in_order(self) -> Iterator[str]:
        package = self._package
        xml = read_xml(package.archive.parts[self._main], package.max_nesting, self._main)
        entries = filter(None, read_blocks(xml, 0, len(xml), SLIDES, "sldId", package.max_nesting))
        slides = (
            package.follow(self._main, xml, entry, f"slide {number}", SLIDES) for number, entry in enumerate(entries, 1)
        )
        for slide in dict.fromkeys(slides):
            yield slide
            yield from package.related(slide, *_OF_A_SLIDE)

    def _scan(self, pair: Pair) -> Scan:
        parts, target = self._parts, Target.of(pair, self._source.target)
        graphics = GraphicsReader(self._package, parts, target, self._source.limits)
        templates = yield from self._read_templates()
        for part in parts:
            root = self._roots[part.name]
            if root == "presentation":
                yield from self._read_sections(part)
            elif root == "cmLst" and root_of(parts.archive.parts[part.name], SLIDES):  # newer ones hold paragraphs
                yield from (
                    read_text(parts.xml, each) if each else PAUSE for each in parts.blocks(part, SLIDES, "text")
                )
            elif root:
                if embedded := _EMBEDDED.search(parts.xml, part.start, part.end):
                    yield Notice(_HAS_EMBEDDED, *embedded.span())
                template = self._template_of(part.name, templates)
                reader = ShapeReader(parts, target, template, shrinks=root != "notes")
                yield from reader.read(part, is_template=root in _TEMPLATES)
            else:
                yield from graphics.read(part)

    def _read_templates(self) -> Pausing[dict[str, Template]]:
        """What the presentation, and each master and layout, hands down, by the name of its part."""
        parts, templates = self._parts, dict[str, Template]()
        for root in ("presentation", "notesMaster", "sldMaster", "sldLayout"):
            for part in (each for each in parts if self._roots[each.name] == root):
                template = templates[part.name] = Template(self._template_of(part.name, templates))
                for block in parts.blocks(part, DRAWINGML, ("bodyStyle", "defaultTextStyle", "sp", "titleStyle")):
                    if block and block.name == "sp":
                        template.add(parts.xml, block)
                    elif block:
                        template.styles[block.name] = read_levels(parts.xml, block)
                    yield PAUSE
        return templates

    def _template_of(self, name: str, templates: dict[str, Template]) -> Template | None:
        kind, root = _PARENTS.get(self._roots[name], ("", ""))
        parents = (each for each in self._package.related(name, kind) if self._roots[each] == root)
        return templates.get(next(parents, self._main))

    def _read_sections(self, part: Part) -> Scan:
        xml = self._parts.xml
        for section in self._parts.blocks(part, _SECTIONS, "section"):
            name = section and section.find_attribute(xml, "name")
            yield (
                Passage(name.start, name.end, name.value(xml), lambda text, *_: escape_attribute(text))
                if name
                else PAUSE
            )
