"""The search in Python, a step at a time: the reference for the compiled one, and the only one with constraints."""

from dataclasses import dataclass, field
from itertools import islice, repeat

import numpy as np

from jethro_engine.network.operations import Ints, Spans
from jethro_engine.network.transformer import Step
from jethro_engine.search.batch import Batch, Key, Sentence
from jethro_engine.search.beam import Beam, Prediction, Tokens
from jethro_engine.search.constraints import ConstrainedBeam
from jethro_engine.search.lattice import Lattice, Path


@dataclass
class Decoding:
    beam: Beam
    target_nodes: list[int] = field(default_factory=list)
    paths: dict[Tokens, list[int]] = field(default_factory=lambda: {(): []})  # each hypothesis's nodes at the last step


class PythonBatch(Batch[Key, Decoding]):
    def _start(self, sentence: Sentence) -> Decoding:
        query, limits = sentence.query, (self._network.shape.end_token, sentence.length_limit)
        if query.constraint:
            return Decoding(ConstrainedBeam(query.settings, *limits, query.constraint))
        return Decoding(Beam(query.settings, *limits))

    def _extend(self) -> list[Key]:
        beams = [state.beam for state in self._states.values()]
        count = max(beam.settings.places for beam in beams)
        best, wanted, _ = self._network.decode(self._next_step(), self._memory, count)
        wanted_scores = wanted.scores.tolist() if wanted else repeat(())
        predictions = map(Prediction, best.scores.tolist(), best.tokens.tolist(), wanted_scores)
        for beam in beams:
            beam.advance(islice(predictions, len(beam.live)))
        return [key for key, state in self._states.items() if not state.beam.live]

    def _target_nodes(self, state: Decoding) -> list[int]:
        return state.target_nodes

    def _finished(self, state: Decoding) -> list[Path]:
        return [Path(hypothesis.tokens, hypothesis.score) for hypothesis in state.beam.finished]

    def _lattice(self, state: Decoding) -> Lattice:
        return Lattice(state.beam.finished, state.beam.merges)

    def _next_step(self) -> Step:
        tokens: list[int] = []
        paths: list[list[int]] = []
        for state in self._states.values():
            live = [hypothesis.tokens for hypothesis in state.beam.live]
            nodes = self._memory.take(len(live)).tolist()
            state.target_nodes += nodes
            state.paths = {own: [*state.paths[own[:-1]], node] for own, node in zip(live, nodes, strict=True)}
            tokens += (own[-1] if own else self._network.shape.start_token for own in live)
            paths += state.paths.values()
        sentences, rows_each = self._sentences.values(), [len(state.paths) for state in self._states.values()]
        return Step(
            tokens=np.array(tokens, np.int32),
            nodes=np.array([path[-1] for path in paths], np.int32),
            target=Spans.over(paths),
            source=Spans.over([sentence.source_nodes for sentence in sentences], rows_each),
            hints=Spans.over([sentence.hints for sentence in sentences], rows_each),
            wanted=self._wanted() if any(sentence.query.constraint for sentence in sentences) else None,
        )

    def _wanted(self) -> Ints:
        rows = [tokens for state in self._states.values() for tokens in state.beam.wanted()]
        width = max(map(len, rows))
        return np.array([[*tokens, *[0] * (width - len(tokens))] for tokens in rows], np.int32)
