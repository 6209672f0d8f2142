"""A `cached_property` that no other thread waits for."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class cached_property(Generic[_Value]):  # noqa: N801
    """Python 3.11's has one lock for all instances, so one caller's large document would hold up every other."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, _owner: type | None = None) -> _Value:
        if instance is None:  # a tool is inspecting the class
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
