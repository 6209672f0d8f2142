"""Where attention's keys and values live between steps."""

from collections.abc import Sequence

import numpy as np

from jethro_engine.network.backend import Backend
from jethro_engine.network.operations import Ints


class KvCache:
    """A node holds one token's keys and values in every layer, or its cells if the decoder is recurrent.

    Hypotheses that share a prefix share its nodes, so nothing is copied when a beam is reordered.
    """

    def __init__(self, backend: Backend, layers: int, width: int) -> None:
        self._backend = backend
        self._width = width
        self._stack = np.zeros(0, np.int32)  # starts with the free nodes
        self._free_count = 0
        self.layers = [backend.new_memory(0, width) for _ in range(layers)]

    @property
    def size(self) -> int:
        """How many nodes there are. When that grows, `layers` holds new arrays."""
        return len(self._stack)

    def take(self, count: int) -> Ints:
        """Return free nodes, the most recently used last."""
        if count > self._free_count:
            self._grow(count)
        self._free_count -= count
        return self._stack[self._free_count : self._free_count + count].copy()

    def give_back(self, nodes: Sequence[int] | Ints) -> None:
        self._stack[self._free_count : self._free_count + len(nodes)] = nodes
        self._free_count += len(nodes)

    def _grow(self, count: int) -> None:
        old_size, size = self.size, 2 * self.size + count
        for index, old in enumerate(self.layers):
            self.layers[index] = self._backend.new_memory(size, self._width)
            self.layers[index][:old_size] = old
        # Used nodes are taken first, so pages that are never needed are never touched.
        self._stack = np.concatenate([np.arange(size - 1, old_size - 1, -1, dtype=np.int32), self._stack])
        self._free_count += size - old_size
