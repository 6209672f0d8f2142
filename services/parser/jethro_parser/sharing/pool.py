"""An amount that callers share, such as bytes or open calls."""


class Pool:
    """A caller may hold as much as it leaves free. So one gets half at most, and leaves room for a newcomer."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.total = 0
        self._held: dict[str, int] = {}

    def held_by(self, caller: str) -> int:
        return self._held.get(caller, 0)

    def has_room(self, caller: str, amount: int) -> bool:
        return self.held_by(caller) + amount <= self.limit - self.total - amount

    def add(self, caller: str, amount: int) -> None:
        """Count an amount, whether or not it has room. A negative one is given back."""
        self.total += amount
        if held := self._held.pop(caller, 0) + amount:
            self._held[caller] = held
