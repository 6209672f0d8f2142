"""Finds the links in a page that lead to a place in a page of the same site."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

MAX_LINK_LENGTH = 1000
# In Markdown's two forms, in an attribute, or in a shortcode of Hugo's.
_LINK = re.compile(
    r"""(?: \]\( | \]: | href= | to= | link= | ref[ ] | path= ) [ ]{0,9}+ ["'<]?+
        (?: \{\{[<%] [ ]?+ (?:rel)?ref [ ]"  )?+
        (?! [a-z]{1,20}+: | // ) ([^\s"'<>()\[\]\#=]{0,300}+) (?: "[ ]?[>%]\}\}/? )?+ \# ([\w%.:-]{1,200}+)""",
    re.VERBOSE,
)


class Link(NamedTuple):
    path: str  # empty for a link within the page
    anchor: str


def links_to_anchors(page: str) -> Iterator[Link]:
    return (Link(unquote(link[1]), unquote(link[2])) for link in _LINK.finditer(page))
