"""Where attention's keys and values live between steps."""

from collections.abc import Iterable

import numpy as np

from jethro_engine.network.backend import Backend


class KvCache:
    """A node holds one token's keys and values in every layer, or its cells if the decoder is recurrent.

    Hypotheses that share a prefix share its nodes, so nothing is copied when a beam is reordered.
    """

    def __init__(self, backend: Backend, layers: int, width: int) -> None:
        self._backend = backend
        self._width = width
        self._free: list[int] = []
        self.layers = [backend.new_memory(0, width) for _ in range(layers)]
        self.tokens = np.zeros(0, np.int32)  # for a source's node, the target token that would copy it

    def take(self, count: int) -> list[int]:
        if count > len(self._free):
            self._grow(count)
        return [self._free.pop() for _ in range(count)]

    def give_back(self, nodes: Iterable[int]) -> None:
        self._free += nodes

    def _grow(self, count: int) -> None:
        old_size = len(self.layers[0])
        size = 2 * old_size + count
        for index, old in enumerate(self.layers):
            self.layers[index] = self._backend.new_memory(size, self._width)
            self.layers[index][:old_size] = old
        self.tokens = np.pad(self.tokens, (0, size - old_size))
        # Used nodes are taken first, so pages that are never needed are never touched.
        self._free[:0] = reversed(range(old_size, size))
