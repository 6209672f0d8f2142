"""Keeps links to headings working. A site makes a heading's anchor from its text, so a translated one needs the old."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import regex

from jethro.links import MAX_LINK_LENGTH, links_to_anchors
from jethro.text import normalize
from jethro_parser.document.marks import Mark
from jethro_parser.document.model import PAUSE, Copy, Render, Scan
from jethro_parser.formats.markdown.spans import ICON

EVERY_ANCHOR = "*"
_HEADING = re.compile(r"#|.*\n[ \t>]*+(?:=++|-++)\s*+\Z", re.DOTALL)  # as opposed to a title that the view made one
_HAS_ID = re.compile(r"\{[^{}\n]{0,100}?(?<![^\s{:])#[\w-]")
_HEADING_WITH_ID = re.compile(r"^#{1,6} [^{\n]{1,200}+(?<!\\)\{#[\w-]", re.MULTILINE)
_HTML_ANCHOR = re.compile(r"""<a (?:id|name)=["']([^"'<>]{1,200}+)""")
_ATTRIBUTES = re.compile(r"(?<= )\{:? ?(?=(?:\.|[\w-]++=)[^{}]*+\}$)")
_NOT_IN_SLUG = regex.compile(r"[^\w -]")
_MAX_HEADING = 1000
_STRETCH = 1 << 16


class Links:
    """The anchors that a page must keep: those that its caller names, and those that it links to itself."""

    def __init__(self, named: Collection[str]) -> None:
        self.wanted = set(named)
        self.has_heading_ids = False

    def scan(self, source: str) -> Scan:
        explicit: set[str] = set()
        for start in range(0, len(source), _STRETCH):
            stretch = source[start : start + _STRETCH + MAX_LINK_LENGTH]
            self.wanted.update(link.anchor for link in links_to_anchors(stretch) if not link.path)
            explicit.update(_HTML_ANCHOR.findall(stretch))
            self.has_heading_ids |= bool(_HEADING_WITH_ID.search(stretch))
            yield PAUSE
        self.wanted -= explicit


class Anchors:
    """Takes a page's headings in order, since sites number those that repeat."""

    def __init__(self, wanted: Collection[str], as_attributes: bool) -> None:
        self._wanted = wanted
        self._as_attributes = as_attributes
        self._seen: Counter[tuple[str, str]] = Counter()

    def of_heading(self, written: str, text: str) -> list[str]:
        """The anchors to add to a heading, of those that the sites would make from its text."""
        if not self._wanted or len(written) > _MAX_HEADING or not _HEADING.match(written) or _HAS_ID.search(written):
            return []
        anchors = []
        for slug, separator in (_github_slug(text), "-"), (_mkdocs_slug(text), "_"):
            count = self._seen[slug, separator]
            self._seen[slug, separator] += 1
            anchors.append(f"{slug}{separator}{count}" if count else slug)
        keeps_all = EVERY_ANCHOR in self._wanted and not written.startswith("# ")  # a link to a title needs no anchor
        return [each for each in dict.fromkeys(anchors) if each and (keeps_all or each in self._wanted)]

    def writer(self, render: Render, anchors: Sequence[str]) -> Render:
        def write(text: str, marks: Sequence[Mark], copy: Copy) -> str:
            heading = render(text, marks, copy)
            lost = [anchor for anchor in anchors if anchor != _github_slug(text)]
            if not (lost and self._as_attributes):
                # Docusaurus copies a heading into a link, which ends where the anchor starts. Attributes must be last.
                html = "".join(f'<a id="{anchor}"></a>' for anchor in lost)
                return html + heading if _ATTRIBUTES.search(heading) else heading + html
            with_id, count = _ATTRIBUTES.subn(rf"\g<0>#{lost[0]} ", heading, count=1)
            return with_id if count else f"{heading} {{#{lost[0]}}}"

        return write


def _github_slug(text: str) -> str:
    """As GitHub, Docusaurus and Hugo make it."""
    return _NOT_IN_SLUG.sub("", text.strip().lower()).replace(" ", "-")


def _mkdocs_slug(text: str) -> str:
    letters = normalize("NFKD", re.sub(ICON, "", text)).encode("ascii", "ignore").decode()
    return re.sub(r"[\s-]+", "-", re.sub(r"[^\w\s-]", "", letters).strip().lower())
