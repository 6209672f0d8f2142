"""Cuts a long document into windows that are parsed one by one, and refuses what would cost the parser too much.

pyromark builds the tree of all that it is given in one call, at up to 100 bytes for each character of markup.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import pyromark

from jethro.errors import invalid
from jethro_parser.document.model import PAUSE, Scan
from jethro_parser.formats.markdown import events
from jethro_parser.formats.markdown.events import Event
from jethro_parser.formats.nesting import check_nesting

WINDOW_LENGTH = 1 << 15
MAX_MARKS = 400_000  # in one window
MAX_MISSING_CELLS = 10_000
_MARKS = "\n!&*<>[\\]_`|~-"
# Each of these starts a block of the top level or an item of such a list, unless it is inside code or HTML.
_CUT = re.compile(r"\n(?:(?<=\n\n)(?=\S)|(?<=\n\r\n)(?=\S)|(?=[-*+] \S|\d{1,9}\. \S|#{1,6} ))")
_PROBE = "\ufdd2"
_FOOTNOTE = re.compile(r"\[(\^[^\[\]\s]{1,999}+)\]:")
_LABEL = re.compile(r"\[((?:[^\[\]\\]|\\.){1,999}+)\]")
_TABLE_RULE = re.compile(r"^(?=[ \t>:-]*+\|)(?=[ \t>:|]*+-)[ \t>:|-]++\r?$", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_CONTAINER = r"(?:>|[-+*][ \t]|\d{1,9}[.)][ \t]|\[\^[^\]\n]{1,999}+\]:)"


class Windows:
    def __init__(self, text: str, max_nesting: int) -> None:
        self._text = text
        self._max_nesting = max_nesting
        self._cuts = [0]
        self._labels: set[str] = set()

    def cut(self) -> Scan:
        """Find the windows, and the labels that each defines for the others."""
        length = WINDOW_LENGTH
        while (start := self._cuts[-1]) < len(self._text):
            cut = _CUT.search(self._text, start + length)
            window = self._text[start : cut.end() if cut else None]
            _check_nesting(window, self._max_nesting)
            _check_size(window)
            labels = pyromark.reference_definitions(f"{window}\n- [{_PROBE}]: x", options=events.OPTIONS)
            if labels.pop(_PROBE, None) or not cut:
                self._labels.update(map(_fold, [*labels, *_FOOTNOTE.findall(window)]))
                self._cuts.append(start + len(window))
                length = WINDOW_LENGTH
            else:
                length = 2 * len(window)
            yield PAUSE

    def is_label(self, text: str) -> bool:
        return _fold(text) in self._labels

    def parse(self) -> Iterator[Event]:
        for start, end in pairwise(self._cuts):
            window = self._text[start:end]
            definitions = self._definitions_for(window) if len(self._cuts) > 2 and self._labels else ""
            for event in events.parse(definitions + window, start - len(definitions)):
                if event.start >= start:
                    yield event

    def _definitions_for(self, window: str) -> str:
        labels = {_fold(label) for label in _LABEL.findall(window)} & self._labels
        return "".join(f"[{label}]: x\n\n" for label in labels) + "<?>\n"


def _fold(label: str) -> str:
    return " ".join(label.casefold().split())


def _check_size(window: str) -> None:
    if len(window) > MAX_MARKS and sum(map(window.count, _MARKS)) > MAX_MARKS:
        raise invalid(f"a paragraph, table or other block has over {MAX_MARKS} lines and marks; divide it")
    if _missing_cells(window) > MAX_MISSING_CELLS + len(window) // 10:
        raise invalid(f"the rows of tables lack over {MAX_MISSING_CELLS} cells; give each row as many as its head has")


def _missing_cells(window: str) -> int:
    """At least the number of cells that the parser would add to short rows."""
    missing = position = 0
    while rule := _TABLE_RULE.search(window, position):
        blank = _BLANK_LINE.search(window, rule.end())
        position = blank.start() if blank else len(window)
        columns = max(each[0].count("|") for each in _TABLE_RULE.finditer(window, rule.start(), position))
        rows, bars = (window.count(each, rule.end(), position) for each in "\n|")
        missing += max(0, rows * columns - bars)
    return missing


def _check_nesting(window: str, max_nesting: int) -> None:
    """Refuse a line that opens too many blocks, or one too far in. The parser's time is their depth times its lines."""
    too_many = rf"(?:[ \t]*+{_CONTAINER}){{{max_nesting + 1}}}"
    too_far = rf"(?=[ \t>]{{{max(max_nesting, 256)}}})[ \t]*+{_CONTAINER}"
    if re.search(f"(?m)^(?:{too_many}|{too_far})", window):
        check_nesting(max_nesting + 1, max_nesting)
