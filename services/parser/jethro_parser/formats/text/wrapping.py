"""Joins hard-wrapped lines and wraps their translation, by the columns that a terminal gives each character."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex

from jethro.languages.scripts import UNSPACED, has_unspaced, is_cjk
from jethro.languages.words import line_edges

_MAY_NOT_BE_ONE_COLUMN = regex.compile("[\u0300-\u036f\u0590-\u1dff\u2e80-\U0003ffff]")
_BROKEN_COMPOUND = re.compile(r"\w-")
_PART_OF_ADDRESS = regex.compile(rf"(?<=[/=])[{UNSPACED}]+")


def count_columns(text: str) -> int:
    """A Chinese character takes two, and an accent or a Thai tone mark none."""
    if text.isascii():
        return len(text)
    unusual = _MAY_NOT_BE_ONE_COLUMN.findall(text)
    marks = sum(unicodedata.category(each) == "Mn" for each in unusual)
    return len(text) - marks + sum(unicodedata.east_asian_width(each) in "WF" for each in unusual)


def join_lines(lines: list[str]) -> str:
    """A line's end stands for a space, unless it follows a hyphen or lies in a script without spaces."""
    parts = lines[:1]
    for previous, line in pairwise(lines):
        edge = previous[-1] + line[0]
        is_unspaced = not edge.isascii() and (any(map(is_cjk, edge)) or all(map(has_unspaced, edge)))
        parts += "" if is_unspaced or _BROKEN_COMPOUND.fullmatch(previous[-2:]) else " ", line
    return "".join(parts)


def wrap(text: str, width: int, first_indent: str, indent: str) -> list[str]:
    """Lines of at most `width` columns, where no word is longer."""
    if not _MAY_NOT_BE_ONE_COLUMN.search(text):
        wrapper = textwrap.TextWrapper(width, first_indent, indent, break_long_words=False, break_on_hyphens=False)
        return wrapper.wrap(text)
    lines, used = [first_indent], len(first_indent)
    for number, word in enumerate(_words(text)):
        if number and used + count_columns(word.rstrip(" ")) > width:
            lines.append(indent)
            used = len(indent)
        lines[-1] += word
        used += count_columns(word)
    return [line.rstrip(" ") for line in lines]


def _words(text: str) -> Iterator[str]:
    """The text, cut wherever a line may end. Each word keeps the spaces after it."""
    edges = {0, len(text), *(spaces.end() for spaces in re.finditer(" +", text))}
    if has_unspaced(text):
        in_address = {offset for part in _PART_OF_ADDRESS.finditer(text) for offset in range(*part.span())}
        allowed = line_edges(text) - in_address
        edges |= {edge for edge in allowed if is_cjk(text[edge - 1]) or has_unspaced(text[edge - 1 : edge + 1])}
    return (text[start:end] for start, end in pairwise(sorted(edges)))
