"""The signs of a bad translation, set from what t5-small makes of newstest2013."""

from collections.abc import Sequence

from jethro_engine.batch import Found

_SHORT_TOKENS = 14  # a shorter text shows none of them reliably
_LEAST_MEAN_SCORE = -0.8  # under this, the model is inventing
_MOST_COPIED = 0.9  # of the source's tokens; over this, it is not translating
_LEAST_LENGTH = {"de": 0.8, "fr": 0.8, "ro": 0.8}  # of the source's; under this, it has left something out
_LEAST_LENGTH_OTHERWISE = 0.4
_SLACK_TOKENS = 4


def is_plausible(found: Found, source: Sequence[int], words: int, language: str) -> bool:
    copied = sum(token in found.tokens for token in source) / len(source)
    least_length = _LEAST_LENGTH.get(language, _LEAST_LENGTH_OTHERWISE)
    return len(source) < _SHORT_TOKENS or (
        found.score / len(found.tokens) >= _LEAST_MEAN_SCORE
        and (copied <= _MOST_COPIED or words == 1)  # one long word is a name, best copied
        and len(found.tokens) >= least_length * (len(source) - _SLACK_TOKENS)
    )
