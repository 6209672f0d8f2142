"""Keeps quotation marks and brackets paired.

A sentence is mended by itself, so that a resumed job writes the same as an unbroken one: its translation gets the
unmatched marks that it has, and no others. Their style depends only on the source's mark and the target language, so
it matches the partner's in another sentence. Where an engine has copied every mark, as Moses does, they stay.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from jethro.languages.quotation_marks import quotation_marks
from jethro.languages.scripts import is_cjk
from jethro_parser.sentence.checks.faults import Replacement

_QUOTES = "\"“”„«»「」『』'‘’‚"
_SINGLE = "'‘’‚"
_BRACKETS = ("()", "（）"), ("[]", "【】")
_PARTNERS = dict(zip("\"“„«»「『'‘‚”’([（【", "\"”“»«」』'’‘”’)]）】", strict=True))
_OPENERS = dict(zip("\"”“»«」』'’‘)]）】", "\"“„«»「『'‘‚([（【", strict=True))
# An apostrophe between two letters is passed over at once, as are a smiley and the bracket of "a)".
_MARK = re.compile(r"""["“”„«»「」『』()\[\]（）【】'‘’‚](?<!\w['‘’](?=\w))(?<![:;][()])(?<![:;]-[()])""")
_ANY_MARK = re.compile(f"[{_QUOTES}()\\[\\]（）【】](?<!\\w['’](?=\\w))")
_LIST_LABEL = re.compile(r"(?:^|\s)\w{1,2}$")
_SINGLE_CLOSING = re.compile(r"\S['’‘](?!\w)")
_POSSESSIVE = re.compile(r"""(?<=s)['’"](?= \w)|(?<=[a-z])"(?=[a-zà-ÿ])""")
_SHORT_QUOTATION = 30  # characters
_REACH = 500  # characters
_INCHES = re.compile(r'(?<=\d)(?<!\d{3})["”].')
_BEFORE_OPENING = " \xa0\u202f([—–-"
_STOPS = ".!?…。！？"
_SPACES = " \xa0\u202f"


class _Mark(NamedTuple):
    offset: int
    text: str


_Pair = tuple[_Mark, _Mark]


@dataclass(slots=True)
class _Marks:
    """Those of one kind in one text."""

    closing: list[_Mark] = field(default_factory=list)  # what opened in an earlier sentence
    pairs: list[_Pair] = field(default_factory=list)
    opening: list[_Mark] = field(default_factory=list)


def mend_quotes(prose: str, translation: str, language: str, is_alone: bool = False) -> list[Replacement]:
    """Both texts have their spans blanked. If the sentence `is_alone`, its unmatched marks have no partners."""
    if not (marks := _ANY_MARK.findall(prose)) or marks == (others := _ANY_MARK.findall(translation)):
        return []
    written, given = Counter(marks), Counter(others)
    changed = {_kind(mark) for mark in written | given if written[mark] != given[mark]}
    ours, theirs = _read(prose), _read(translation)
    mends: list[Replacement] = []
    for kind in sorted(changed & ours.keys()):
        source = ours[kind]
        if is_alone and (source.opening or source.closing):
            continue
        target = theirs.get(kind) or _Marks()
        if source.opening or source.closing or target.opening or target.closing or not target.pairs:
            mends += _Mender(prose, translation, language).mend(source, target)
    return mends


def _read(text: str) -> dict[str, _Marks]:
    """The marks by kind: quotation marks of any style, round brackets and square ones."""
    kinds: dict[str, _Marks] = {}
    for match in _MARK.finditer(text):
        mark = _Mark(match.start(), match[0])
        marks = kinds.setdefault(_kind(mark.text), _Marks())
        if _is_apostrophe(text, mark, marks.opening):
            continue
        opens = _opens(text, mark, marks.opening[-1].text if marks.opening else "")
        if opens:
            marks.opening.append(mark)
        elif opens is not None and marks.opening and _may_close(marks.opening[-1].text, mark.text):
            marks.pairs.append((marks.opening.pop(), mark))
        elif opens is not None:
            marks.closing.append(mark)
    return kinds


