"""Where words and lines may end in scripts that put no spaces between words.

ICU's dictionaries tell. It is imported late, since only these scripts need it.
"""

from itertools import accumulate


def word_edges(text: str) -> set[int]:
    """The offsets that are not inside a word, with 0 and the text's length."""
    from icu4py.breakers import WordBreaker

    return {0, *accumulate(map(len, WordBreaker(text, "und")))}


def line_edges(text: str) -> set[int]:
    """The offsets at which a line may end: not inside a Thai word, and not before a Chinese comma."""
    from icu4py.breakers import LineBreaker

    return set(accumulate(map(len, LineBreaker(text, "und"))))
