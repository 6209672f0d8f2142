"""What is learnt about a whole page before its passages are read."""

import re
from collections.abc import Iterator

from jethro_parser.document.model import Scan
from jethro_parser.document.problems import Notice
from jethro_parser.formats import templates
from jethro_parser.formats.markdown.anchors import Anchors, Links
from jethro_parser.formats.markdown.events import Event
from jethro_parser.formats.markdown.extensions import Extensions
from jethro_parser.formats.markdown.view import View
from jethro_parser.formats.markdown.windows import Windows
from jethro_parser.formats.source import SiteOptions

_LONE_RETURN = re.compile("\r(?!\n)")  # the parser knows it as a line end in some places only


class Page:
    """It is empty until `prepare` has run to its end, which takes work only the first time."""

    def __init__(self, source: str, is_mdx: bool, site: SiteOptions, max_nesting: int) -> None:
        self.source = source
        self.is_mdx = is_mdx  # by its format, and not only by its look
        self.front_matter = self.shadow = ""
        self.windows = Windows("", max_nesting)
        self.left_out: Notice | None = None
        self._view = View("")
        self._site = site
        self._max_nesting = max_nesting
        self._links = Links(site.keep_anchors)
        self._is_hugo = False

    def prepare(self) -> Scan:
        if self.shadow:
            return
        text = _LONE_RETURN.sub("\n", self.source)
        self.front_matter = text[: templates.end_of_front_matter(text)]
        extensions = Extensions(text, self.is_mdx, self._max_nesting)
        yield from extensions.scan(len(self.front_matter))
        self.windows = Windows(extensions.text, self._max_nesting)
        yield from self.windows.cut()
        yield from self._links.scan(text)
        self._is_hugo = extensions.spans.has_shortcodes or "+++" in self.front_matter[:4]
        self._view, self.shadow, self.left_out = extensions.view, extensions.shadow, extensions.left_out

    def events(self) -> Iterator[Event]:
        """The parser's events, with their places in the source."""
        if not self._view.moves_text:
            return self.windows.parse()
        locate = self._view.locate
        return (Event(*event[:3], *locate(event.start, event.end)) for event in self.windows.parse())

    def anchors(self) -> Anchors:
        style = self._site.anchor_style or ("attribute" if self._is_hugo or self._links.has_heading_ids else "html")
        return Anchors(self._links.wanted, as_attributes=style == "attribute")