def _is_apostrophe(text: str, mark: _Mark, opening: list[_Mark]) -> bool:
    """Whether it is like that of "the boys' toys", and closes no short quotation. Some texts have it doubled."""
    if not _POSSESSIVE.match(text, mark.offset):
        return False
    return not opening or (mark.text in _SINGLE and mark.offset - opening[-1].offset > _SHORT_QUOTATION)


def _kind(mark: str) -> str:
    return next((plain for plain, wide in _BRACKETS if mark in plain + wide), '""')


def _may_close(opening: str, closing: str) -> bool:
    return (opening in _SINGLE) == (closing in _SINGLE)


def _opens(text: str, mark: _Mark, open_now: str) -> bool | None:
    """Whether a mark opens or closes, or None if it is something else. Most do either, in one language or another."""
    offset, character = mark
    before, after = text[offset - 1 : offset], text[offset + 1 : offset + 2]
    if character not in _QUOTES:
        is_label = character == ")" and not open_now and after and _LIST_LABEL.search(text[max(offset - 3, 0) : offset])
        return None if is_label else character in "([（【"
    if character in "„「『」』":
        return character in "„「『"
    is_free_before, is_free_after = before in _BEFORE_OPENING, not (after.isalnum() or after == "\0")
    if character in _SINGLE:  # or an apostrophe: 'tis, the boys', the '90s
        if is_free_before and not is_free_after:
            return True if after.isupper() or _SINGLE_CLOSING.search(text, offset + 1, offset + _REACH) else None
        is_open = bool(open_now) and open_now in _SINGLE
        return False if is_free_after and (is_open or (before and before in f"{_STOPS},")) else None
    if _INCHES.match(text, offset) and open_now in _SINGLE:
        return None
    # A piece of a sentence may start with a closing mark, or end with an opening one.
    if not before:
        return after not in _SPACES or character in "«“"
    if not after:
        return is_free_before and not open_now and character in '"“«' and text[offset - 2] not in _STOPS
    if is_free_before and not is_free_after:
        return True
    if before in f"{_BEFORE_OPENING}'’" and after in _SPACES and character in "«»":  # as in French
        return character == "«"
    if after in _SPACES and not is_cjk(before):
        return False
    return not open_now and character not in "”»" and (is_free_before or not is_free_after or is_cjk(before))


