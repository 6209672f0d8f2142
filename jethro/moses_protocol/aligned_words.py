"""The words that the built-in engine's `word-align` counts, in a source and in its translation alike.

They lie between white space, as Moses's do. But in a script without spaces each character counts as a word, or a
whole sentence would be one, and its alignment would say nothing.
"""

import regex

from jethro.languages.scripts import UNSPACED

ALIGNED_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|[^\s\x1c-\x1f{UNSPACED}]+")  # `str.split` splits at those four too


def aligned_words(text: str) -> list[str]:
    return text.split() if text.isascii() else ALIGNED_WORD.findall(text)
