"""A `cached_property` that no other thread waits for."""

import functools
from contextlib import nullcontext
from typing import TypeVar

_Value = TypeVar("_Value")


class cached_property(functools.cached_property[_Value]):  # noqa: N801
    """Python 3.11's has one lock for all instances, so one caller's large document would hold up every other."""

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self.lock = nullcontext()
