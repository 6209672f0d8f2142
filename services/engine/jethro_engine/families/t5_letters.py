"""Restores the letters that a target language needs and T5's vocabulary lacks.

The model learnt to write its unknown token for them: "⁇nderung", "c⁇ur". The neighbours tell which was meant.
"""

import re

from jethro_engine.families.vocabulary import GAP

# The first pattern that fits a gap (written _) fills it.
_RULES = {
    "de": [
        (r"(?<![^\W\d])_(?=d|f|k|l(?!ter|test)|rt|s(?!te\b|ten\b|th)|FF|L\b|STER)", "Ö"),
        (r"(?<![^\W\d])_(?=[cghlmnpqrstu]|NDER|RZT|GYPT)", "Ä"),
        (r"(?<!\S)_(?=_|[A-ZÜ][a-zäöü])", "‚"),
    ],
    "fr": [
        (r"(?<![\w'’])_(?= \w)", "À"),
        (r"(?<!\w)_(?=a\b)", "Ç"),
        (r"(?<!\w)_(?=tre|tes)", "Ê"),
        (r"(?<!\w)_(?=g[eé]|me)", "Â"),
        (r"_(?=u[a-z]|il|cum|no|so|st)(?<![aeiou]_)", "œ"),
        (r"(?<=[ao])_(?=l\b|lle\b|n\b)|(?<=gu)_(?=s?(?!\w))", "ë"),
        (r"(?<=[aeou])_", "ï"),
    ],
    "ro": [
        (r"(?<!\w)_(?=ar[aă]|ăr|in[etuâ]|el\b|elul|iga|igă|es[aău])", "Ţ"),
        (r"(?<!\w)_(?=[acefiopt])", "Ş"),
        (r"(?<!\w)_(?=st[ae]|la\b|ia\b)", "Ă"),
    ],
}


def fill_gaps(text: str, language: str) -> str | None:
    """Replace each gap with the letter that its neighbours suggest. Return None if one cannot be filled."""
    for pattern, letter in _RULES.get(language, ()) if GAP in text else ():
        text = re.sub(pattern.replace("_", GAP), letter, text)
    return None if GAP in text else text
