"""The blocks of a Transformer, as operations.

Weights are named by block, such as `decoder.0.cross`. A block has `in` and `out` weights, and its norm's `gain`, with
a `shift` if that is a layer norm. Where norms come before blocks, the encoder's last norm belongs to each decoder
layer's `source`, and the decoder's to `output`.
"""

import math
from collections.abc import Generator, Iterator, Mapping

import numpy as np

from jethro_engine.network.operations import (
    CACHE_LINE,
    Activate,
    AddRectified,
    Attend,
    Embed,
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
    aligned_rows,
)
from jethro_engine.network.shape import Shape

# These name tensors that mark a model whose products' inputs proved to need other than what its family's usually do.
NEEDS_EIGHT_BITS, TAKES_SEVEN_BITS = "needs eight bits", "takes seven bits"
_GELU = 2 * math.sqrt(2 / math.pi)
SHORTLIST_CERTAINTY = 0.7  # a shortlist's best token must be this likely, or the screen looks for others


class Blocks:
    """The operations of each kind of block, on the activations of one pass through one side."""

    def __init__(self, shape: Shape, weights: Mapping[str, Packed], side: str, rows: int) -> None:
        self._shape = shape
        self._weights = weights
        self._side = side
        self._is_coarse = NEEDS_EIGHT_BITS not in weights if shape.has_even_activations else TAKES_SEVEN_BITS in weights
        self.x: Floats = _spaced_rows(rows, shape.width)
        hidden_width = shape.encoder_hidden_width if side == "encoder" else shape.decoder_hidden_width
        self._hidden = self._new_rows(hidden_width * (2 if shape.activation == "gated-gelu" else 1))
        projected, width = self._new_rows(3 * shape.attention_width), shape.attention_width
        self._projected, self._queries, self._keys_and_values = projected, projected[:, :width], projected[:, width:]
        self._mixed = self._new_rows(width)

    def embed(self, tokens: Ints, positions: Ints) -> Embed:
        table = self._weights.get(f"{self._side}.embeddings", self._weights["embeddings"])
        scale = math.sqrt(self._shape.width) if self._shape.embeds_outputs else 1
        return Embed(tokens, table, scale, positions, self._weights.get("positions"), self.x)

    def read_history(self, layer: int, memory: Packed, nodes: Ints, spans: Spans) -> Iterator[Operation]:
        if self._shape.decoder_history == "attention":
            yield from self.attend_to_self(layer, memory, nodes, spans)
            return
        name, inputs_and_gates = f"decoder.{layer}.self", self._keys_and_values
        yield from self._enter(name, inputs_and_gates)
        yield Recur(inputs_and_gates, memory, spans, self.x)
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
            case "relu" if self._shape.skips_zeros(self._side):
                yield AddRectified(hidden, self._weights[f"{name}.out"], self._weights.get(f"{name}.bias"), self.x)
                yield from self._norm_after(name)
            case "relu":
                yield from self._leave(name, hidden, rectifies=True)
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
            outputs = weights["embeddings" if self._shape.embeds_outputs else "screen.outputs"]
            certainty = SHORTLIST_CERTAINTY if "screen.shortlist" in weights else 1
            coarse, coarse_outputs = weights["screen.coarse"], weights.get("screen.coarse_outputs")
            screen = Screen(sketch, coarse, outputs, hints, certainty, coarse_outputs)
            yield Linear(x, norm, weights["screen.sketch"], sketch)
        yield Predict(x, norm, weights["output.in"], self._shape.vocabulary_size, best, wanted, screen)

    def _enter(self, name: str, out: Floats) -> Iterator[Operation]:
        x, norm = yield from self._norm_before(name)
        yield Linear(x, norm, self._weights[f"{name}.in"], out, False, self._is_coarse)

    def _leave(self, name: str, result: Floats, rectifies: bool = False) -> Iterator[Operation]:
        yield Linear(result, None, self._weights[f"{name}.out"], self.x, True, self._is_coarse, rectifies)
        yield from self._norm_after(name)

    def _norm_before(self, name: str) -> Generator[Operation, None, tuple[Floats, Norm | None]]:
        """Return a block's input and the norm that it still needs. A product applies an RMS norm as it reads."""
        if self._shape.norm_place == "after":
            return self.x, None
        if self._shape.norm == "rms":
            return self.x, self._norm(name)
        normalised = self._new_rows(self._shape.width)
        yield Normalise(self.x, self._norm(name), self._weights[f"{name}.shift"], normalised)
        return normalised, None

    def _norm_after(self, name: str) -> Iterator[Operation]:
        if self._shape.norm_place == "after":
            shift = self._weights[f"{name}.shift"] if self._shape.norm == "layer" else None
            yield Normalise(self.x, self._norm(name), shift, self.x)

    def _norm(self, name: str) -> Norm:
        return Norm(self._weights[f"{name}.gain"], self._shape.epsilon)

    def _new_rows(self, width: int) -> Floats:
        return _spaced_rows(len(self.x), width)


def _spaced_rows(count: int, width: int) -> Floats:
    """A spare cache line after each row makes them fall in different cache sets."""
    return aligned_rows(count, width + CACHE_LINE)[:, :width]
