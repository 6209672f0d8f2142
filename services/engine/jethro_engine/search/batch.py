"""The sentences that one thread is decoding. They join and leave between steps, and nothing is padded."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Generic, TypeVar

import numpy as np

from jethro_engine.network.operations import Floats, Ints, Spans
from jethro_engine.network.transformer import Network, Step
from jethro_engine.search.beam import Beam, Prediction, Tokens
from jethro_engine.search.constraints import ConstrainedBeam
from jethro_engine.search.lattice import Lattice, Path
from jethro_engine.search.query import Found, Query

Key = TypeVar("Key", bound=Hashable)

_ENCODED_AT_ONCE = 150  # tokens, about: enough to pay for reading the weights, few enough to stay in the cache
_LONGEST_TRANSLATION = 255  # tokens; every family has positions for this many


@dataclass
class _Decoding:
    query: Query
    beam: Beam
    source_nodes: list[int]
    target_nodes: list[int]
    paths: dict[Tokens, list[int]]  # the nodes of each hypothesis of the last step


class Batch(Generic[Key]):
    def __init__(self, network: Network) -> None:
        self._network = network
        self._memory = network.new_memory()
        self._sentences: dict[Key, _Decoding] = {}

    def add(self, key: Key, query: Query) -> Beam:
        """Add a sentence to the next step. Return its beam, for a caller that wants to watch the search."""
        # A translation that outgrows this limit is a loop.
        limits = self._network.shape.end_token, min(2 * len(query.source) + 10, _LONGEST_TRANSLATION)
        settings, constraint = query.settings, query.constraint
        beam = ConstrainedBeam(settings, *limits, constraint) if constraint else Beam(settings, *limits)
        self._sentences[key] = _Decoding(query, beam, self._memory.take(len(query.source)), [], {(): []})
        return beam

    def remove(self, key: Key) -> None:
        sentence = self._sentences.pop(key)
        self._memory.give_back(sentence.source_nodes + sentence.target_nodes)

    def step(self) -> dict[Key, list[Found]]:
        """Extend every sentence by one token. Remove those whose search has ended, and return what each found."""
        for group in self._new_groups():
            nodes = np.fromiter(chain.from_iterable(sentence.source_nodes for sentence in group), np.int32)
            self._network.encode([sentence.query.source for sentence in group], self._memory, nodes)
        count = max(sentence.beam.settings.beam_size for sentence in self._sentences.values())
        best, wanted, _ = self._network.decode(self._next_step(), self._memory, count)
        wanted_scores = wanted.scores.tolist() if wanted else repeat(())
        predictions = map(Prediction, best.scores.tolist(), best.tokens.tolist(), wanted_scores)
        for sentence in self._sentences.values():
            sentence.beam.advance(islice(predictions, len(sentence.beam.live)))
        ended = {key: self._found(sentence) for key, sentence in self._sentences.items() if not sentence.beam.live}
        for key in ended:
            self.remove(key)
        return ended

    def _new_groups(self) -> Iterator[list[_Decoding]]:
        group: list[_Decoding] = []
        for sentence in self._sentences.values():
            if not sentence.target_nodes:
                group.append(sentence)
                if sum(len(each.source_nodes) for each in group) >= _ENCODED_AT_ONCE:
                    yield group
                    group = []
        if group:
            yield group

    def _next_step(self) -> Step:
        tokens: list[int] = []
        paths: list[list[int]] = []
        sentences = self._sentences.values()
        for sentence in sentences:
            live = [hypothesis.tokens for hypothesis in sentence.beam.live]
            nodes = self._memory.take(len(live))
            sentence.target_nodes += nodes
            sentence.paths = {own: [*sentence.paths[own[:-1]], node] for own, node in zip(live, nodes, strict=True)}
            tokens += (own[-1] if own else self._network.shape.start_token for own in live)
            paths += sentence.paths.values()
        return Step(
            tokens=np.array(tokens, np.int32),
            nodes=np.array([path[-1] for path in paths], np.int32),
            target=_spans(paths, rows_each=1),
            source=_spans([s.source_nodes for s in sentences], rows_each=[len(s.paths) for s in sentences]),
            wanted=self._wanted() if any(sentence.query.constraint for sentence in sentences) else None,
        )

    def _wanted(self) -> Ints:
        rows = [tokens for sentence in self._sentences.values() for tokens in sentence.beam.wanted()]
        width = max(map(len, rows))
        return np.array([[*tokens, *[0] * (width - len(tokens))] for tokens in rows], np.int32)

    def _found(self, sentence: _Decoding) -> list[Found]:
        query, beam = sentence.query, sentence.beam
        paths = [Path(hypothesis.tokens, hypothesis.score) for hypothesis in beam.finished]
        if query.lattice_paths:
            paths = Lattice(beam.finished, beam.merges).best_paths(query.lattice_paths, query.settings.rank)
            paths = [path for path in paths if len(path.tokens) <= _LONGEST_TRANSLATION]
        return [Found(*path, self._attention(path.tokens, sentence) if query.aligned else None) for path in paths]

    def _attention(self, tokens: Tokens, sentence: _Decoding) -> Floats:
        return self._network.soft_alignment(tokens, self._memory, np.array(sentence.source_nodes, np.int32))


def _spans(paths: list[list[int]], rows_each: int | list[int]) -> Spans:
    """Spans over the paths, each repeated for `rows_each` rows, whose position is the path's last node."""
    lengths = np.array([len(path) for path in paths], np.int32)
    starts = np.cumsum(lengths, dtype=np.int32) - lengths
    starts, lengths = starts.repeat(rows_each), lengths.repeat(rows_each)
    return Spans(np.fromiter(chain.from_iterable(paths), np.int32), starts, lengths, positions=lengths - 1)
