"""Where words and lines may end in scripts that put no spaces between words.

ICU's dictionaries tell. It is imported late, since only these scripts need it.
"""

import re
from itertools import accumulate

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """Replace the surrogates that stand for bytes which were not UTF-8. The compiled splitters refuse them."""
    return _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)


def word_edges(text: str) -> set[int]:
    """The offsets that are not inside a word, with 0 and the text's length."""
    from icu4py.breakers import WordBreaker

    return {0, *accumulate(map(len, WordBreaker(encodable(text), "und")))}


def line_edges(text: str) -> set[int]:
    """The offsets at which a line may end: not inside a Thai word, and not before a Chinese comma."""
    from icu4py.breakers import LineBreaker

    return set(accumulate(map(len, LineBreaker(encodable(text), "und"))))
