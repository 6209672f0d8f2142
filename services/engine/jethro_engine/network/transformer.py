"""The forward pass of an encoder-decoder Transformer, for every family of models.

Weights are named by block, such as `decoder.0.cross`. A block has `in` and `out` weights, and its norm's `gain`, with
a `shift` if that is a layer norm. Where norms come before blocks, the encoder's last norm belongs to each decoder
layer's `source`, and the decoder's to `output`.
"""

import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from jethro_engine.network.backend import Backend
from jethro_engine.network.kv_cache import KvCache
from jethro_engine.network.operations import (
    Activate,
    AddRectified,
    Attend,
    Floats,
    Ints,
    Linear,
    Norm,
    Normalise,
    Operation,
    Packed,
    Predict,
    Recur,
    Scored,
    Screen,
    Spans,
    StoreKeysValues,
)
from jethro_engine.network.shape import Shape

_GELU = 2 * math.sqrt(2 / math.pi)


class Step(NamedTuple):
    """One row for each live hypothesis."""

    tokens: Ints  # its last token
    nodes: Ints  # where that token's keys and values go
    target: Spans  # the nodes of its own tokens, the last included
    source: Spans  # the nodes of its sentence's tokens
    wanted: Ints | None = None  # tokens to score, however unlikely


class Output(NamedTuple):
    best: Scored
    wanted: Scored | None
    states: Floats  # what the last layer gave


