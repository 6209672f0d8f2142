"""Tells the mark of a footnote, or an exponent, from raised text that is a part of its word."""

import re

_NUMBER = re.compile(r"[\d\s,*†‡§¶+−–\[\]()-]{1,40}")
_LETTERS = re.compile(r"\s?[\[(]?(?:[A-Za-z]|[ivx]{2,4}|TM|SM)(?:[,–-] ?(?:[a-z]|\d{1,3})){0,9}[\])]?\s?")
_TAKES_AN_ENDING = re.compile(r"(?:(?<!\d)\d{1,3}\.?|\b(?:[IVX]+|\w))$")  # as in French 2e, XXe and no, or Spanish 2.a


def is_note_mark(raised: str, before: str, after: str) -> bool:
    """`before` is the end of the text so far, and `after` the start of what follows."""
    if _NUMBER.fullmatch(raised):
        return not after[:1].isalpha()
    if not _LETTERS.fullmatch(raised) or (raised in "aeo" and _TAKES_AN_ENDING.search(before[-8:])):
        return False
    return not after[:1].isalpha() or (after[0].isupper() and not before[-1:].isalnum())
