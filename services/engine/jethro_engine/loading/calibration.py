"""What conversion learns by running a model: whether int8 suits it, and a screen for its output layer.

It needs no data, so it works for any language and can never have seen a test set. The sources are pieces drawn by
their frequency, and the targets are sampled from what the model makes of those.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jethro_engine.families.vocabulary import Vocabulary
from jethro_engine.network.operations import Floats, Spans
from jethro_engine.network.transformer import Network, Output, Step

_SOURCE_TOKENS = 16
_TARGET_TOKENS = 24
_CHOICES = 32  # the likeliest tokens, among which one is sampled


class Sample(NamedTuple):
    source: list[int]
    target: list[int]
    states: Floats  # before each target token


def draw_samples(network: Network, vocabulary: Vocabulary, count: int, seed: int) -> list[Sample]:
    random, frequencies = np.random.default_rng(seed), vocabulary.source.frequencies()
    chances = np.exp(list(frequencies.values()))
    texts = random.choice(list(frequencies), (count, _SOURCE_TOKENS), p=chances / chances.sum())
    sources = [vocabulary.frame(text) for text in texts.tolist()]
    memory = network.new_memory()
    source_nodes = memory.take(count * len(sources[0])).reshape(count, -1)
    nodes = memory.take(count * _TARGET_TOKENS).reshape(count, -1)
    network.encode(sources, memory, source_nodes.ravel())
    source_spans = Spans.over(list(source_nodes))
    tokens, states = [np.full(count, network.shape.start_token, np.int32)], []
    for length in range(1, _TARGET_TOKENS + 1):
        step = Step(tokens[-1], nodes[:, length - 1].copy(), Spans.over(list(nodes[:, :length])), source_spans)
        (scores, choices), _, state = network.decode(step, memory, _CHOICES)
        # The largest of the scores plus Gumbel noise is a draw from their distribution.
        draws = np.where(choices == network.shape.end_token, -np.inf, scores + random.gumbel(size=scores.shape))
        tokens.append(choices[np.arange(count), draws.argmax(axis=1)])
        states.append(state)
    return list(map(Sample, sources, np.stack(tokens[1:], axis=1).tolist(), np.stack(states, axis=1)))


def disagreement(trusted: Network, tested: Network, samples: Sequence[Sample]) -> float:
    """The mean share of probability that `tested` moves, among the tokens that `trusted` finds likeliest."""
    moved = []
    for sample in samples:
        scores, tokens = force(trusted, sample.source, sample.target, _CHOICES).best
        theirs = force(tested, sample.source, sample.target, _CHOICES).best
        matches = tokens[:, :, None] == theirs.tokens[:, None, :]
        kept = np.minimum(np.exp(scores), (matches * np.exp(theirs.scores)[:, None, :]).sum(axis=2))
        moved.append(1 - kept.sum(axis=1) / np.exp(scores).sum(axis=1))
    return float(np.nan_to_num(moved, nan=1).mean())


def force(network: Network, source: Sequence[int], target: Sequence[int], count: int) -> Output:
    """The predictions after the start token, and after each token of `target`."""
    memory = network.new_memory()
    source_nodes, nodes = memory.take(len(source)), memory.take(len(target) + 1)
    network.encode([source], memory, source_nodes)
    hints = Spans.over([network.hints(source)], rows_each=len(nodes))
    return network.decode(network.force(target, nodes, source_nodes)._replace(hints=hints), memory, count)
