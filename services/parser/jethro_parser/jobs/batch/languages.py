"""Tells the language of each text of a batch, by its own evidence and by the languages of the others.

A word or two could be in many languages. So the share of each language in the batch is estimated first, by expectation
maximisation, and is then each text's prior. Among English labels "Menu" is English, but a mixed batch favours none.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jethro.errors import JethroError
from jethro.languages.identification import Guess
from jethro.languages.tags import nearest_first
from jethro.pair import Pair
from jethro_parser.jobs.batch.texts import Texts
from jethro_parser.jobs.language_detection import detect_language
from jethro_parser.jobs.router import Plan, plan_detected_route, sources_for
from jethro_parser.sharing.turns import Steps

_MOST_LANGUAGES = 160  # the detector knows fewer
_ROUNDS = 10
_UNSEEN_TEXTS = 0.5  # that each language is taken to have before any is looked at
_MOST_TEXTS = 25  # that a language counts for, so that a long batch cannot outweigh a clear text
_EVIDENT, _USUAL, _MOST_ODDS = 0.6, 0.8, 2


def plan_each(texts: Texts, target: str, served: frozenset[Pair]) -> Steps[list[Plan | JethroError]]:
    """A plan for each text, or why it has none."""
    columns: dict[str, int] = {}
    evidence = np.zeros((len(texts), _MOST_LANGUAGES), np.float32)
    for index, row in enumerate(evidence):
        for language, confidence in detect_language(texts.prose(index)):
            row[columns.setdefault(language, len(columns))] = confidence
        yield
    counts = yield from _count_texts(evidence)
    languages, sources = list(columns), sources_for(target, served)
    wanted = [column for language, column in columns.items() if nearest_first(language, sources)]
    plans: list[Plan | JethroError] = []
    for row in evidence:
        guesses, is_doubtful = _weigh(row, counts, languages, wanted) if row.any() else ([], False)
        try:
            plans.append(plan_detected_route(guesses, target, served, is_doubtful))
        except JethroError as error:
            plans.append(error.with_traceback(None))
        yield
    return plans


def _count_texts(evidence: NDArray[np.float32]) -> Steps[NDArray[np.float32]]:
    """How many of the texts are expected to be in each language."""
    counts = np.zeros(_MOST_LANGUAGES, np.float32)
    for _ in range(_ROUNDS):
        prior = counts + np.float32(_UNSEEN_TEXTS)
        totals = np.einsum("tl,l->t", evidence, prior)  # `@` would start the threads of BLAS
        counts = prior * np.einsum("tl,t->l", evidence, 1 / np.where(totals, totals, np.float32(1)))
        yield
    return counts


def _weigh(
    own: NDArray[np.float32], counts: NDArray[np.float32], languages: Sequence[str], wanted: Sequence[int]
) -> tuple[list[Guess], bool]:
    """A text's best guess and its wanted ones, best first, given the other texts; and whether the best is in doubt.

    It is not if the text alone says the same, or if nearly all the others do and the text has little against it.
    """
    share = own * (counts + _UNSEEN_TEXTS)
    others = np.clip(counts - share / share.sum(), 0, None)
    others *= _MOST_TEXTS / max(others.max(), _MOST_TEXTS)
    weighed = own * (others + _UNSEEN_TEXTS)
    weighed /= weighed.sum()
    columns = sorted({int(weighed.argmax()), *wanted}, key=lambda column: -weighed[column])
    best = columns[0]
    is_evident = own[best] >= _EVIDENT * own[columns].sum()
    is_usual = others[best] > _USUAL * others[columns].sum() and _MOST_ODDS * own[best] >= own[columns].max()
    guesses = [Guess(languages[column], float(weighed[column])) for column in columns if weighed[column]]
    return guesses, not (is_evident or is_usual)
