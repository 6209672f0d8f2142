"""Decodes a large protobuf message a few fields at a time.

In one call, millions of empty glossary terms would hold the interpreter's lock for seconds and take gigabytes. Any run
of a message's fields is a message too, and merging the runs gives the same as decoding the whole.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import cast

from google.protobuf.message import DecodeError, Message

from jethro.errors import past_limit
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.jobs.appraisal import check_texts
from jethro_parser.sharing.turns import Steps

_RUN_BYTES = 1 << 13
_OTHER_FIELDS = 1000  # than glossary terms. Up to here, the limit on terms gives the refusal
_OUTLINE_FIELDS = 8
_COUNTED_BYTES = 1 << 18
_TERM_TAG = b"\x82\x01"
_TEXT_TAG = 0x0A  # of `Batch.texts`
_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}  # by wire type. Groups, the two that are left, do not exist in proto3
_LONGEST_VARINT = 10
_TERMS, _TERMS_AT_ONCE = 0, 32  # no field has this tag. It stands for so many short terms in a row


class _Tally:
    """Counts a message's fields, and refuses it as soon as they are too many."""

    def __init__(self, max_terms: int, max_texts: int) -> None:
        self._max_terms, self._max_texts = max_terms, max_texts
        self._fields = self._texts = 0

    def add(self, message: Message, tag: int) -> None:
        if tag == _TEXT_TAG and isinstance(message, parser_pb2.Batch):
            self._texts += 1
            check_texts(self._texts, self._max_texts)
            return
        self._fields += _TERMS_AT_ONCE if tag == _TERMS else 1
        if self._fields > self._max_terms + _OTHER_FIELDS:
            raise past_limit(f"the glossary has over {self._max_terms} terms; shorten it", "max_glossary_terms")


def decode(message: Message, data: bytes, max_terms: int, max_texts: int = Limits.max_batch_texts) -> Steps[None]:
    """Fill in the message. Raises `DecodeError`, or `JethroError` if it has far more fields than a request may."""
    return _merge(message, data, range(len(data)), _Tally(max_terms, max_texts))


def guess_terms(data: bytes) -> Steps[int]:
    """About how many glossary terms a message has. They take several times their size once they are decoded."""
    count = 0
    for start in range(0, len(data), _COUNTED_BYTES):
        count += data.count(_TERM_TAG, start, start + _COUNTED_BYTES)
        yield
    return count


def decode_outline(message: Message, data: bytes) -> None:
    """Fill in a message of a few fields, leaving its large ones empty. It is for one that has no room."""
    for _, start, _, end in islice(_fields(data, 0, len(data)), _OUTLINE_FIELDS):
        is_small = end - start < _RUN_BYTES
        message.MergeFromString(data[start:end] if is_small else data[start : _varint(data, start)[1]] + b"\0")


def _merge(message: Message, data: bytes, extent: range, fields: _Tally) -> Steps[None]:
    view = cast(bytes, memoryview(data))  # protobuf takes any buffer, and this one's slices are not copies
    run = extent.start
    for tag, start, value_start, end in _fields(data, extent.start, extent.stop):
        fields.add(message, tag)
        if end - run < _RUN_BYTES:
            continue
        message.MergeFromString(view[run:start])
        run = start
        if end - value_start >= _RUN_BYTES and (inner := _inner_message(message, tag)) is not None:
            yield from _merge(inner, data, range(value_start, end), fields)
            run = end
        yield
    message.MergeFromString(view[run : extent.stop])


def _inner_message(message: Message, tag: int) -> Message | None:
    """Where the next value of a field goes, if that is a message."""
    field = message.DESCRIPTOR.fields_by_number.get(tag >> 3)
    if tag & 7 != _DELIMITED or field is None or field.message_type is None:
        return None
    value = getattr(message, field.name)
    inner: Message = value if isinstance(value, Message) else value.add()
    inner.SetInParent()
    return inner


def _fields(data: bytes, position: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """Each field's tag, its start, the start of its value, and its end."""
    while position < end:
        start = position
        if terms := _short_terms().match(data, position, end):
            position = terms.end()
            yield _TERMS, start, start, position
            continue
        tag, position = _varint(data, position)
        if tag == _TERMS:
            raise DecodeError
        value_start, wire_type = position, tag & 7
        if wire_type == _DELIMITED:
            length, value_start = _varint(data, position)
            position = value_start + length
        elif wire_type == _VARINT:
            position = _varint(data, position)[1]
        elif wire_type in _FIXED_BYTES:
            position += _FIXED_BYTES[wire_type]
        else:
            raise DecodeError
        if position > end:
            raise DecodeError
        yield tag, start, value_start, position


@cache
def _short_terms() -> re.Pattern[bytes]:
    """Matches fields with the glossary's tag and a length of one byte, ten times faster than a loop steps over them."""
    values = b"|".join(rb"\x%02x.{%d}" % (length, length) for length in range(0x80))
    return re.compile(rb"(?:%b(?:%b)){%d}" % (_TERM_TAG, values, _TERMS_AT_ONCE), re.DOTALL)


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    for byte in data[position : position + _LONGEST_VARINT]:
        value |= (byte & 0x7F) << shift
        position, shift = position + 1, shift + 7
        if byte < 0x80:
            return value, position
    raise DecodeError