class _Mender:
    def __init__(self, prose: str, translation: str, language: str) -> None:
        self._prose = prose
        self._text = translation
        self._language = language

    def mend(self, source: _Marks, target: _Marks) -> Iterator[Replacement]:
        opening, closing, pairs = list(target.opening), list(target.closing), sorted(target.pairs)
        # An engine likes to finish a quotation that goes on in another sentence.
        while len(opening) < len(source.opening) and len(pairs) > len(source.pairs):
            first, last = pairs.pop()
            opening.append(first)
            yield self._remove(last, opens=False)
        while len(closing) < len(source.closing) and len(pairs) > len(source.pairs):
            first, last = pairs.pop(0)
            closing.append(last)
            yield self._remove(first, opens=True)

        opening, closing = sorted(opening), sorted(closing)
        lost = sorted(source.pairs) if len(source.pairs) > len(pairs) else []
        while len(opening) > len(source.opening):
            yield self._close(opening.pop(0 if source.opening else -1), lost, pairs)
        while len(closing) > len(source.closing):
            yield self._open(closing.pop(), lost)
        yield from self._match(source.opening, opening, opens=True)
        yield from self._match(source.closing, closing, opens=False)

        is_bare = not (target.opening or target.closing or target.pairs)
        for first, last in source.pairs if is_bare else ():
            if first.offset == 0 and self._is_last(last):
                yield 0, 0, self._style(first, opens=True)
                yield self._insert_last(last, self._style(last, opens=False))

    def _match(self, wanted: list[_Mark], found: list[_Mark], opens: bool) -> Iterator[Replacement]:
        """Give the unmatched marks their style, and add those that are missing."""
        for mark, other in zip(wanted, found, strict=False):
            start, end, _ = self._remove(other, opens)
            if (style := self._style(mark, opens)) != self._text[start:end]:
                yield start, end, style
        for mark in wanted[len(found) :]:
            style = self._style(mark, opens)
            if opens:
                place = self._place_of_opening(mark)
                yield place or 0, place or 0, style
            elif not self._is_last(mark) and (place := self._place_of_closing(mark)) is not None:
                yield place, place, style
            else:
                yield self._insert_last(mark, style)

    def _close(self, mark: _Mark, pairs: list[_Pair], given: list[_Pair]) -> Replacement:
        """Close a mark where the source closes one of its `pairs`. If that place cannot be told, the mark goes."""
        partner = self._spacing(mark.offset + 1) + _PARTNERS.get(mark.text, mark.text)
        for _, last in reversed(pairs):
            if self._is_last(last):
                return self._insert_last(last, partner)
            if (place := self._place_of_closing(last)) is not None and place > mark.offset + 1:
                return place, place, partner
            if given and given[-1][1] > mark and self._prose[last.offset - 1] in _QUOTES:  # two close together
                return given[-1][1].offset + 1, given[-1][1].offset + 1, partner
        return self._remove(mark, opens=True)

    def _open(self, mark: _Mark, pairs: list[_Pair]) -> Replacement:
        for first, _ in pairs:
            if (place := self._place_of_opening(first)) is not None and place < mark.offset:
                return place, place, _OPENERS.get(mark.text, mark.text) + self._spacing(mark.offset - 1)
        return self._remove(mark, opens=False)

    def _place_of_opening(self, mark: _Mark) -> int | None:
        if not any(map(str.isalnum, self._prose[: mark.offset])):
            return 0
        before = self._prose[: mark.offset].rstrip()
        place = self._same_punctuation(len(before) - 1)
        return None if place is None else place + 1 + len(self._spacing(place + 1))

    def _place_of_closing(self, mark: _Mark) -> int | None:
        return self._same_punctuation(mark.offset - 1) or self._same_punctuation(mark.offset + 1)

    def _same_punctuation(self, offset: int) -> int | None:
        """Where the translation has the source's comma or colon at `offset`, if it has as many of them."""
        sign = self._prose[offset : offset + 1]
        if sign not in (",", ":") or self._prose.count(sign) != self._text.count(sign):
            return None
        return [match.start() for match in re.finditer(sign, self._text)][self._prose.count(sign, 0, offset)]

    def _is_last(self, mark: _Mark) -> bool:
        return not any(each.isalnum() or each == "\0" for each in self._prose[mark.offset + 1 :])

    def _insert_last(self, mark: _Mark, text: str) -> Replacement:
        """At the end, but before the last stop if the source's mark is."""
        is_inside = self._prose[mark.offset + 1 : mark.offset + 2] in (*_STOPS,)
        place = len(self._text.rstrip(_STOPS).rstrip() if is_inside else self._text)
        return place, place, text

    def _remove(self, mark: _Mark, opens: bool) -> Replacement:
        """A guillemet takes its inner space with it."""
        start, end = mark.offset, mark.offset + 1
        if mark.text in "«»":
            return (
                (start, end + len(self._spacing(end)), "")
                if opens
                else (start - len(self._spacing(start - 1)), end, "")
            )
        return start, end, ""

    def _spacing(self, offset: int) -> str:
        return self._text[offset] if 0 <= offset < len(self._text) and self._text[offset] in _SPACES else ""

    def _style(self, mark: _Mark, opens: bool) -> str:
        """Typed marks stay as they are, and typeset ones take the target's form."""
        if mark.text.isascii():
            return mark.text
        if mark.text in _QUOTES:
            return quotation_marks(self._language)[not opens]
        return next(plain for plain, wide in _BRACKETS if mark.text in wide)[not opens]
