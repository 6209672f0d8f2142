"""Finds the parts of a book that hold text, by its container and its manifests, and refuses a book with DRM."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

from jethro.errors import invalid
from jethro.text import normalize
from jethro_parser.formats.archive import CONTAINER, Archive, damaged
from jethro_parser.formats.xml_tree import Element, read_blocks, read_xml

PACKAGE_NAMESPACES = "http://www.idpf.org/2007/opf", "http://purl.org/dc/elements/1.1/", ""

_ENCRYPTION = "META-INF/encryption.xml"
# These only scramble a font, with the book's identifier as their key.
_OBFUSCATIONS = "http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC"
_CHAPTER_TYPES = "application/xhtml+xml", "text/html", "text/x-oeb1-document"
_DRAWN_TEXT = re.compile(rb"<(?:svg:)?text[\s>]")
_VERTICAL = re.compile(rb"writing-mode\s{0,9}+:\s{0,9}+(?:vertical|tb)")


@dataclass
class Contents:
    packages: list[str] = field(default_factory=list)  # one for each rendition
    chapters: list[str] = field(default_factory=list)  # in reading order, and then the rest
    tables: list[str] = field(default_factory=list)  # of contents, in EPUB 2's NCX
    left_out: set[str] = field(default_factory=set)  # the kinds of part that have words and no reader
    is_vertical: bool = False


def list_contents(archive: Archive, max_nesting: int) -> Contents:
    lister = _Lister(archive, max_nesting)
    lister.refuse_drm()
    for xml, root in lister.elements(CONTAINER, "urn:oasis:names:tc:opendocument:xmlns:container", "rootfile"):
        if root.attribute(xml, "media-type") in ("application/oebps-package+xml", ""):
            lister.add_package(root.attribute(xml, "full-path"))
    if not lister.contents.packages:
        raise damaged(f"its part {CONTAINER!r} names no package document")
    return lister.contents


class _Lister:
    def __init__(self, archive: Archive, max_nesting: int) -> None:
        self.contents = Contents()
        self._parts = archive.parts
        self._max_nesting = max_nesting
        # A book that was made where names have no case opens there, whatever case its links have.
        self._by_loose_name = {_loosely(name): name for name in archive.parts}
        self._listed: set[str] = set()

    def elements(self, part: str, namespace: str, *names: str) -> Iterator[tuple[str, Element]]:
        xml = read_xml(self._parts[part], self._max_nesting, part, allows_doctype=True)
        return (
            (xml, each) for each in read_blocks(xml, 0, len(xml), (namespace, ""), names, self._max_nesting) if each
        )

    def refuse_drm(self) -> None:
        if self._parts.get(_ENCRYPTION, b"").strip():
            methods = self.elements(_ENCRYPTION, "http://www.w3.org/2001/04/xmlenc#", "EncryptionMethod")
            if any(method.attribute(xml, "Algorithm") not in _OBFUSCATIONS for xml, method in methods):
                raise invalid("the book is locked with DRM, so its text cannot be read; get a copy that has none")

    def add_package(self, path: str) -> None:
        if not (package := self._find("", path)):
            raise damaged(f"it lacks the package document that its part {CONTAINER!r} names")
        if package in self._listed:
            return
        self._listed.add(package)
        self.contents.packages.append(package)
        items, spine = [], dict[str, int]()
        for xml, each in self.elements(package, PACKAGE_NAMESPACES[0], "item", "itemref"):
            if each.name == "item":
                items.append([each.attribute(xml, key) for key in ("id", "href", "media-type")])
            else:
                spine[each.attribute(xml, "idref")] = len(spine)
        for key, link, media_type in sorted(items, key=lambda item: spine.get(item[0], len(items))):
            name = self._find(posixpath.dirname(package), link)
            if not name and key in spine:
                self.contents.left_out.add("chapters that are listed but missing")
            elif name and name not in self._listed:
                self._add_item(name, media_type.strip().lower(), key in spine)

    def _add_item(self, name: str, media_type: str, is_in_spine: bool) -> None:
        contents, data = self.contents, self._parts[name]
        self._listed.add(name)
        if media_type == "application/x-dtbncx+xml" or name.endswith(".ncx"):
            contents.tables.append(name)
        elif media_type in _CHAPTER_TYPES or name.endswith((".htm", ".html", ".xhtml")):
            contents.chapters.append(name)
        elif media_type == "text/css":
            contents.is_vertical |= bool(_VERTICAL.search(data))
        elif media_type == "application/smil+xml":
            contents.left_out.add("recorded narration")
        elif media_type == "image/svg+xml" and _DRAWN_TEXT.search(data):
            contents.left_out.add("drawings")
        elif is_in_spine:
            contents.left_out.add("pages that are not XHTML")

    def _find(self, folder: str, link: str) -> str:
        paths = [posixpath.normpath(posixpath.join(folder, each)).lstrip("/") for each in (unquote(link), link)]
        exact = next((path for path in paths if path in self._parts), "")
        return exact or self._by_loose_name.get(_loosely(paths[0]), "")


def _loosely(name: str) -> str:
    """A ZIP program may also leave out the flag that says that a name is UTF-8, which is then read as code page 437."""
    if not name.isascii():
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return normalize("NFC", name).casefold()
