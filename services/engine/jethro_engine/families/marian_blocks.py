"""The blocks of a Transformer that Marian trained, packed for `Network`. OPUS-MT and Mozilla only name them apart."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jethro_engine.families.base import Named
from jethro_engine.network.backend import Backend
from jethro_engine.network.operations import Floats
from jethro_engine.network.shape import Shape

POSITIONS = 256  # room for the longest translation of the longest part that the engine sends
FORBIDDEN = -1e4  # an output bias that no logit makes up for


class Affine(NamedTuple):
    """A linear layer, `[outputs, inputs]`, and its bias; or a layer norm's gain and shift."""

    weights: Floats
    bias: Floats


class MarianBlocks:
    def __init__(self, shape: Shape, backend: Backend) -> None:
        self._shape = shape
        self._backend = backend

    def projection(self, name: str, layers: Mapping[str, Affine]) -> Named:
        """Stack the layers into one. That of the queries, `q`, is scaled here, since `Attend` does not scale."""
        factors = [np.float32(self._shape.head_size**-0.5 if part == "q" else 1) for part in layers]
        scaled = [(w * factor, bias * factor) for (w, bias), factor in zip(layers.values(), factors, strict=True)]
        matrices, biases = zip(*scaled, strict=True)
        yield f"{name}.in", self._backend.pack_dense(np.vstack(matrices), np.hstack(biases))

    def attention(self, name: str, layers: Mapping[str, Affine], out: Affine, norm: Affine) -> Named:
        yield from self.projection(name, layers)
        yield f"{name}.out", self._backend.pack_dense(*out)
        yield from self.norm(name, norm)

    def feed_forward(self, name: str, first: Affine, second: Affine, norm: Affine) -> Named:
        yield f"{name}.in", self._backend.pack_dense(*first)
        if self._shape.skips_zeros(name.partition(".")[0]):
            yield f"{name}.out", self._backend.pack_sparse(second.weights)
            yield f"{name}.bias", second.bias
        else:
            yield f"{name}.out", self._backend.pack_dense(*second)
        yield from self.norm(name, norm)

    def norm(self, name: str, norm: Affine) -> Named:
        yield f"{name}.gain", norm.weights
        yield f"{name}.shift", norm.bias


def sinusoids(exponents: NDArray[np.float64]) -> Floats:
    """Position embeddings, all the sines and then all the cosines, of `position / 10000 ** exponent`."""
    angles = np.arange(POSITIONS)[:, None] / 10_000**exponents
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
