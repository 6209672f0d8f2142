"""Writing systems: which put no spaces between words, which run right to left, and how to count their words."""

import math
import re
from functools import cache
from typing import Literal

from jethro.languages.tags import subtags

Direction = Literal["ltr", "rtl"]

# The bodies of character classes, which both `re` and `regex` can read.
HAN = "\u2e80-\u2fdf\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u30ff\u31f0-\u31ff\uff66-\uff9f"
SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
UNSPACED = HAN + KANA + SOUTHEAST_ASIAN
HANGUL = "\u1100-\u11ff\u3131-\u318e\uac00-\ud7a3"  # it has spaces, but not before a word's particles
WIDE_PUNCTUATION = "\u3001-\u3003\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
CJK = HAN + KANA + WIDE_PUNCTUATION  # Chinese and Japanese, which have no spaces even between sentences

_UNSPACED_SCRIPTS = frozenset(["Hans", "Hant", "Jpan", "Khmr", "Laoo", "Mymr", "Thai"])
_RIGHT_TO_LEFT_SCRIPTS = frozenset(["Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"])
# The English words that one character stands for, about: a Chinese word has two, and a Thai word six.
_WORDS_A_CHARACTER = {f"[{HAN}]+": 1 / 2, f"[{KANA}]+": 1 / 3, f"[{SOUTHEAST_ASIAN}]+": 1 / 6}
_ANY_UNSPACED, _CJK = f"[{UNSPACED}]", f"[{CJK}]"
_compiled = cache(re.compile)  # at first use, since each takes milliseconds, and many jobs need none


def is_unspaced(language: str) -> bool:
    return subtags(language).script in _UNSPACED_SCRIPTS


def has_unspaced(text: str) -> bool:
    return not text.isascii() and bool(_compiled(_ANY_UNSPACED).search(text))


def is_cjk(character: str) -> bool:
    return bool(_compiled(_CJK).match(character))


def is_right_to_left(language: str) -> bool:
    return subtags(language).script in _RIGHT_TO_LEFT_SCRIPTS


def new_direction(source: str, target: str) -> Direction | None:
    """The direction that a translation takes, if that is not its source's."""
    if is_right_to_left(source) == is_right_to_left(target):
        return None
    return "rtl" if is_right_to_left(target) else "ltr"


def count_words(text: str) -> int:
    """About how many words a text has, and at least one. Quotas, scheduling and scaling all go by this count."""
    words = text.count(" ") + text.count("\n") + 1
    if not has_unspaced(text):
        return words
    lengths = ((len(text) - len(_compiled(run).sub("", text)), weight) for run, weight in _WORDS_A_CHARACTER.items())
    return words + math.floor(sum(length * weight for length, weight in lengths))
