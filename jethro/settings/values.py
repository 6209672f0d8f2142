"""The kinds of value that several options take."""

import math
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

PATH = click.Path(path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)


class Number(click.FloatRange):
    """A range of numbers that also refuses nan, which passes every comparison."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("nan is not a number", param, ctx)
        return number


SECONDS = Number(min=0, min_open=True)


def parse_size(text: str | int) -> int:
    match = re.fullmatch(r"(\d+) ?(?:([KMG])(I?))?B?", str(text).upper())
    if not match:
        raise ValueError(f"{text!r} is not a size in bytes, such as 0, 500000 or 64MiB")
    number, prefix, binary = match.groups()
    return int(int(number) * (1024 if binary else 1000) ** " KMG".index(prefix or " "))


def parse_origin(text: str) -> str:
    """A site as a browser names it in the Origin header, such as `https://example.com`, or `*` for any."""
    if text == "*":
        return text
    url = urlsplit(text.lower())
    if not (text.isascii() and url.scheme and url.hostname) or url.path.strip("/") or url.query or "*" in text:
        raise ValueError(f"{text!r} is not an origin, such as https://example.com or http://localhost:3000")
    return f"{url.scheme}://{url.netloc}".removesuffix({"http": ":80", "https": ":443"}.get(url.scheme, ""))
