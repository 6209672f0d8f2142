"""The operations on the compiled kernels, and the layouts of their weights (see kernels/kernels.h)."""

import numpy as np

from jethro_engine import _kernels
from jethro_engine.backend import Floats, Ints, Norm, Packed, Spans

KERNELS_VERSION = 2
PANEL = 16  # outputs that are packed together

# The kernels sum four products of a weight and a byte in 16 bits, and 255 * 128 is the most that fits.
# Rounding four weights can add 2.
_GROUP_LIMIT = np.float32(128 - 2)


class Int8Backend:
    layout = "int8"
    alignment = 16

    def __init__(self, instruction_set: str | None = None) -> None:
        self.name = instruction_set or _kernels.instruction_sets()[0]

    def pack_dense(self, weights: Floats) -> Packed:
        weights = np.pad(weights, ((0, -len(weights) % PANEL), (0, 0)))
        levels, scales = _quantise(weights, _worst_group_sums(weights) / _GROUP_LIMIT)
        sums = levels.sum(axis=1, dtype=np.float32) * scales
        interleaved = levels.reshape(len(levels) // PANEL, PANEL, -1, 4).swapaxes(1, 2)
        return _join_as_bytes(len(interleaved), scales, sums, interleaved)

    def pack_sparse(self, weights: Floats) -> Packed:
        levels, scales = _quantise(weights.T, np.abs(weights).max(axis=0) / 127)
        return _join_as_bytes(len(levels), scales, levels)

    def new_memory(self, nodes: int, width: int) -> Packed:
        return np.empty((nodes, width), np.uint32)

    def linear(self, x: Floats, norm: Norm, dense: Packed) -> Floats:
        out = np.empty((len(x), len(dense) * PANEL), np.float32)
        _kernels.linear(self.name, x, dense, *norm, out, False)
        return out

    def add_linear(self, x: Floats, dense: Packed, out: Floats) -> None:
        _kernels.linear(self.name, x, dense, None, 0, out, True)

    def add_rectified(self, x: Floats, sparse: Packed, out: Floats) -> None:
        _kernels.add_rectified(self.name, x, sparse, out)

    def remember(self, x: Floats, memory: Packed, nodes: Ints) -> None:
        _kernels.remember(self.name, x, memory, nodes)

    def attend(self, queries: Floats, memory: Packed, spans: Spans, heads: int, bias: Floats | None) -> Floats:
        out = np.empty(queries.shape, np.float32)
        _kernels.attend(self.name, queries, memory, *spans, heads, bias, out, None)
        return out

    def weigh(self, queries: Floats, memory: Packed, spans: Spans, heads: int) -> Floats:
        weights = np.zeros((len(queries), heads * spans.lengths.max()), np.float32)
        _kernels.attend(self.name, queries, memory, *spans, heads, None, np.empty(queries.shape, np.float32), weights)
        return weights.reshape(len(queries), heads, -1)

    def predict(self, x: Floats, norm: Norm, dense: Packed, vocabulary_size: int, count: int) -> tuple[Floats, Ints]:
        scores, tokens = np.empty((len(x), count), np.float32), np.empty((len(x), count), np.int32)
        _kernels.predict(self.name, x, dense, *norm, vocabulary_size, scores, tokens)
        return scores, tokens


def _worst_group_sums(weights: Floats) -> Floats:
    """For each output, the largest sum of like-signed weights that share a 16-bit lane.

    Of every eight inputs, 0, 1, 4 and 5 share one lane, and 2, 3, 6 and 7 the next.
    """
    worst = np.zeros(len(weights), np.float32)
    for lane in ((0, 1, 4, 5), (2, 3, 6, 7)):
        groups = np.stack([weights[:, first::8] for first in lane])
        for signed in (groups, -groups):
            np.maximum(worst, np.maximum(signed, 0).sum(axis=0).max(axis=1), out=worst)
    return worst


def _quantise(rows: Floats, scales: Floats) -> tuple[Packed, Floats]:
    scales = np.maximum(scales, np.float32(1e-30))
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def _join_as_bytes(rows: int, *parts: Packed) -> Packed:
    return np.hstack([np.ascontiguousarray(part).reshape(rows, -1).view(np.uint8) for part in parts])
