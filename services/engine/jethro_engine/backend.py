"""The few operations that a model is written over.

Activations are float32 matrices with a row for each token. A row's result never depends on the other rows.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Packed = NDArray[Any]  # in a layout that only the backend that made it knows


class Norm(NamedTuple):
    """Divides each row by its root mean square, then multiplies it by `gain`."""

    gain: Floats
    epsilon: float


class Spans(NamedTuple):
    """Row r attends to `nodes[starts[r] : starts[r] + lengths[r]]`, among which it stands at `positions[r]`."""

    nodes: Ints
    starts: Ints
    lengths: Ints
    positions: Ints


class Backend(Protocol):
    name: str
    layout: str  # backends with the same layout can share packed weights
    alignment: int  # a model's widths must be multiples of this

    def pack_dense(self, weights: Floats) -> Packed:
        """Prepare `[outputs, inputs]` weights for `linear`, `add_linear` and `predict`."""

    def pack_sparse(self, weights: Floats) -> Packed:
        """Prepare `[outputs, inputs]` weights for `add_rectified`."""

    def new_memory(self, nodes: int, width: int) -> Packed:
        """Make room for `width` keys and `width` values in each node. The first axis is the node."""

    def linear(self, x: Floats, norm: Norm, dense: Packed) -> Floats:
        """Return `norm(x) @ weights.T`."""

    def add_linear(self, x: Floats, dense: Packed, out: Floats) -> None:
        """Add `x @ weights.T` to `out`."""

    def add_rectified(self, x: Floats, sparse: Packed, out: Floats) -> None:
        """Add `relu(x) @ weights.T` to `out`."""

    def remember(self, x: Floats, memory: Packed, nodes: Ints) -> None:
        """Keep each row, which is keys and then values, in its node."""

    def attend(self, queries: Floats, memory: Packed, spans: Spans, heads: int, bias: Floats | None) -> Floats:
        """Unscaled dot-product attention.

        `bias` is `[heads, 2 * reach + 1]`, by a node's distance from the row; further nodes take its ends.
        """

    def weigh(self, queries: Floats, memory: Packed, spans: Spans, heads: int) -> Floats:
        """Return attention's weights, `[rows, heads, nodes]`, for rows that share one span."""

    def predict(self, x: Floats, norm: Norm, dense: Packed, vocabulary_size: int, count: int) -> tuple[Floats, Ints]:
        """Return the log-probabilities and ids of each row's `count` likeliest tokens, best first."""
