"""From attention between tokens to links between words, and how links follow a text that is rewritten.

Words are counted as `aligned_words` counts them.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, product
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from jethro.moses_protocol.aligned_words import ALIGNED_WORD, aligned_words
from jethro_engine.network.operations import Floats
from jethro_engine.translation import Links

_SECOND_LINK = 0.25  # the share of a token's attention that links a source word which no target word chose
_MOST_SPAN_LINKS = 1024


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def link_words(attention: Floats, origins: Sequence[range], target_pieces: Sequence[str]) -> Links:
    """Give every target word one link, or more if it is a compound.

    `attention` is `[target tokens, source tokens]`. `origins` has the source words of each source token: one, or
    several characters of a script without spaces, which are then linked together.
    """
    groups = {origin: number for number, origin in enumerate(dict.fromkeys(origins))}
    # Discount a source token that draws attention from everywhere, such as the last: it says little about any word.
    evened = attention / np.sqrt(attention.sum(axis=0) + 1e-30)
    by_word = evened @ np.eye(len(groups), dtype=np.float32)[[groups[origin] for origin in origins]]
    shares = by_word / (by_word.sum(axis=1, keepdims=True) + 1e-30)
    words = tokens_by_word(target_pieces)
    links = {(int(np.square(by_word[tokens]).sum(axis=0).argmax()), target) for target, tokens in enumerate(words)}
    peaks = np.array([shares[tokens].max(axis=0) for tokens in words])
    for source in set(groups.values()) - {source for source, _ in links}:
        if peaks[:, source].max() >= _SECOND_LINK:
            links.add((source, int(peaks[:, source].argmax())))
    words_of = list(groups)
    return frozenset((source, target) for group, target in links for source in words_of[group])


def rewrite(text: str, edits: Sequence[Edit]) -> tuple[str, list[range]]:
    """Apply edits, which are in order. Return the new text, and for each old word the new words that it became."""
    new = ""
    spans: list[tuple[int, int]] = []  # where each old character went
    for start, end, replacement in (*edits, Edit(len(text), len(text), "")):
        kept = text[len(spans) : start]
        spans += ((offset, offset) for offset in range(len(new), len(new) + len(kept)))
        new += kept
        spans += [(len(new), len(new) + len(replacement) - 1)] * (end - start)
        new += replacement
    words = word_numbers(new)
    old_words = (word.span() for word in ALIGNED_WORD.finditer(text))
    return new, [range(words[spans[start][0]], words[spans[end - 1][1]] + 1) for start, end in old_words]


def rewrite_target(text: str, links: Links, edits: Sequence[Edit]) -> tuple[str, Links]:
    if not edits:
        return text, links
    text, moves = rewrite(text, edits)
    return text, frozenset((source, new) for source, old in links for new in moves[old])


def restore_copies(text: str, links: Links, edits: Sequence[Edit]) -> tuple[str, Links]:
    """As `rewrite_target`, where each edit puts back a copy of source words. Those are linked in order.

    A run without spaces is as many words as characters, and linking each to each would take quadratic time.
    """
    if not edits:
        return text, links
    text, moves = rewrite(text, edits)
    restored: set[tuple[int, int]] = set()
    for old, group in groupby(sorted(links, key=itemgetter(1, 0)), itemgetter(1)):
        restored.update(_in_order([source for source, _ in group], moves[old]))
    return text, frozenset(restored)


def expand_sources(links: Links, moves: Sequence[range]) -> Links:
    """Give each source word's links to all the words that it became, or if that would be very many, deal them out."""
    expanded: set[tuple[int, int]] = set()
    for old, group in groupby(sorted(links), itemgetter(0)):
        sources, targets = moves[old], [target for _, target in group]
        link = product if len(sources) * len(targets) <= _MOST_SPAN_LINKS else _in_order
        expanded.update(link(sources, targets))
    return frozenset(expanded)


def _in_order(sources: Sequence[int], targets: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The fewest links that leave out no word of either side, and never cross."""
    count = max(len(sources), len(targets))
    return ((sources[i * len(sources) // count], targets[i * len(targets) // count]) for i in range(count))


def between_spaced_words(links: Links, source: str, target: str) -> Links:
    """The same links, between the words that white space separates."""
    sources, targets = (
        [number for number, word in enumerate(text.split()) for _ in aligned_words(word)] for text in (source, target)
    )
    return frozenset((sources[one], targets[other]) for one, other in links)


def word_numbers(text: str) -> list[int]:
    """For each character, the number of its word. White space belongs to the word after it."""
    numbers: list[int] = []
    for number, word in enumerate(ALIGNED_WORD.finditer(text)):
        numbers += [number] * (word.end() - len(numbers))
    return numbers


def tokens_by_word(pieces: Sequence[str]) -> list[list[int]]:
    """The tokens of each word, less those of punctuation, whose attention follows the sentence and not the word."""
    text = "".join(pieces)
    owners = [token for token, piece in enumerate(pieces) for _ in piece]
    words = (range(*word.span()) for word in ALIGNED_WORD.finditer(text))
    return [sorted({owners[i] for i in word if text[i].isalnum()} or {owners[i] for i in word}) for word in words]
