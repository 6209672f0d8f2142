"""The argument of Moses's `translate` method: one struct, with its reader and its writer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from jethro.moses_protocol.aligned_words import BY_CHARACTERS
from jethro.moses_protocol.codec import BAD_ARGUMENT, Fault

COST = "cost"  # with `reports_cost`, the member of the built-in engine's result that has the call's CPU seconds


@dataclass(slots=True)
class TranslateCall:
    """A field that is false, 0 or empty is left out of the struct, so the server's own setting holds."""

    text: str
    word_align: bool = False
    by_characters: bool = False  # see `aligned_words`
    align_phrases: bool = False
    omit_phrase_marks: bool = False  # otherwise `align_phrases` also writes marks such as `|8-9|` into the text
    nbest: int = 0
    distinct: bool = False  # whether the n-best list holds each translation once
    has_markup: bool = False  # whether `text` is XML, which may force translations
    stack: int = 0
    search_algorithm: str = ""
    pop_limit: int = 0
    reports_cost: bool = False
    reports_flaw: bool = False  # see `flaw`
    pair: str = ""  # only for an engine of many pairs, as is `model`
    model: str = ""

    @classmethod
    def read(cls, arguments: tuple[Any, ...], honoured: Collection[str]) -> Self:
        """Read the text and the members named in `honoured`, or raise a `Fault` that names the bad one.

        Other members are ignored whatever they hold, as Moses ignores those that it does not know.
        """
        match arguments:
            case [{"text": str(text)} as struct]:
                present = (name for name in honoured if name in struct)
                return cls(text, **{_MEMBERS[name].field: _MEMBERS[name].read(name, struct[name]) for name in present})
        raise Fault(BAD_ARGUMENT, "translate takes one struct, with a string named text")

    def to_struct(self) -> dict[str, str | int]:
        """Flags are written as strings, because Moses dies on a value of the wrong type."""
        struct: dict[str, str | int] = {"text": self.text}
        for name, member in _MEMBERS.items():
            if value := getattr(self, member.field):
                struct[name] = member.when_true if value is True else value
        return struct


def _flag(name: str, value: Any) -> bool:
    """Moses takes any string but "false" for true."""
    if not isinstance(value, bool | str) or value == "":
        raise Fault(BAD_ARGUMENT, f'{name} is the string "true" or "false"')
    return value not in (False, "false")


def _markup_mode(name: str, value: Any) -> bool:
    if not isinstance(value, bool) and value not in ("exclusive", "pass-through"):
        raise Fault(BAD_ARGUMENT, f'{name} is the string "exclusive" or "pass-through"')
    return value in (True, "exclusive")


def _integer_from(least: int) -> Callable[[str, Any], int]:
    def read(name: str, value: Any) -> int:
        if type(value) is not int or value < least:
            raise Fault(BAD_ARGUMENT, f"{name} is an integer of {least} or more")
        return value

    return read


def _string(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise Fault(BAD_ARGUMENT, f"{name} is a string")
    return value


class _Member(NamedTuple):
    field: str
    read: Callable[[str, Any], Any]
    when_true: str = "true"


_MEMBERS = {
    "word-align": _Member("word_align", _flag),
    BY_CHARACTERS: _Member("by_characters", _flag),
    "align": _Member("align_phrases", _flag),
    "no-ReportSegmentation": _Member("omit_phrase_marks", _flag),
    "nbest": _Member("nbest", _integer_from(0)),
    "nbest-distinct": _Member("distinct", _flag),
    "xml-input": _Member("has_markup", _markup_mode, when_true="exclusive"),
    "stack": _Member("stack", _integer_from(1)),
    "search-algorithm": _Member("search_algorithm", _string),
    "cube-pruning-pop-limit": _Member("pop_limit", _integer_from(1)),
    "report-cost": _Member("reports_cost", _flag),
    "report-untranslated": _Member("reports_flaw", _flag),
    "pair": _Member("pair", _string),
    "model": _Member("model", _string),
}
