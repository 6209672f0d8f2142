"""Finds the values of the front-matter keys that a caller wants translated, in YAML or TOML."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import yaml

from jethro.errors import invalid
from jethro_parser.document.builder import PassageBuilder
from jethro_parser.document.marks import BREAK, WORD, Mark, interleave
from jethro_parser.document.model import PAUSE, Copy, Scan

MAX_LENGTH = 1 << 16
_MAX_DEPTH = 32
_KEPT = re.compile(r"`[^`\n]++`|(?<=\])\([^\s()]++\)|\n")  # a value may hold Markdown's code and links
_TOML_STRING = r"""(?: "{3} (?:[^"\\]|\\.|"{1,2}+(?!"))*+ "{3,5} | '{3} (?:[^']|'{1,2}+(?!'))*+ '{3,5}
                     | "(?:[^"\\\n]|\\.)*+" | '[^'\n]*+' )"""
_TOML_KEY = r"""(?: [\w-]++ | "[^"\n]*+" | '[^'\n]*+' )"""
_TOML_PATH = rf"{_TOML_KEY} (?: [ \t]*+\.[ \t]*+ {_TOML_KEY} ){{0,{_MAX_DEPTH}}}+"
_TOML_TOKEN = re.compile(
    rf"""\#[^\n]*+ | (?P<key>{_TOML_PATH}) [ \t]*+= | (?P<string>{_TOML_STRING}) | (?P<open>[\[{{]) | (?P<close>[\]}}])
       | [\w-]++ | \\. """,  # an escaped quotation mark must not start one search after another
    re.VERBOSE | re.DOTALL,
)
_TOML_TABLE = re.compile(rf"\[\[?+ [ \t]*+ ({_TOML_PATH}) [ \t]*+ \]\]?+", re.VERBOSE)
_BLOCK_HEAD = re.compile(r"[|>][^\n]*+\n(?:[ ]*+\r?\n)*+([ ]*+)")
_PROPERTIES = re.compile(r"(?:[&!]\S*+\s++)*+")  # a YAML value's anchor and tag
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class _Value(NamedTuple):
    key: str  # with those around it, joined by dots
    start: int
    end: int
    text: str
    write: Callable[[str], str]


def read_front_matter(front_matter: str, keys: Collection[str]) -> Scan:
    """The passages in front matter, which is given with its fences."""
    if len(front_matter) > MAX_LENGTH:
        raise invalid(f"the front matter has over {MAX_LENGTH} characters; shorten it, or name no keys to translate")
    start, end = front_matter.find("\n") + 1, front_matter.rstrip().rfind("\n") + 1
    read = _toml_values if "+++" in front_matter[:4] else _yaml_values
    try:
        for value in read(front_matter[start:end]):
            if value and value.key in keys:
                yield from _passages(value._replace(start=start + value.start, end=start + value.end))
            yield PAUSE
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        raise invalid("the front matter is not valid YAML or TOML; repair it, or name no keys to translate") from None


def _passages(value: _Value) -> Scan:
    def render(text: str, marks: Sequence[Mark], _copy: Copy) -> str:
        return value.write("".join(each if isinstance(each, str) else each.label for each in interleave(text, marks)))

    builder, position = PassageBuilder(), 0
    for kept in _KEPT.finditer(value.text):
        builder.text(value.start, value.start, value.text[position : kept.start()])
        builder.atom(value.start, value.start, WORD if kept[0][0] == "`" else BREAK, kept[0])
        position = kept.end()
    builder.text(value.start, value.end, value.text[position:])
    yield from builder.finish(render)


def _check_depth(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise invalid(f"the front matter is nested over {_MAX_DEPTH} deep; flatten it, or name no keys to translate")


def _quoted(text: str) -> str:
    """In double quotation marks, as both YAML and TOML read them."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _yaml_values(source: str) -> Iterator[_Value | None]:
    """Each string that is a value, and None for each other step."""
    keys: list[str | None] = []  # for each open collection: its current key, None before a key, or "" in a list
    flows: list[bool] = []
    for event in yaml.parse(source, yaml.SafeLoader):
        value = None
        if isinstance(event, yaml.CollectionStartEvent):
            _check_depth(len(keys))
            keys.append("" if isinstance(event, yaml.SequenceStartEvent) else None)
            flows.append(bool(event.flow_style))
        elif isinstance(event, yaml.ScalarEvent) and keys and keys[-1] is None:
            keys[-1] = event.value or " "
        elif isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            if isinstance(event, yaml.CollectionEndEvent):
                del keys[-1], flows[-1]
            elif isinstance(event, yaml.ScalarEvent):
                value = _yaml_value(source, event, ".".join(filter(None, keys)), any(flows))
            if keys and keys[-1]:
                keys[-1] = None
        yield value


def _yaml_value(source: str, event: yaml.ScalarEvent, key: str, in_flow: bool) -> _Value | None:
    assert event.start_mark
    assert event.end_mark
    start, end = event.start_mark.index, event.end_mark.index
    start += len(properties[0]) if (properties := _PROPERTIES.match(source, start, end)) else 0
    if event.style in ("|", ">") and (head := _BLOCK_HEAD.match(source, start, end)):
        newline = "\r\n" if "\r\n" in head[0] else "\n"
        between = newline * (1 + (event.style == ">")) + head[1]
        end = head.end() + len(source[head.end() : end].rstrip())
        return _Value(key, head.end(), end, event.value.strip(), lambda text: text.replace("\n", between))
    if not event.style and not _is_yaml_string(event.value):
        return None
    return _Value(key, start, end, event.value, partial(_write_yaml, event.style or "", in_flow))


def _is_yaml_string(plain: str) -> bool:
    """Whether a value without quotation marks is text, and not a date, a number or a switch."""
    return not any(pattern.match(plain) for _, pattern in yaml.SafeLoader.yaml_implicit_resolvers.get(plain[:1], ()))


def _write_yaml(quote: str, in_flow: bool, text: str) -> str:
    """The text in its source's style, if YAML reads that back as the same."""
    written = "'{}'".format(text.replace("'", "''")) if quote == "'" else text
    is_safe = quote == "'" or (not quote and not in_flow and text[:1].isalpha() and len(text) > 1)
    with suppress(yaml.YAMLError, ValueError):
        if is_safe and "\n" not in text and yaml.safe_load(f"key: {written}") == {"key": text}:
            return written
    return _quoted(text)


def _toml_values(source: str) -> Iterator[_Value | None]:
    scopes: list[list[str]] = [[]]  # the path of the table, and of each open array or inline table
    path: list[str] = []
    position, expects_value = 0, False
    while token := _TOML_TOKEN.search(source, position):
        position, value = token.end(), None
        if len(scopes) == 1 and not expects_value and (table := _TOML_TABLE.match(source, token.start())):
            scopes, position = [_toml_path(table[1])], table.end()
        elif token["key"]:
            path = scopes[-1] + _toml_path(token["key"])
        elif token["open"]:
            _check_depth(len(scopes))
            scopes.append(path)
        elif token["close"] and len(scopes) > 1:
            scopes.pop()
            path = scopes[-1]
        elif token["string"]:
            text = tomllib.loads(f"key = {token[0]}")["key"]
            value = _Value(".".join(path), *token.span(), text, partial(_write_toml, token[0][0]))
        expects_value = bool(token["key"])
        yield value


def _toml_path(written: str) -> list[str]:
    return [key.strip("\"'") for key in re.findall(_TOML_KEY, written, re.VERBOSE)]


def _write_toml(quote: str, text: str) -> str:
    return f"'{text}'" if quote == "'" and "'" not in text and text.isprintable() else _quoted(text)
