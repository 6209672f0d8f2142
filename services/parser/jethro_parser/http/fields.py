"""A request's parameters, read in the same way whether they came as JSON, a form, multipart or a query."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from jethro.errors import invalid

_TRUTH = {"1": True, "true": True, "0": False, "false": False}
_MOST_DIGITS, _MOST_REPORTED = 18, 10
_PLAIN_NAME = re.compile(r"\w{1,40}", re.ASCII)


class Upload(NamedTuple):
    name: str  # as the caller gave it, so it is the caller's text and no path
    content: bytes


class Fields:
    """Each method raises `JethroError` for a value of the wrong kind. JSON's null counts as no value."""

    def __init__(self, form: dict[str, list[str | Upload]], json: dict[str, Any] | None = None) -> None:
        self.form = form  # every value of each name in the query and in a form
        self.json = json  # None unless the body is JSON

    def __contains__(self, name: str) -> bool:
        return self.value(name) is not None

    def names(self) -> list[str]:
        return [name for name in {**self.form, **(self.json or {})} if name in self]

    def report_unknown(self, known: Collection[str]) -> list[str]:
        """A warning's message for each of the first few other parameters, so that a misspelt option shows."""
        unknown = [name for name in self.names() if name not in known][:_MOST_REPORTED]
        shown = (f"`{name}`" if _PLAIN_NAME.fullmatch(name) else "a parameter" for name in unknown)
        return [f"{name} was ignored: this route does not take it" for name in shown]

    def value(self, name: str) -> Any:
        """The value as it came: anything from JSON, and from a form a string, an upload, or a list if repeated."""
        if self.json and (value := self.json.get(name)) is not None:
            return value
        values = self.form.get(name, [])
        return values[0] if len(values) == 1 else values or None

    def text(self, name: str, default: str = "") -> str:
        value = self.value(name)
        if value is not None and not isinstance(value, str):
            raise invalid(f"`{name}` must be one string")
        return default if value is None else value

    def required(self, name: str) -> str:
        if not (value := self.text(name)):
            raise invalid(f"the request lacks `{name}`")
        return value

    def texts(self, name: str) -> list[str]:
        """A list in JSON, a repeated name in a form, or one string."""
        value = self.value(name)
        values = [] if value is None else value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in values):
            raise invalid(f"`{name}` must be a string or a list of strings")
        return values

    def flag(self, name: str, default: bool = False) -> bool:
        if (value := self.value(name)) in (None, ""):
            return default
        if not isinstance(value, str | int) or (truth := _TRUTH.get(str(value).lower())) is None:
            raise invalid(f"`{name}` must be true or false")
        return truth

    def number(self, name: str, default: int = 0) -> int:
        if (value := self.value(name)) in (None, ""):
            return default
        digits = str(value) if isinstance(value, str | int) else ""
        if not (digits.isascii() and digits.isdecimal() and len(digits) <= _MOST_DIGITS):
            raise invalid(f"`{name}` must be a whole number, and not negative")
        return int(digits)

    def take_upload(self, name: str) -> Upload:
        """The file of this name, which is then no longer held here."""
        if not isinstance(upload := self.value(name), Upload):
            raise invalid(f"`{name}` must be one file, sent as multipart/form-data")
        del self.form[name]
        return upload
