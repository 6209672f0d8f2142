"""How busy a balancer keeps its engines. Replicas divide the slots by it."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol


class Usage(NamedTuple):
    """One engine, as this balancer sees it."""

    slots: int
    busy: int


class Load(NamedTuple):
    """One pair, as this balancer sees it."""

    unanswered: int  # sentences
    engines: Mapping[str, Usage]  # by URL


class SlotUser(Protocol):
    """A pair's fleet, or the engines of many pairs: what replicas divide slots for."""

    def load(self) -> Load: ...

    def set_shares(self, shares: Mapping[str, int] | None) -> None: ...
