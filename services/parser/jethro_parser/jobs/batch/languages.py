"""Tells the language of each text of a batch, by its own evidence weighed against that of them all."""

from collections.abc import Sequence

from jethro.errors import JethroError
from jethro.languages.identification import Guess
from jethro.pair import Pair
from jethro_parser.jobs.batch.texts import Texts
from jethro_parser.jobs.language_detection import detect_language
from jethro_parser.jobs.router import Plan, plan_detected_route
from jethro_parser.sharing.turns import Steps

_MOST_ODDS = 50


def plan_each(texts: Texts, common: str, target: str, served: frozenset[Pair]) -> Steps[list[Plan | JethroError]]:
    """A plan for each text, or why it has none. `common` is the language of all of them together."""
    plans: list[Plan | JethroError] = []
    for index in range(len(texts)):
        guesses = favour(detect_language(texts.together([index])), common, min(len(texts), _MOST_ODDS))
        try:
            plans.append(plan_detected_route(guesses, target, served))
        except JethroError as error:
            plans.append(error.with_traceback(None))
        yield
    return plans


def favour(guesses: Sequence[Guess], language: str, odds: float) -> list[Guess]:
    """The guesses, given that one language was so many times as likely as any other beforehand."""
    total = 1 + sum((odds - 1) * each.confidence for each in guesses if each.language == language)
    weighed = (Guess(name, confidence * (odds if name == language else 1) / total) for name, confidence in guesses)
    return sorted(weighed, key=lambda each: -each.confidence)
