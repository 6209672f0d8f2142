"""Spaces inside a translated sentence. They follow the target's script, not the source's."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

from jethro.languages.scripts import SOUTHEAST_ASIAN, WIDE_PUNCTUATION, is_cjk, is_unspaced
from jethro.languages.tags import primary_language, subtags
from jethro_parser.document.offsets import Link, Range, Substitution, follow

_NO_BREAK_SPACE = re.compile(r"(?<![^\s(])([^\s(]+)([\xa0\u202f])(?=(\S+))")
_TOUCHES_NEIGHBOURS = regex.compile(rf"[\p{{Lo}}\p{{Lm}}{SOUTHEAST_ASIAN}{WIDE_PUNCTUATION}]")
_WANTS_SPACE = regex.compile(r"""[^\s(\[“‘«¿¡/-] [^\s.,;:!?)\]”’»%/-]""", regex.VERBOSE)
_NARROW = dict(zip("。，、：；！？（）「」", ".,,:;!?()“”", strict=True))
_WIDE = {"Hans": "。，：；！？", "Hant": "。，：；！？", "Jpan": "。、：；！？"}


def keep_no_break_spaces(source: str, target: str, language: str) -> str:
    """Put back the no-break spaces that an engine made plain. Each is found by the number or symbol beside it.

    Many languages tie every number to its noun. English does not, so there only a copied pair is tied, as "10 km" is.
    """
    for before, space, after in _NO_BREAK_SPACE.findall(source) if "\xa0" in source or "\u202f" in source else ():
        if primary_language(language) == "en":
            pair = rf"(?<!\w)({re.escape(before)}) (?={re.escape(after.rstrip('.,') or after)}(?!\w))"
            target = target if before.isalpha() and after[0].isalpha() else re.sub(pair, rf"\1{space}", target, count=1)
        elif before[-1].isdigit() or not _is_word(before):
            target = re.sub(rf"(?<!\w)({re.escape(before)}) ", rf"\1{space}", target, count=1)
        elif after[0].isdigit() or not _is_word(after):
            target = re.sub(rf" (?={re.escape(after.rstrip('.,') or after)}(?!\w))", space, target, count=1)
    return target


def punctuation_between(text: str, parts: list[Range], language: str) -> Iterator[tuple[int, int, str]]:
    """Replacements that give the target's form to punctuation that lies between the parts, and so reaches no engine."""
    wide = _WIDE.get(subtags(language).script)
    for (_, start), (end, _) in pairwise([(0, 0), *parts, (len(text), 0)]):
        for offset in range(start, end):
            mark = text[offset]
            if not wide and mark in _NARROW:
                yield offset, offset + 1, _NARROW[mark]
            elif wide and mark in ".,:;!?" and offset == start and not text[offset + 1 : offset + 2].strip():
                yield offset, offset + 1, wide[".,:;!?".index(mark)]


def space_seams(source: str, joined: Substitution, seams: Iterable[int], language: str) -> Substitution:
    """Add or remove spaces where parts of `source` that were translated apart meet in `joined`."""
    text, changes = joined.text, set()
    for seam in seams:
        start = end = follow(joined.links, seam, seam)[0]
        while text.endswith(" ", 0, start):
            start -= 1
        while text.startswith(" ", end):
            end += 1
        if start == 0 or end == len(text):
            continue
        if start < end and (is_cjk(text[start - 1]) or is_cjk(text[end])) and is_unspaced(language):
            changes.add((start, end, ""))
        elif start == end and not is_unspaced(language) and _TOUCHES_NEIGHBOURS.search(source, seam - 1, seam + 1):
            changes.update([(start, end, " ")] if _WANTS_SPACE.match(text, start - 1) else [])
    return Substitution(text, sorted(changes))


def follow_targets(links: Iterable[Link], change: Substitution) -> list[Link]:
    """The links, after a change to the text that they lead to."""
    return [Link(source, follow(change.links, *target)) for source, target in links]


def _is_word(text: str) -> bool:
    return any(map(str.isalnum, text))
