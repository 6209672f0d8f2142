"""From attention between tokens to links between words."""

import re
from collections.abc import Sequence

import numpy as np

from jethro_engine.network.operations import Floats
from jethro_engine.translation import Links

_SECOND_LINK = 0.25  # the share of a token's attention that links a source word which no target word chose


def link_words(attention: Floats, source_words: Sequence[int], target_pieces: Sequence[str]) -> Links:
    """Every target word gets one link, and a compound may get more.

    `attention` is `[target tokens, source tokens]`. `source_words` has the word of each source token.
    """
    # A token that draws attention from everywhere, such as the last, says less about any one word.
    evened = attention / np.sqrt(attention.sum(axis=0) + 1e-30)
    by_word = evened @ np.eye(max(source_words) + 1, dtype=np.float32)[list(source_words)]
    shares = by_word / (by_word.sum(axis=1, keepdims=True) + 1e-30)
    words = _tokens_by_word(target_pieces)
    links = {(int(np.square(by_word[tokens]).sum(axis=0).argmax()), target) for target, tokens in enumerate(words)}
    peaks = np.array([shares[tokens].max(axis=0) for tokens in words])
    for source in set(source_words) - {source for source, _ in links}:
        if peaks[:, source].max() >= _SECOND_LINK:
            links.add((source, int(peaks[:, source].argmax())))
    return frozenset(links)


def _tokens_by_word(pieces: Sequence[str]) -> list[list[int]]:
    """Punctuation is left out where it can be, since it follows the sentence and not the word that it clings to."""
    text = "".join(pieces)
    owners = [token for token, piece in enumerate(pieces) for _ in piece]
    words = (range(*word.span()) for word in re.finditer(r"\S+", text))
    return [sorted({owners[i] for i in word if text[i].isalnum()} or {owners[i] for i in word}) for word in words]
