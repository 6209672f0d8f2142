"""Building blocks for regular expressions that meet very long input, or hold very many words."""

import re
from collections.abc import Iterable
from itertools import groupby


def repeated(pattern: str) -> str:
    """One or more of it, never given back.

    The `regex` module keeps hundreds of bytes for each repeat of a group, even a possessive one, until the repeat
    ends. Ending it every so often keeps the memory that a match takes well below the size of the text.
    """
    return f"(?:(?:(?:{pattern}){{1,1000}}+)++)"


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of some words that fits. It is a tree of their letters, which is quick to match."""
    ordered = sorted(set(words))
    branches = [
        re.escape(first) + any_of(word[1:] for word in group) if first else ""
        for first, group in groupby(reversed(ordered), key=lambda word: word[:1])
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})" if branches else "(?!)"
