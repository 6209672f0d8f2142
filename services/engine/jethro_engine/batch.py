"""The sentences that one thread is decoding. They join and leave between steps, and nothing is padded."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Generic, TypeVar

import numpy as np

from jethro_engine.backend import Spans
from jethro_engine.network import Network, Step
from jethro_engine.search import Beam, Hypothesis, Prediction, SearchSettings, Tokens

Key = TypeVar("Key", bound=Hashable)


@dataclass
class _Sentence:
    beam: Beam
    source_nodes: list[int]
    target_nodes: list[int]
    paths: dict[Tokens, list[int]]  # the nodes of each hypothesis of the last step


class Batch(Generic[Key]):
    def __init__(self, network: Network) -> None:
        self._network = network
        self._memory = network.new_memory()
        self._sentences: dict[Key, _Sentence] = {}

    def add(self, key: Key, source: Sequence[int], settings: SearchSettings) -> None:
        nodes = self._memory.take(len(source))
        self._network.encode(np.array(source, np.int32), self._memory, np.array(nodes, np.int32))
        # A translation that outgrows this limit is a loop.
        beam = Beam(settings, self._network.end_token, length_limit=2 * len(source) + 10)
        self._sentences[key] = _Sentence(beam, nodes, [], {(): []})

    def remove(self, key: Key) -> list[Hypothesis]:
        sentence = self._sentences.pop(key)
        self._memory.give_back(sentence.source_nodes + sentence.target_nodes)
        return sentence.beam.finished

    def step(self) -> dict[Key, list[Hypothesis]]:
        """Extend every sentence by one token. Remove those whose search has ended, and return what each found."""
        count = max(sentence.beam.settings.beam_size for sentence in self._sentences.values())
        scores, tokens = self._network.decode(self._next_step(), self._memory, count)
        predictions = map(Prediction, scores.tolist(), tokens.tolist())
        for sentence in self._sentences.values():
            sentence.beam.advance(islice(predictions, len(sentence.beam.live)))
        ended = [key for key, sentence in self._sentences.items() if not sentence.beam.live]
        return {key: self.remove(key) for key in ended}

    def _next_step(self) -> Step:
        tokens: list[int] = []
        paths: list[list[int]] = []
        for sentence in self._sentences.values():
            live = [hypothesis.tokens for hypothesis in sentence.beam.live]
            nodes = self._memory.take(len(live))
            sentence.target_nodes += nodes
            sentence.paths = {own: [*sentence.paths[own[:-1]], node] for own, node in zip(live, nodes, strict=True)}
            tokens += (own[-1] if own else self._network.start_token for own in live)
            paths += sentence.paths.values()
        sentences = self._sentences.values()
        return Step(
            tokens=np.array(tokens, np.int32),
            nodes=np.array([path[-1] for path in paths], np.int32),
            target=_spans(paths, rows_each=1),
            source=_spans([s.source_nodes for s in sentences], rows_each=[len(s.paths) for s in sentences]),
        )


def _spans(paths: list[list[int]], rows_each: int | list[int]) -> Spans:
    """Each row stands at the end of its path."""
    lengths = np.array([len(path) for path in paths], np.int32)
    starts = np.cumsum(lengths, dtype=np.int32) - lengths
    starts, lengths = starts.repeat(rows_each), lengths.repeat(rows_each)
    return Spans(np.fromiter(chain.from_iterable(paths), np.int32), starts, lengths, positions=lengths - 1)
