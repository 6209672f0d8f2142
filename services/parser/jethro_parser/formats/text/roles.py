"""Picks out the lines of plain text that are not read as the others are: program output, and ICU messages."""

from collections.abc import Iterator
from functools import partial

from jethro_parser.document.protected import icu_arguments
from jethro_parser.formats.text.lines import Line, Role, read_lines
from jethro_parser.inline.icu_syntax import CHOICE
from jethro_parser.inline.program_output import ProgramOutput

_LONGEST_MESSAGE = 8000
_LOOKAHEAD = 500


def sort_lines(source: str) -> Iterator[Line]:
    """The lines with their roles. Those of one ICU message come as one."""
    lines, output, previous_indent = read_lines(source), ProgramOutput(), ""
    closings: dict[int, int] = {}  # of the arguments that start before `searched`
    searched = 0
    for line in lines:
        is_output = output.has(line.text, partial(_after, source, line), len(line.indent) > len(previous_indent))
        previous_indent = line.indent
        if is_output:
            yield line._replace(role=Role.OUTPUT)
        elif len(line.text) < _LONGEST_MESSAGE and "{" in line.text and CHOICE.search(line.text):
            if line.end > searched:
                searched = line.end + _LONGEST_MESSAGE
                closings = dict(icu_arguments(source, line.start, searched + _LONGEST_MESSAGE))
            end, last = _end_of_choices(line, closings), line
            while last.end < end:
                last = next(lines)
                end = max(end, _end_of_choices(last, closings))
            yield line._replace(text=source[line.start : last.end], ending=last.ending, role=Role.MESSAGE)
        else:
            yield line


def _after(source: str, line: Line) -> str:
    return source[line.end : line.end + _LOOKAHEAD]


def _end_of_choices(line: Line, closings: dict[int, int]) -> int:
    choices = CHOICE.finditer(line.text, 0, _LONGEST_MESSAGE)
    return max((closings.get(line.start + choice.start(), 0) for choice in choices), default=0)
