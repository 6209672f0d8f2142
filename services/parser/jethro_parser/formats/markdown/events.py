"""pyromark's events, with offsets in characters instead of UTF-8 bytes."""

import re
from array import array
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import pyromark

OPTIONS = (
    pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_GFM
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_TASKLISTS
)
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_STRIDE = 128
_MORE_BRACKETS = re.compile(rb"\[|[^\[\]]{0,500}\]")
_BBCODE = re.compile(rb"\[/|\[(\w{1,40}+)(?:[ =][^\[\]]{0,200}+)?\].{0,500}?\[/\1\]")


class Event(NamedTuple):
    kind: str  # "Start", "End", "Text", "Code" and so on
    name: str  # of what starts or ends
    value: Any
    start: int
    end: int


def parse(markdown: str, origin: int = 0) -> Iterator[Event]:
    """The parser's events, with offsets in characters. `origin` is added to each."""
    data = markdown.encode()
    locate, keep_reference = int if markdown.isascii() else _locator(data), partial(_keep_reference, data)
    for event, extent in pyromark.events_with_range(markdown, options=OPTIONS, broken_link_callback=keep_reference):
        kind, value = _unpack(event)
        name = ""
        if kind in ("Start", "End"):
            name, value = _unpack(value)
        yield Event(kind, name, value, origin + locate(extent["start"]), origin + locate(extent["end"]))


def _unpack(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else event.popitem()


def _keep_reference(data: bytes, link: Any) -> tuple[str, str] | None:
    """Decide whether `[text][label]` with no definition is read as a link.

    Its label may be defined in another file, so it is, unless that would break up a real link, or it is BBCode.
    """
    is_link = link["link_type"] == "Reference" and not _MORE_BRACKETS.match(data, link["span"]["end"])
    return ("", "") if is_link and not _BBCODE.match(data, link["span"]["start"]) else None


def _locator(data: bytes) -> Callable[[int], int]:
    def count(start: int, end: int) -> int:
        return len(data[start:end].translate(None, _CONTINUATION_BYTES))

    totals = array(
        "q", accumulate((count(start, start + _STRIDE) for start in range(0, len(data), _STRIDE)), initial=0)
    )

    def locate(offset: int) -> int:
        stride, rest = divmod(offset, _STRIDE)
        is_ascii = not rest or totals[stride + 1] - totals[stride] == _STRIDE
        return totals[stride] + (rest if is_ascii else count(offset - rest, offset))

    return locate
