"""Language codes and pairs of them."""

import re
from typing import NamedTuple, Self


def parse_language(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}", text):
        raise ValueError(f"{text[:20]!r} is not a language code, such as en or de")
    return text.lower()


class Pair(NamedTuple):
    source: str
    target: str

    @classmethod
    def of(cls, source: str, target: str) -> Self:
        return cls(parse_language(source), parse_language(target))

    @classmethod
    def parse(cls, text: str) -> Self:
        source, dash, target = text.partition("-")
        if not dash:
            raise ValueError(f"{text!r} is not a language pair, such as es-en")
        return cls.of(source, target)

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"
