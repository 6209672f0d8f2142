"""Finds a tag's words where a script without spaces has no alignment, or one with whole clauses as its words.

Each tag's phrase is translated by itself too, and looked for in the sentence's translation.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import regex

from jethro_parser.document.marks import Kind, Mark
from jethro_parser.document.offsets import Link, Range
from jethro_parser.document.protected import has_word
from jethro_parser.sentence.splitting import trim

_MOST_PHRASES = 12  # each costs a request
_LONGEST_SEARCHED = 1000  # characters, since the search is quadratic
_WORDING = regex.compile(r"\w(?:.*\w)?")


def tagged_phrases(prose: str, marks: Sequence[Mark]) -> list[Range]:
    """The words inside each tag, the longest first. `prose` has its spans blanked, which need no looking for."""
    starts, extents = [], set()
    for mark in marks:
        if mark.kind is Kind.OPEN:
            starts.append(mark.offset)
        elif mark.kind is Kind.CLOSE:
            extents.add((starts.pop() if starts else 0, mark.offset))
    extents |= {(start, len(prose)) for start in starts}
    phrases = [
        trim(prose, start, end)
        for start, end in extents
        if has_word(prose[start:end]) and has_word(prose[:start] + prose[end:]) and "\0" not in prose[start:end]
    ]
    return sorted(phrases, key=lambda phrase: (phrase[0] - phrase[1], phrase))[:_MOST_PHRASES]


def link_phrase(source: str, phrase: Range, translation: str, target: str) -> Iterator[Link]:
    """A link to the part of `target` that is most like the phrase's `translation`, if half of that is there."""
    wording = _WORDING.search(translation)
    if not wording or len(target) > _LONGEST_SEARCHED or len(wording[0]) >= len(target) - 1:
        return
    wanted, expected = wording[0], phrase[0] * len(target) // len(source)
    if copies := [start for start in range(len(target)) if target.startswith(wanted, start)]:
        start = min(copies, key=lambda start: abs(start - expected))
        yield Link(phrase, (start, start + len(wanted)))
        return
    blocks = SequenceMatcher(None, target, wanted, autojunk=False).get_matching_blocks()
    longest = max(blocks, key=lambda block: block.size)
    near = [block for block in blocks if block.size and abs(block.a - longest.a) <= len(wanted)]
    if longest.size > 1 and 2 * sum(block.size for block in near) >= len(wanted):
        yield Link(phrase, (near[0].a, near[-1].a + near[-1].size))