class Network:
    """A model's forward passes. It holds no sentence's state, so threads share one."""

    def __init__(self, shape: Shape, weights: Mapping[str, Packed], backend: Backend, screens: bool = True) -> None:
        self.shape = shape
        self.backend = backend
        self.screens = screens and "screen.sketch" in weights
        self._weights = weights

    @property
    def weight_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in self._weights.values())

    def new_memory(self) -> KvCache:
        return KvCache(self.backend, self.shape.decoder_layers, self.shape.attention_width)

    def encode(self, sources: Sequence[Sequence[int]], memory: KvCache, nodes: Ints) -> None:
        """Read some sentences, and leave in `nodes`, one for each token, what the decoder will attend to."""
        tokens = np.fromiter(chain.from_iterable(sources), np.int32)
        lengths = np.array([len(source) for source in sources], np.int32)
        rows, starts = (
            np.arange(len(tokens), dtype=np.int32),
            (lengths.cumsum(dtype=np.int32) - lengths).repeat(lengths),
        )
        spans = Spans(rows, starts, lengths.repeat(lengths), rows - starts)
        memory.tokens[nodes] = self._copies(tokens)
        blocks = _Blocks(self.shape, self._weights, "encoder", tokens, spans.positions)
        scratch = self.backend.new_memory(len(tokens), self.shape.attention_width)
        operations: list[Operation] = []
        for layer in range(self.shape.encoder_layers):
            operations += *blocks.attend_to_self(layer, scratch, rows, spans), *blocks.feed_forward(layer)
        for layer, layer_memory in enumerate(memory.layers):
            operations += blocks.offer_to_decoder(layer, layer_memory, nodes)
        self.backend.run(operations)

    def decode(self, step: Step, memory: KvCache, count: int) -> Output:
        """Find each row's `count` likeliest next tokens."""
        blocks = _Blocks(self.shape, self._weights, "decoder", step.tokens, step.target.positions)
        operations: list[Operation] = []
        for layer, layer_memory in enumerate(memory.layers):
            operations += blocks.read_history(layer, layer_memory, step)
            operations += *blocks.attend_to_source(layer, layer_memory, step.source), *blocks.feed_forward(layer)
        size = len(step.tokens), min(count, self.shape.vocabulary_size)
        best = Scored(np.empty(size, np.float32), np.empty(size, np.int32))
        wanted = None if step.wanted is None else Scored(np.empty(step.wanted.shape, np.float32), step.wanted)
        # Names and numbers are copied, and are too rare for the screen to know.
        hints = step.source._replace(items=memory.tokens[step.source.items]) if self.screens else None
        self.backend.run([*operations, *blocks.predict(best, wanted, hints)])
        return Output(best, wanted, blocks.x)

    def force(self, target: Sequence[int], nodes: Ints, source_nodes: Ints) -> Step:
        """The step whose rows read the start token and then `target`, all at once. Each needs one of `nodes`."""
        positions = np.arange(len(target) + 1, dtype=np.int32)
        zeros = np.zeros_like(positions)
        own = Spans(nodes, zeros, positions + 1, positions)
        source = Spans(source_nodes, zeros, np.full_like(zeros, len(source_nodes)), zeros)
        return Step(np.array([self.shape.start_token, *target], np.int32), nodes, own, source)

    def align(self, target: Sequence[int], memory: KvCache, source_nodes: Ints, layer: int = 0) -> Floats:
        """Return a layer's attention, `[1 + target, heads, source]`, as it reads the start token and then `target`."""
        step = self.force(target, np.arange(len(target) + 1, dtype=np.int32), source_nodes)
        blocks = _Blocks(self.shape, self._weights, "decoder", step.tokens, step.target.positions)
        scratch = self.backend.new_memory(len(step.nodes), self.shape.attention_width)
        weights = np.empty((len(step.nodes), self.shape.heads * len(source_nodes)), np.float32)
        operations: list[Operation] = []
        for index in range(layer + 1):
            operations += blocks.feed_forward(index - 1) if index else ()
            operations += blocks.read_history(index, scratch, step)
            operations += blocks.attend_to_source(index, memory.layers[index], step.source, weights)
        self.backend.run(operations)
        return weights.reshape(len(weights), self.shape.heads, -1)

    def soft_alignment(self, target: Sequence[int], memory: KvCache, source_nodes: Ints) -> Floats:
        """Return how much each target token owes to each source token, as `[target, source]`."""
        if self.shape.has_guided_alignment:
            return self.align(target, memory, source_nodes, self.shape.decoder_layers - 1)[:-1, 0]
        # Untrained, a token's source is clearest in the first layer, and as it is read back, not as it is predicted.
        attention: Floats = self.align(target, memory, source_nodes)[1:].mean(axis=1)
        return attention

    def _copies(self, tokens: Ints) -> Packed | int:
        """The target tokens that would copy these source tokens, or the end token where none is known."""
        if "copies" in self._weights:
            copies: Packed = self._weights["copies"][tokens]
            return copies
        return self.shape.end_token if "encoder.embeddings" in self._weights else tokens


