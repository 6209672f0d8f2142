"""What a family of models must provide: how to read its small files, and how to convert its weights."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from jethro_engine.errors import ModelError
from jethro_engine.families.vocabulary import Vocabulary
from jethro_engine.network.backend import Backend
from jethro_engine.network.operations import Floats, Packed
from jethro_engine.network.shape import Shape

Named = Iterator[tuple[str, Packed]]


class Files:
    """A model's small files. `read` holds those that were used, which is all that a later start needs."""

    def __init__(self, find: Callable[[str], bytes | None]) -> None:
        self._find = find
        self.read: dict[str, bytes] = {}

    def has(self, name: str) -> bool:
        return self._optional(name) is not None

    def bytes_of(self, name: str) -> bytes:
        if (content := self._optional(name)) is None:
            raise ModelError(f"it has no {name}; name a whole T5, Marian or Mozilla model")
        return content

    def json_of(self, name: str, is_optional: bool = False) -> dict[str, Any]:
        content = json.loads((self._optional(name) or b"{}") if is_optional else self.bytes_of(name))
        if not isinstance(content, dict):
            raise ValueError(f"{name} holds no JSON object")
        return content

    def _optional(self, name: str) -> bytes | None:
        if name not in self.read and (content := self._find(name)) is not None:
            self.read[name] = content
        return self.read.get(name)


class Weights:
    """A checkpoint's tensors, each checked as it is taken."""

    def __init__(self, tensors: Mapping[str, Packed]) -> None:
        self._tensors = tensors

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def take(self, name: str, *shape: int) -> Floats:
        if name not in self._tensors:
            raise ModelError(f"its weights lack {name}; name a whole encoder-decoder model")
        weights = np.asarray(self._tensors[name], np.float32)
        if weights.shape != shape:
            raise ModelError(f"{name} has shape {weights.shape}, not the configured {shape}; get its files again")
        if not np.isfinite(weights).all():
            raise ModelError(f"{name} holds numbers that are not finite; get its files again")
        return weights


class OutputLayer(NamedTuple):
    table: Floats
    bias: Floats
    gain: Floats | None  # of the RMS norm that comes first


class Thresholds(NamedTuple):
    """Where the guards stop trusting a model. Each family sets them from its own models' output."""

    least_mean_score: float  # under this, the model is inventing
    least_length: float  # of the source's; under this, it has left something out
    most_tokens: int = 100  # of a source; models read more, but leave more and more out
    # Under either of these a hypothesis is in doubt, and the guards read the model's attention.
    doubtful_mean_score: float = -math.inf
    doubtful_length: float = 0
    least_attention: float = 0  # the mean, over words, of each one's strongest link; 0 never reads attention
    ignored_attention: float = 0  # a source word whose strongest link is weaker was not translated

    @property
    def likely_mean_score(self) -> float:
        """Over this, the model is sure of its words."""
        return 0.75 * self.doubtful_mean_score


class Family(Protocol):
    """One model of a family, set up for one language pair."""

    shape: Shape
    vocabulary: Vocabulary
    thresholds: Thresholds
    is_greedy: bool  # whether a beam gains so little that the default is to keep one hypothesis

    def convert(self, weights: Weights, backend: Backend) -> Named:
        """Pack every tensor but the output layer, under the name that `Network` knows it by."""

    def output_layer(self, weights: Weights) -> OutputLayer: ...
