"""The finer words that the built-in engine's `word-align` can count, in a source and in its translation alike.

Moses's words lie between white space, so in a script without spaces a whole sentence is one, and its alignment says
nothing. A call with the member `BY_CHARACTERS` asks that each character of such a script count as a word. An engine
that obeys puts the same member beside each `word-align`; one that does not know it counts as Moses does.
"""

import regex

from jethro.languages.scripts import UNSPACED

BY_CHARACTERS = "word-align-by-characters"
ALIGNED_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|[^\s\x1c-\x1f{UNSPACED}]+")  # `str.split` splits at those four too


def aligned_words(text: str) -> list[str]:
    return text.split() if text.isascii() else ALIGNED_WORD.findall(text)