class _Blocks:
    """The operations of each kind of block, on the activations of one pass through one side."""

    def __init__(self, shape: Shape, weights: Mapping[str, Packed], side: str, tokens: Ints, positions: Ints) -> None:
        self._shape = shape
        self._weights = weights
        self._side = side
        self.x: Floats = weights.get(f"{side}.embeddings", weights["embeddings"])[tokens].astype(np.float32)
        if "positions" in weights:
            self.x += weights["positions"][positions]
        hidden_width = shape.encoder_hidden_width if side == "encoder" else shape.decoder_hidden_width
        self._hidden = self._new_rows(hidden_width * (2 if shape.activation == "gated-gelu" else 1))
        projected, width = self._new_rows(3 * shape.attention_width), shape.attention_width
        self._projected, self._queries, self._keys_and_values = projected, projected[:, :width], projected[:, width:]
        self._mixed = self._new_rows(width)

    def read_history(self, layer: int, memory: Packed, step: Step) -> Iterator[Operation]:
        if self._shape.decoder_history == "attention":
            yield from self.attend_to_self(layer, memory, step.nodes, step.target)
            return
        name, inputs_and_gates = f"decoder.{layer}.self", self._keys_and_values
        yield from self._enter(name, inputs_and_gates)
        yield Recur(inputs_and_gates, memory, step.target, self.x)
        yield from self._norm_after(name)

    def attend_to_self(self, layer: int, memory: Packed, nodes: Ints, spans: Spans) -> Iterator[Operation]:
        name, bias = f"{self._side}.{layer}.self", self._weights.get(f"{self._side}.bias")
        yield from self._enter(name, self._projected)
        yield StoreKeysValues(self._keys_and_values, memory, nodes)
        yield Attend(self._queries, memory, spans, self._shape.heads, bias, self._mixed)
        yield from self._leave(name, self._mixed)

    def offer_to_decoder(self, layer: int, memory: Packed, nodes: Ints) -> Iterator[Operation]:
        yield from self._enter(f"decoder.{layer}.source", self._keys_and_values)
        yield StoreKeysValues(self._keys_and_values, memory, nodes)

    def attend_to_source(
        self, layer: int, memory: Packed, spans: Spans, weights: Floats | None = None
    ) -> Iterator[Operation]:
        name = f"decoder.{layer}.cross"
        yield from self._enter(name, self._queries)
        yield Attend(self._queries, memory, spans, self._shape.heads, None, self._mixed, weights)
        yield from self._leave(name, self._mixed)

    def feed_forward(self, layer: int) -> Iterator[Operation]:
        name, hidden = f"{self._side}.{layer}.feed", self._hidden
        yield from self._enter(name, hidden)
        match self._shape.activation:
            case "relu":
                yield AddRectified(hidden, self._weights[f"{name}.out"], self._weights.get(f"{name}.bias"), self.x)
                yield from self._norm_after(name)
            case "swish":
                yield Activate(hidden, 1, 0, None)
                yield from self._leave(name, hidden)
            case "gated-gelu":
                gates, values = np.hsplit(hidden, 2)
                yield Activate(gates, _GELU, 0.044715 * _GELU, values)
                yield from self._leave(name, gates)

    def predict(self, best: Scored, wanted: Scored | None, hints: Spans | None) -> Iterator[Operation]:
        weights, screen = self._weights, None
        x, norm = yield from self._norm_before("output")
        if hints:
            sketch = self._new_rows(self._shape.sketch_width)
            screen = Screen(sketch, weights["screen.coarse"], weights["screen.outputs"], hints)
            yield Linear(x, norm, weights["screen.sketch"], sketch)
        yield Predict(x, norm, weights["output.in"], self._shape.vocabulary_size, best, wanted, screen)

    def _enter(self, name: str, out: Floats) -> Iterator[Operation]:
        x, norm = yield from self._norm_before(name)
        yield Linear(x, norm, self._weights[f"{name}.in"], out)

    def _leave(self, name: str, result: Floats) -> Iterator[Operation]:
        yield Linear(result, None, self._weights[f"{name}.out"], self.x, adds=True)
        yield from self._norm_after(name)

    def _norm_before(self, name: str) -> Generator[Operation, None, tuple[Floats, Norm | None]]:
        """Return a block's input and the norm that it still needs. A product applies an RMS norm as it reads."""
        if self._shape.norm_place == "after":
            return self.x, None
        if self._shape.norm == "rms":
            return self.x, self._norm(name)
        normalised = np.empty_like(self.x)
        yield Normalise(self.x, self._norm(name), self._weights[f"{name}.shift"], normalised)
        return normalised, None

    def _norm_after(self, name: str) -> Iterator[Operation]:
        if self._shape.norm_place == "after":
            shift = self._weights[f"{name}.shift"] if self._shape.norm == "layer" else None
            yield Normalise(self.x, self._norm(name), shift, self.x)

    def _norm(self, name: str) -> Norm:
        return Norm(self._weights[f"{name}.gain"], self._shape.epsilon)

    def _new_rows(self, width: int) -> Floats:
        return np.empty((len(self.x), width), np.float32)
