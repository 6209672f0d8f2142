"""Text of a page that is not translated though nothing marks it so: icons' names, notes' marks, and what is unread."""

import re
from collections.abc import Mapping

from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.notes import is_note_mark
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.html.elements import OpenElements
from jethro_parser.formats.html.tokens import Attribute, Token

LONGEST_ATTRIBUTE = 24_000
_ICON_FONT = re.compile(r"(?<!\S)(?:material-(?:icons|symbols)|google-(?:material-icons|symbols))")
_ICON = re.compile(r"(?<![a-z])icons?(?!\S)")
_LIGATURE = re.compile(r"\s{0,200}+[a-z0-9_-]{1,60}+\s{0,200}+</")
_RAISED = re.compile(r"((?:<[^<>]{1,500}+>|[^<>]){1,40}?)</su[bp]>(.?)", re.IGNORECASE | re.DOTALL)
_LONGEST_MARK = 500  # with its tags
_ROLES = "class", "epub:type", "role"
_NUMBERING = re.compile(r"noteref|fnanchor|footnote-?ref|page-?(?:break|no|num)", re.IGNORECASE)
_NUMBER = re.compile(r"\W*+(?:(?:page|pg?)\b\W*+)?(?:\d++|[ivxlcdm]++|\w)?\W*+", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*+>")
_WORD = re.compile(r"(?<![&\w])[^\W\d_]{2}")
_WORDS = re.compile(r"[^\W\d_] [^\W\d_]")
_UNREAD = {
    **dict.fromkeys(["desc", "foreignobject", "text", "textpath", "title", "tspan"], "a drawing"),
    **dict.fromkeys(["iframe", "noembed", "noframes"], "a frame's stand-in"),
    "textarea": "a text area",
}


def is_icon(html: str, tag: Token, attributes: Mapping[str, Attribute]) -> bool:
    """Whether an element's text is the name of an icon, which a font draws in its place."""
    classes = attributes["class"].value if "class" in attributes else ""
    if tag.name in ("mat-icon", "md-icon") or _ICON_FONT.search(classes):
        return True
    is_likely = tag.name.endswith("-icon") or (tag.name in ("i", "span") and _ICON.search(classes))
    return bool(is_likely and _LIGATURE.match(html, tag.end))


def is_note(html: str, tag: Token, attributes: Mapping[str, Attribute], before: str) -> bool:
    """Whether an element is the mark of a note, or the number of a printed page, and so no word of its sentence."""
    if tag.name in ("a", "span") and any(
        _NUMBERING.search(attributes[key].value) for key in _ROLES if key in attributes
    ):
        end = html.find(f"</{tag.name}>", tag.end, tag.end + _LONGEST_MARK)
        return end >= 0 and bool(_NUMBER.fullmatch(_TAG.sub("", html[tag.end : end])))
    raised = _RAISED.match(html, tag.end) if tag.name in ("sub", "sup") else None
    return bool(raised and is_note_mark(_TAG.sub("", raised[1]) or "*", before, raised[2]))


class UnreadText:
    """Makes one notice for a file, at the first text that people read and the reader does not."""

    def __init__(self) -> None:
        self._has_noticed = False

    def in_hidden(self, html: str, text: Token, elements: OpenElements) -> list[Notice]:
        element = elements.current
        place = _UNREAD.get("foreignobject" if elements.innermost(["foreignobject"]) else element.name)
        is_read = place and not element.is_marked and element.name not in ("script", "style")
        return self._notice(place, text) if place and is_read and _WORD.search(html, text.start, text.end) else []

    def in_other(self, html: str, token: Token) -> list[Notice]:
        """For what is neither text nor a whole tag."""
        if html.startswith("<![CDATA[", token.start):
            return self._notice("a CDATA section", token) if _WORDS.search(html, token.start, token.end) else []
        is_closed = html.endswith("-->" if html.startswith("<!--", token.start) else ">", 0, token.end)
        is_open_tag = html[token.start + 1].isalpha()
        if (is_closed and not is_open_tag) or html.startswith("<?", token.start):
            return []
        has_words = _WORDS.search(html, token.start, token.end)
        return self._notice("a tag or a comment that is never closed", token) if has_words else []

    def in_attributes(self, tag: Token, attributes: Mapping[str, Attribute], prose: list[Attribute]) -> list[Notice]:
        if "srcdoc" in attributes:
            return self._notice("a frame's `srcdoc`", tag)
        if any(len(each.value) > LONGEST_ATTRIBUTE for each in prose):
            return self._notice(f"an attribute of over {LONGEST_ATTRIBUTE} characters", tag)
        is_button = tag.name == "input" and "type" in attributes and attributes["type"].value.lower() == "submit"
        is_sent = is_button and attributes.keys() >= {"name", "value"}
        return self._notice("a button whose form sends its label", tag) if is_sent else []

    def once(self, notice: Notice) -> list[Notice]:
        is_first, self._has_noticed = not self._has_noticed, True
        return [notice] if is_first else []

    def _notice(self, place: str, token: Token) -> list[Notice]:
        problem = Problem(WARNING_REASON_UNSUPPORTED_CONTENT, f"some text was left untranslated, the first in {place}")
        return self.once(Notice(problem, token.start, token.end))
