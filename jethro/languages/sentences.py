"""Where sentences end."""

import re

import sentencex

from jethro.languages.tags import primary_language

_QUOTES = re.compile(r"""["“”„«»()]|(?<!\w)['‘’‚]|['‘’](?!\w)""")
_CLOSING_QUOTES = re.compile(r"""["“”«»'‘’)]*(?:\s»)?(?=\s|$)|[”’]*""")


def sentence_ends(text: str, language: str) -> list[int]:
    """The offset just after each sentence but the last, closing quotes included."""
    shadow = _QUOTES.sub(" ", text)  # sentencex never splits inside quotation marks or brackets
    ends = []
    for found in sentencex.get_sentence_boundaries(primary_language(language), shadow)[:-1]:
        sentence = found["text"].rstrip()
        closing = _CLOSING_QUOTES.match(text, found["start_index"] + len(sentence))
        if not sentence or not closing:
            continue
        following = shadow[found["end_index"] : found["end_index"] + 1]
        runs_on = following.islower() and (sentence[-1] != "." or bool(closing[0]))  # "Stop!" she said
        if not runs_on and (shadow[closing.end() : closing.end() + 1].isspace() or sentence[-1] in "。！？"):
            ends.append(closing.end())
    return ends
