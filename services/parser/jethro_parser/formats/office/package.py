"""How the parts of an Office file refer to each other."""

import posixpath
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from jethro_parser.formats.archive import Archive, damaged
from jethro_parser.formats.parts import root_of
from jethro_parser.formats.xml_tree import Element, read_blocks, read_xml

_RELATIONSHIPS = ("http://schemas.openxmlformats.org/package/2006/relationships",)


class Relationship(NamedTuple):
    kind: str  # the last word of its type, such as `slideLayout`
    target: str  # the name of a part. It is empty if the archive lacks it, or it is another file


class Package:
    def __init__(self, archive: Archive, max_nesting: int) -> None:
        self.archive = archive
        self.max_nesting = max_nesting
        self._names = {_plain(name): name for name in archive.parts}
        self._relationships: dict[str, dict[str, Relationship]] = {}

    def relationships(self, part: str) -> dict[str, Relationship]:
        """Those of a part, by their ids. The package's own are those of the part with no name."""
        if part not in self._relationships:
            self._relationships[part] = dict(self._read(part))
        return self._relationships[part]

    def related(self, part: str, *kinds: str) -> list[str]:
        return [each.target for each in self.relationships(part).values() if each.kind in kinds and each.target]

    def follow(self, part: str, source: str, element: Element, what: str, expected: Collection[str]) -> str:
        """The part that an element names in its `r:id`. `what` says what it is, such as `slide 3`.

        Its root must be in an `expected` namespace, or its text would be passed over in silence.
        """
        id_ = next((each.value(source) for each in element.attributes(source) if each.name.endswith(":id")), "")
        if not (found := self.relationships(part).get(id_)) or not found.target:
            raise damaged(f"the part for {what} is missing")
        if not root_of(self.archive.parts[found.target], expected):
            raise damaged(f"the part for {what} is not the XML that it should be")
        return found.target

    def _read(self, part: str) -> Iterator[tuple[str, Relationship]]:
        folder, file = posixpath.split(_plain(part))
        if name := self._names.get(posixpath.join(folder, "_rels", f"{file}.rels")):
            xml = read_xml(self.archive.parts[name], self.max_nesting, name)
            for each in filter(None, read_blocks(xml, 0, len(xml), _RELATIONSHIPS, "Relationship", self.max_nesting)):
                path = posixpath.normpath(posixpath.join("/", folder, _plain(each.attribute(xml, "Target"))))
                target = "" if each.attribute(xml, "TargetMode") == "External" else self._names.get(path[1:], "")
                yield each.attribute(xml, "Id"), Relationship(each.attribute(xml, "Type").rpartition("/")[2], target)


def _plain(name: str) -> str:
    """The names of parts are URIs, in which case does not count. Some programs write Windows paths."""
    return unquote(name).replace("\\", "/").lower()
