"""Tells which language a document is in, by py3langid, and which served language to translate it from."""

import threading
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import grpc
import regex

from jethro.errors import JethroError
from jethro.languages.tags import is_same_language, name_of, nearest_first
from jethro.pair import Pair
from jethro_parser.dialects.neural import NeuralDialect
from jethro_parser.document.model import Document, Passage
from jethro_parser.document.protected import has_word

UNDETERMINED = "und"  # BCP 47's tag for a text whose language cannot be told

_SAMPLE_CHARACTERS = 10_000
_SURE = 0.5  # from this confidence, a language that is not served is refused and not mistaken for one that is
# The detector also knows varieties that are written much like the standard language, and often mistakes it for them.
_STANDARDS = {"ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh", "no": "nb"}
_NOT_A_LANGUAGE = "zxx"
_CYRILLIC, _LATIN = regex.compile(r"\p{Cyrillic}"), regex.compile(r"\p{Latin}")
_loading = threading.Lock()


class Guess(NamedTuple):
    language: str
    confidence: float  # its probability among all the languages that the detector knows


class Choice(NamedTuple):
    language: str
    doubt: str = ""  # a warning for the caller, if the evidence was thin


def detect_language(document: Document) -> list[Guess]:
    """Every language, best first, or none if the document has no words. The first call takes about a second."""
    sample = _sample(document)
    if not sample:
        return []
    with _loading:
        identifier = _identifier()
    confidences: Counter[str] = Counter()
    for label, confidence in identifier.rank(sample):
        confidences[_STANDARDS.get(label, label)] += confidence
    del confidences[_NOT_A_LANGUAGE]
    return [Guess(_with_script(language, sample), confidence) for language, confidence in confidences.most_common()]


def choose_source(guesses: Sequence[Guess], target: str, sources: Collection[str]) -> Choice:
    """The language to translate from. `sources` are those that have a route to `target`.

    A few words are rarely enough to tell a language, so they are taken for the likeliest that is served.
    """
    if not guesses:
        return Choice(UNDETERMINED)
    best = guesses[0]
    served = [each for each in guesses if nearest_first(each.language, sources)]
    if is_same_language(best.language, target):
        served = [best, *(each for each in served if each is not best)]
    if not served or (served[0] is not best and best.confidence >= _SURE):
        raise _not_served(best, target)
    chosen = served[0]
    if chosen is best and chosen.confidence >= _SURE * sum(each.confidence for each in served):
        return Choice(chosen.language)
    return Choice(
        chosen.language,
        f"the text was taken to be {name_of(chosen.language)}, on little evidence (confidence "
        f"{chosen.confidence:.2f}); name the source language if that is wrong",
    )


def _not_served(guess: Guess, target: str) -> JethroError:
    verb = "is" if guess.confidence >= _SURE else "may be"
    message = (
        f"the document {verb} in {name_of(guess.language)}, and no engine translates {Pair(guess.language, target)}; "
        "add one, or name the source language"
    )
    return JethroError(grpc.StatusCode.NOT_FOUND, message)


def _sample(document: Document) -> str:
    """The first of the document's prose, without the addresses and code, which look like English."""
    pieces, length = [], 0
    for piece in filter(has_word, _prose(document)):
        pieces.append(piece)
        if (length := length + len(piece)) >= _SAMPLE_CHARACTERS:
            break
    return " ".join(pieces)


def _prose(document: Document) -> Iterator[str]:
    for found in document.scan(Pair(UNDETERMINED, UNDETERMINED)):
        for passage in found.inside_out() if isinstance(found, Passage) else ():
            for start in range(0, len(passage.text), _SAMPLE_CHARACTERS):
                blanked = NeuralDialect.protector.blank(passage.text[start : start + _SAMPLE_CHARACTERS])
                yield " ".join(blanked.replace("\0", " ").split())


def _with_script(language: str, sample: str) -> str:
    """Add the script to a language that has two, since a model of one cannot read the other."""
    if language == "zh":
        simplified, traditional = (len(sample.encode(each, "ignore").decode(each)) for each in ("gb2312", "big5"))
        return "zh-Hant" if traditional > simplified else language
    if language == "sr" and len(_LATIN.findall(sample)) > len(_CYRILLIC.findall(sample)):
        return "sr-Latn"
    return language


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
