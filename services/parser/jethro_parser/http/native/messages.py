"""Converts protobuf messages from and to their JSON form, in steps.

`json_format` is written in Python, so in one call a large glossary or alignment would hold up every other caller.
"""

from collections.abc import Iterator, Mapping
from textwrap import shorten
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message

from jethro.errors import JethroError, invalid
from jethro.v1 import parser_pb2
from jethro_parser.sharing.turns import Steps

_STEP_ITEMS = 64
_STEP_BYTES = 1 << 10
_EXPLANATION_CHARACTERS = 300


def request_from_json(values: Mapping[str, Any]) -> Steps[parser_pb2.TranslateRequest]:
    """Raises `JethroError` for an unknown field, so that a misspelt option is not ignored."""
    request = parser_pb2.TranslateRequest()
    for name, value in values.items():
        earlier = request.WhichOneof("document")
        for part in _parts(value):
            request.MergeFrom(_parse({name: part}))
            yield
        if earlier and earlier != request.WhichOneof("document"):
            raise invalid(f"the request has both `{earlier}` and `{name}`; send one document")
    return request


def to_json(message: Message) -> Steps[dict[str, Any]]:
    """Fields with their default values are there too, so that callers need not know the defaults."""
    lists: dict[str, list[dict[str, Any]]] = {}
    if message.ByteSize() > _STEP_BYTES:
        whole, message = message, type(message)()
        message.CopyFrom(whole)
        for field, items in whole.ListFields():
            if field.is_repeated and field.message_type:
                message.ClearField(field.name)
                converted = lists[field.json_name] = []
                for item in items:
                    converted.append((yield from to_json(item)))
                    yield
    return json_format.MessageToDict(message, always_print_fields_with_no_presence=True) | lists


def describe_failure(error: JethroError) -> dict[str, Any]:
    """The body of a refusal, and the last line of a job that failed."""
    return {"failure": json_format.MessageToDict(error.to_failure())}


def _parts(value: object, is_inner: bool = False) -> Iterator[object]:
    """Small values that merge into this one: a long list is cut up, also inside a message such as `batch`."""
    if isinstance(value, list) and value:
        yield from (value[start : start + _STEP_ITEMS] for start in range(0, len(value), _STEP_ITEMS))
    elif isinstance(value, dict) and value and not is_inner:
        yield from ({name: part} for name, inner in value.items() for part in _parts(inner, is_inner=True))
    else:
        yield value


def _parse(values: dict[str, object]) -> parser_pb2.TranslateRequest:
    try:
        return json_format.ParseDict(values, parser_pb2.TranslateRequest())
    except (json_format.ParseError, OverflowError) as error:
        first_line = str(error)[: 2 * _EXPLANATION_CHARACTERS].partition("\n")[0]
        explanation = shorten(first_line, _EXPLANATION_CHARACTERS).rstrip(".")
        raise invalid(f"the request is not a TranslateRequest in JSON: {explanation}") from None
