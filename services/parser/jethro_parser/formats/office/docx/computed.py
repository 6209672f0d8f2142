"""Text that Word fills in, and would write again over a translation."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from jethro_parser.document.model import PAUSE, Scan
from jethro_parser.document.offsets import Range

FILLED_BY_WORD = frozenset("citation comboBox dataBinding date dropDownList :checkbox".split())
PROSE_FIELD = re.compile(r"\s*(?:HYPERLINK|FORMTEXT|TOC|INDEX)\b", re.IGNORECASE)  # Word recomputes the others

_NAMES = "|".join(["fldChar", "instrText", "sdt", *(name.lstrip(":") for name in sorted(FILLED_BY_WORD))])
_TAG = regex.compile(rf"\0|<(/?)([\w.-]++:)?({_NAMES})(?=[\s/>])([^<>]*+)>([^<\0]{{0,200}})")
_STEP = re.compile(r"""fldCharType\s*=\s*["'](\w+)""")
_MAX_INSTRUCTION = 200
_STEPS = 512  # between pauses


@dataclass(slots=True)
class _Open:
    start: int
    prefix: str = ""
    instruction: str = ""
    is_filled: bool = False


class Computed:
    """The ranges of the XML whose text Word computes: fields and controls, which may span many paragraphs.

    A field without an end mark is ignored.
    """

    def __init__(self) -> None:
        self._edges: list[int] = []

    def scan(self, source: str) -> Scan:
        """Find the ranges. Each is met at its end, so it takes the place of those inside it."""
        edges: list[int] = []
        for step, found in enumerate(_ranges(source)):
            if found:
                start, end = found
                while edges and edges[-1] >= start:
                    start = min(start, edges[-2])
                    del edges[-2:]
                edges += start, end
            if step % _STEPS == 0:
                yield PAUSE
        self._edges = edges

    @property
    def ranges(self) -> Iterator[Range]:
        return zip(self._edges[::2], self._edges[1::2], strict=True)

    def __contains__(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1


def _ranges(source: str) -> Iterator[Range | None]:
    """The ranges, and None for each tag that is looked at."""
    fields: list[_Open] = []
    controls: list[_Open] = []
    for tag in _TAG.finditer(source):
        yield None
        is_end, prefix, name, attributes, text = tag.groups("")
        if not name:  # the next part
            fields.clear()
        elif name == "sdt":
            if not is_end and not attributes.endswith("/"):
                controls.append(_Open(tag.start(), prefix))
            elif is_end and controls and (control := controls.pop()).is_filled:
                yield control.start, tag.start()
        elif name == "fldChar":
            step = found[1] if (found := _STEP.search(attributes)) else ""
            if step == "begin":
                fields.append(_Open(tag.start()))
            elif step == "end" and fields and not PROSE_FIELD.match((field := fields.pop()).instruction):
                yield field.start, tag.start()
        elif name == "instrText":
            if fields and not is_end:
                fields[-1].instruction = (fields[-1].instruction + text)[:_MAX_INSTRUCTION]
        elif controls and (name if prefix == controls[-1].prefix else f":{name}") in FILLED_BY_WORD:
            controls[-1].is_filled = True
