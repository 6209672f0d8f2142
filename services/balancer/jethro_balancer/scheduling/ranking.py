"""A priority queue whose items can be ranked again or removed, in logarithmic time."""

import heapq
from collections.abc import Collection, Hashable
from itertools import count
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)


class Ranking(Generic[Item]):
    """The lowest rank comes first; among equals, the one ranked earliest."""

    def __init__(self) -> None:
        self._current: dict[Item, tuple[float, int, Item]] = {}
        self._heap: list[tuple[float, int, Item]] = []  # also holds outdated entries
        self._order = count()

    def __contains__(self, item: Item) -> bool:
        return item in self._current

    def __len__(self) -> int:
        return len(self._current)

    def set(self, item: Item, rank: float) -> None:
        before = self._current.get(item)
        if before and before[0] == rank:
            return
        self._current[item] = entry = (rank, next(self._order), item)
        if before and self._heap[0] is before:
            heapq.heapreplace(self._heap, entry)
        else:
            heapq.heappush(self._heap, entry)
        if len(self._heap) > 2 * len(self._current) + 16:
            self._heap = sorted(self._current.values())

    def discard(self, item: Item) -> None:
        if (entry := self._current.pop(item, None)) and self._heap[0] is entry:
            heapq.heappop(self._heap)

    def first(self, avoid: Collection[Item] = ()) -> Item | None:
        if not self._current:
            return None
        if not avoid and self._current.get((top := self._heap[0])[2]) is top:
            return top[2]
        found, avoided = None, []
        while self._heap and found is None:
            item = self._heap[0][2]
            if self._current.get(item) is not self._heap[0]:
                heapq.heappop(self._heap)
            elif item in avoid:
                avoided.append(heapq.heappop(self._heap))
            else:
                found = item
        for entry in avoided:
            heapq.heappush(self._heap, entry)
        return found
