"""Reads a book's chapters as HTML, and its title and tables of contents as labels."""

from collections.abc import Iterator

from msgspec.structs import replace

from jethro.languages.scripts import is_right_to_left, new_direction
from jethro.languages.tags import subtags
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.model import LINE_BREAK, PAUSE, Document, Edit, File, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.archive import Archive
from jethro_parser.formats.epub.contents import PACKAGE_NAMESPACES, Contents, list_contents
from jethro_parser.formats.html.charset import declare_unicode
from jethro_parser.formats.html.reader import HtmlReader
from jethro_parser.formats.labels import read_label
from jethro_parser.formats.parts import Part, Parts
from jethro_parser.formats.source import Source
from jethro_parser.formats.xml_tree import Element, find_start_tag
from jethro_parser.inline import read_inline

_NCX_NAMESPACES = "http://www.daisy.org/z3986/2005/ncx/", ""
_MAY_BE_VERTICAL = frozenset(["Hans", "Hant", "Jpan", "Kore"])
_HORIZONTAL = "writing-mode: horizontal-tb; -epub-writing-mode: horizontal-tb"


def read_book(archive: Archive, source: Source) -> Document:
    contents = list_contents(archive, source.limits.max_nesting)
    names = [*contents.chapters, *contents.tables, *contents.packages]
    parts = Parts(archive, names, source.limits.max_nesting, allows_doctype=True)

    def scan(pair: Pair) -> Scan:
        return read_inline(_BookReader(parts, contents, pair, source).read(), parts.xml, pair)

    return replace(parts.document(scan, LINE_BREAK), files=[File(part.start, part.name) for part in parts])


class _BookReader:
    def __init__(self, parts: Parts, contents: Contents, pair: Pair, source: Source) -> None:
        self._parts = parts
        self._xml = parts.xml
        self._contents = contents
        self._pair = pair
        self._max_nesting = source.limits.max_nesting
        self._changes_language = pair.source != pair.target
        self._turns_upright = contents.is_vertical and subtags(pair.target).script not in _MAY_BE_VERTICAL
        package = self._start_tag(parts[contents.packages[0]], "package")
        self._is_epub_3 = bool(package and package.attribute(self._xml, "version") >= "3")

    def read(self) -> Scan:
        contents, parts = self._contents, self._parts
        if contents.left_out:
            message = f"some text was left untranslated, in {', '.join(sorted(contents.left_out))}"
            yield Notice(Problem(WARNING_REASON_UNSUPPORTED_CONTENT, message))
        noticed: set[Problem] = set()  # the reader of HTML says some things once a page
        kinds = (contents.chapters, self._chapter), (contents.tables, self._table), (contents.packages, self._package)
        for part, read in ((parts[name], read) for names, read in kinds for name in names):
            yield from declare_unicode(self._xml, part.start, part.end)
            for found in read(part):
                if not isinstance(found, Notice):
                    yield found
                elif found.problem not in noticed:
                    noticed.add(found.problem)
                    yield found
            yield PAUSE

    def _chapter(self, part: Part) -> Scan:
        root = self._start_tag(part, "html")
        if root and self._changes_language and not root.find_attribute(self._xml, "lang"):
            names = ("lang", "xml:lang") if self._is_epub_3 else ("xml:lang",)
            place = root.start + len(f"<{root.prefix}html")
            yield Edit(place, place, "".join(f' {name}="{self._pair.target}"' for name in names))
        for element in (root, self._start_tag(part, "body")) if self._turns_upright and self._is_epub_3 else ():
            if element:
                style = element.attribute(self._xml, "style").rstrip("; ")
                yield element.set_attribute(self._xml, "style", f"{style}; {_HORIZONTAL}".lstrip("; "))
        yield from HtmlReader(self._xml, self._xml, self._pair, self._max_nesting, "utf-8").read(part.start, part.end)

    def _table(self, part: Part) -> Scan:
        yield from self._update_language(self._start_tag(part, "ncx"))
        for block in self._parts.blocks(part, _NCX_NAMESPACES, ("docTitle", "navInfo", "navLabel")):
            yield from self._update_language(block)
            yield from read_label(self._xml, text) if block and (text := block.child("text")) else [PAUSE]

    def _package(self, part: Part) -> Scan:
        yield from self._update_language(self._start_tag(part, "package"))
        yield from self._turn_pages(self._start_tag(part, "spine"))
        xml, titles, has_language = self._xml, set(), False
        for block in self._parts.blocks(
            part, PACKAGE_NAMESPACES, ("description", "language", "meta", "reference", "title")
        ):
            if block is None:
                yield PAUSE
            elif block.name == "language":
                if not has_language and self._changes_language and block.content_start < block.content_end:
                    yield Edit(block.content_start, block.content_end, self._pair.target)
                has_language = True  # the first is the book's main one
            elif block.name == "reference":
                yield from read_label(xml, block, "title")
            elif block.attribute(xml, "name") == "calibre:title_sort":
                yield from read_label(xml, block, "content")
            elif block.name != "meta" or (
                block.attribute(xml, "property") == "file-as" and block.attribute(xml, "refines") in titles
            ):
                titles.add(f"#{block.attribute(xml, 'id')}")
                yield from self._update_language(block)
                yield from read_label(xml, block)

    def _update_language(self, element: Element | None) -> Iterator[Edit]:
        if not (element and self._changes_language):
            return
        if element.find_attribute(self._xml, "xml:lang"):
            yield element.set_attribute(self._xml, "xml:lang", self._pair.target)
        direction = new_direction(*self._pair)
        is_default = direction == "rtl" and element.name == "package" and self._is_epub_3
        if direction and (is_default or element.find_attribute(self._xml, "dir")):
            yield element.set_attribute(self._xml, "dir", direction)

    def _turn_pages(self, spine: Element | None) -> Iterator[Edit]:
        """Pages turn the way that the text runs. EPUB 2 cannot say so."""
        if spine and self._is_epub_3 and (new_direction(*self._pair) or self._turns_upright):
            direction = "rtl" if is_right_to_left(self._pair.target) else "ltr"
            yield spine.set_attribute(self._xml, "page-progression-direction", direction)

    def _start_tag(self, part: Part, name: str) -> Element | None:
        return find_start_tag(self._xml, part.start, part.end, name)
