"""Tells which language a document is in, and which served language to translate it from."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import grpc

from jethro.errors import JethroError
from jethro.languages.identification import Guess, rank_languages
from jethro.languages.tags import ENGLISH, is_same_language, name_of, nearest_first
from jethro.pair import Pair
from jethro_parser.dialects.neural import NeuralDialect
from jethro_parser.document.model import Document, Passage
from jethro_parser.document.protected import has_word
from jethro_parser.sharing.turns import Steps

UNDETERMINED = "und"  # BCP 47's tag for a text whose language cannot be told

_SAMPLE_CHARACTERS = 10_000
_SAMPLED_CHARACTERS = 200_000  # the sample is spread over these, so that a preface or a menu does not decide
_PIECE_CHARACTERS = 1000
_GOLDEN_RATIO = 1.618034
NO_EVIDENCE = 0.02  # in a text such as "OK" the detector finds nothing, and every language gets less than this
_SURE = 0.5  # from this confidence, a language that is not served is refused and not mistaken for one that is


class Choice(NamedTuple):
    language: str
    doubt: str = ""  # a warning for the caller, if the evidence was thin


def detect_language(document: Document) -> list[Guess]:
    """Every language that it may be in, best first, or none if it has no words. The first call takes a second."""
    sample = _sample(document.whole() if document.whole else document)
    return rank_languages(sample) if sample else []


def detect_shared_language(count: int, read: Callable[[int], Document]) -> Steps[list[Guess]]:
    """`detect_language` for so many documents together. It reads only as many as a sample needs, evenly spread."""
    samples, length, longest = [], 0, max(_PIECE_CHARACTERS, _SAMPLE_CHARACTERS // max(count, 1))
    for index in sorted(range(count), key=lambda index: index * _GOLDEN_RATIO % 1):
        if sample := _sample(read(index))[:longest]:
            samples.append(sample)
        if (length := length + len(sample)) >= _SAMPLE_CHARACTERS:
            break
        yield
    return rank_languages(" ".join(samples)) if samples else []


def choose_source(guesses: Sequence[Guess], target: str, sources: Collection[str], is_doubtful: bool = False) -> Choice:
    """The language to translate from. `sources` are those that have a route to `target`.

    A few words are rarely enough to tell a language, so they are taken for the likeliest that is served.
    `is_doubtful` asks for a warning however sure the guesses look.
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
    if chosen.confidence < NO_EVIDENCE:
        chosen = next((each for each in served if each.language == ENGLISH), chosen)
    elif chosen is best and not is_doubtful and chosen.confidence >= _SURE * sum(each.confidence for each in served):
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
    """Some of the document's prose, without the addresses and code, which look like English."""
    pieces, length = [], 0
    for piece in filter(has_word, map(_without_protected, _spread(_prose(document)))):
        pieces.append(piece)
        if (length := length + len(piece)) >= _SAMPLE_CHARACTERS:
            break
    return " ".join(pieces)


def _prose(document: Document) -> Iterator[str]:
    for found in document.scan(Pair(UNDETERMINED, UNDETERMINED)):
        for passage in found.inside_out() if isinstance(found, Passage) else ():
            for start in range(0, len(passage.text), _PIECE_CHARACTERS):
                yield passage.text[start : start + _PIECE_CHARACTERS]


def _spread(pieces: Iterator[str]) -> Iterator[str]:
    """All the pieces, in an order in which the first sample's worth comes evenly from the document's first pages."""
    first, length = [], 0
    for piece in pieces:
        first.append(piece)
        if (length := length + len(piece)) >= _SAMPLED_CHARACTERS:
            break
    stride = length // _SAMPLE_CHARACTERS + 1
    return chain(*(first[offset::stride] for offset in range(stride)), pieces)


def _without_protected(text: str) -> str:
    return " ".join(NeuralDialect.protector.blank(text).replace("\0", " ").split())
