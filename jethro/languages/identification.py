"""Tells which language a text is in, by two detectors.

py3langid is the more accurate, but takes a second to load and a tenth of a millisecond for a sentence. CLD2 is ready
at once and ten times as fast, so it can look at every sentence, and pick the few that are worth a closer look.
"""

import threading
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import pycld2
import regex

from jethro.languages.tags import ENGLISH, subtags

_LIKELY = 0.1  # such a language is believed even in a script that is not its usual one, as Uzbek in Cyrillic
# py3langid also knows varieties that are written much like the standard language, and often mistakes it for them.
_STANDARDS = {"ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh", "no": "nb"}
_NOT_A_LANGUAGE = "zxx"
_CYRILLIC, _LATIN = regex.compile(r"\p{Cyrillic}"), regex.compile(r"\p{Latin}")
_SCRIPT_PARTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Hang"]}
_UNKNOWN_TO_CLD2 = "un"
_LEAST_ENGLISH_SCORE = 600  # English gets about 1000. Under this, it is often French or Portuguese
_REFUSED_BY_CLD2 = regex.compile(r"[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]")
_loading = threading.Lock()


class Guess(NamedTuple):
    language: str
    confidence: float  # its probability among all the languages that the detector knows


def glance(text: str) -> list[str]:
    """The languages that CLD2 sees in a text, with no script or region, that of the largest part first."""
    readable = text if text.isprintable() else _REFUSED_BY_CLD2.sub(" ", text)
    _, _, parts = pycld2.detect(readable, isPlainText=True, bestEffort=True)
    return [
        subtags(code).language
        for _, code, _, score in parts
        if code != _UNKNOWN_TO_CLD2 and (code != ENGLISH or score >= _LEAST_ENGLISH_SCORE)
    ]


def rank_languages(text: str, least_confidence: float = 0.0) -> list[Guess]:
    """Every language that a text may be in, best first, by py3langid. The first call takes a second.

    Leaving out those under `least_confidence` saves time. It can leave none.
    """
    return list(_rank(text, least_confidence))


@lru_cache(maxsize=8)  # LibreTranslate's route asks for the confidence, and then its job for the language
def _rank(text: str, least_confidence: float) -> Sequence[Guess]:
    load_detector()
    confidences: Counter[str] = Counter()
    for label, confidence in _identifier().rank(text):
        if confidence < least_confidence:
            break
        confidences[_STANDARDS.get(label, label)] += confidence
    del confidences[_NOT_A_LANGUAGE]
    guesses = [Guess(_with_script(language, text), confidence) for language, confidence in confidences.most_common()]
    characters = "".join(set(text))
    scripts = {each for each in {letters_of(guess.language) for guess in guesses} if each.search(characters)}
    possible = [each for each in guesses if each.confidence >= _LIKELY or letters_of(each.language) in scripts]
    return possible or guesses


def is_known(language: str) -> bool:
    """Whether py3langid knows a language. It takes text in any other for one that it does know."""
    load_detector()
    return any(_STANDARDS.get(label, label) == language for label in _identifier().labels)


def load_detector() -> None:
    """Make py3langid ready. Most of the wait is without the interpreter's lock, so a thread can do it."""
    with _loading:
        _identifier()


@cache
def letters_of(language: str) -> regex.Pattern[str]:
    """Matches a letter of the language's usual script, or any character if that is unknown."""
    script = subtags(language).script
    return regex.compile("|".join(rf"\p{{Script={each}}}" for each in _SCRIPT_PARTS.get(script, [script]) if each))


def _with_script(language: str, text: str) -> str:
    """Add the script to a language that has two, since a model of one cannot read the other."""
    if language == "zh":
        simplified, traditional = (len(text.encode(each, "ignore").decode(each)) for each in ("gb2312", "big5"))
        return "zh-Hant" if traditional > simplified else language
    if language == "sr" and len(_LATIN.findall(text)) > len(_CYRILLIC.findall(text)):
        return "sr-Latn"
    return language


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
