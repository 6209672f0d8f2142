"""Remembers translations in memory, and forgets the least recently used."""

import sys
from collections import OrderedDict
from typing import NamedTuple

from jethro.pair import Pair
from jethro_balancer.scheduling.job import Extras, Outcome

_ENTRY_BYTES = 320  # what Python spends on an entry besides its contents


class ModelId(NamedTuple):
    name: str  # as the engine gives it; Moses gives none
    generation: str  # changes with its pod's template


class Key(NamedTuple):
    """All that a translation depends on, and who may see it."""

    pair: Pair
    models: frozenset[ModelId]  # of the pair's engines that are ready
    options: bytes  # an `EngineOptions`, serialised
    text: str
    extras: Extras
    owner: str  # a verified caller's name; a shared entry's speed would reveal what another caller has sent


class Cache:
    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.bytes = 0
        self._entries: OrderedDict[Key, tuple[Outcome, int]] = OrderedDict()

    def get(self, key: Key) -> Outcome | None:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: Key, outcome: Outcome) -> None:
        contents = key.text, outcome.text, outcome.alignment, outcome.phrases
        parts = (part for each in (*key.extras.forced, *outcome.candidates) for part in each)
        size = _ENTRY_BYTES + sum(map(sys.getsizeof, (*contents, *parts)))
        if size > self.max_bytes or key in self._entries:
            return
        self._entries[key] = outcome, size
        self.bytes += size
        while self.bytes > self.max_bytes:
            _, (_, freed) = self._entries.popitem(last=False)
            self.bytes -= freed
