"""The operations in float32 NumPy: the definition that the kernels are tested against, and their fallback."""

import numpy as np

from jethro_engine.backend import Floats, Ints, Norm, Packed, Spans


class ReferenceBackend:
    name = "reference"
    layout = "float32"
    alignment = 1

    def pack_dense(self, weights: Floats) -> Packed:
        return weights

    def pack_sparse(self, weights: Floats) -> Packed:
        return weights

    def new_memory(self, nodes: int, width: int) -> Packed:
        return np.empty((nodes, 2 * width), np.float32)

    def linear(self, x: Floats, norm: Norm, dense: Packed) -> Floats:
        root_mean_square = np.sqrt(np.mean(x * x, axis=1, keepdims=True) + norm.epsilon)
        out: Floats = (x / root_mean_square * norm.gain) @ dense.T
        return out

    def add_linear(self, x: Floats, dense: Packed, out: Floats) -> None:
        out += x @ dense.T

    def add_rectified(self, x: Floats, sparse: Packed, out: Floats) -> None:
        out += np.maximum(x, 0) @ sparse.T

    def remember(self, x: Floats, memory: Packed, nodes: Ints) -> None:
        memory[nodes] = x

    def attend(self, queries: Floats, memory: Packed, spans: Spans, heads: int, bias: Floats | None) -> Floats:
        out = np.empty_like(queries)
        for row, (start, length, position) in enumerate(zip(spans.starts, spans.lengths, spans.positions, strict=True)):
            nodes = memory[spans.nodes[start : start + length]]
            keys, values = nodes.reshape(length, 2, heads, -1).swapaxes(0, 1)
            scores = np.einsum("hd,nhd->hn", queries[row].reshape(heads, -1), keys)
            if bias is not None:
                reach = bias.shape[1] // 2
                scores += bias[:, reach + np.clip(np.arange(length) - position, -reach, reach)]
            out[row] = np.einsum("hn,nhd->hd", np.exp(_log_softmax(scores)), values).ravel()
        return out

    def weigh(self, queries: Floats, memory: Packed, spans: Spans, heads: int) -> Floats:
        keys = memory[spans.nodes].reshape(len(spans.nodes), 2, heads, -1)[:, 0]
        scores = np.einsum("rhd,nhd->rhn", queries.reshape(len(queries), heads, -1), keys)
        return np.exp(_log_softmax(scores.reshape(-1, len(keys)))).reshape(scores.shape)

    def predict(self, x: Floats, norm: Norm, dense: Packed, vocabulary_size: int, count: int) -> tuple[Floats, Ints]:
        scores = _log_softmax(self.linear(x, norm, dense[:vocabulary_size]))
        best = np.argpartition(-scores, count - 1, axis=1)[:, :count]
        tokens = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, axis=1)), axis=1)
        return np.take_along_axis(scores, tokens, axis=1), tokens.astype(np.int32)


def _log_softmax(x: Floats) -> Floats:
    shifted: Floats = x - x.max(axis=1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shifted
