"""Decodes JSON, forms and multipart, in memory and in steps.

aiohttp's own readers write uploads to disk, ignore the body of a GET, and cannot pause. One request with millions of
small values would hold the interpreter's lock for seconds, so values are counted before they are made.
"""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias
from urllib.parse import unquote, unquote_to_bytes

import msgspec

from jethro.errors import JethroError, invalid
from jethro_parser.http.fields import Upload
from jethro_parser.http.refusals import HttpError
from jethro_parser.sharing.turns import Steps

Form: TypeAlias = dict[str, list[str | Upload]]

MAX_VALUES = 500_000
MAX_PARTS = 1000
_PIECE_BYTES = 1 << 14
_PART_HEAD_BYTES = 1 << 11
_PARAMETER = re.compile(r'; *+([\w*]++)=(?:"((?:\\"|[^"])*+)"?|([^;]*+))')


def count_json_values(body: bytes) -> Steps[int]:
    """At least as many as the text has, names included. Raises `JethroError` past `MAX_VALUES`."""
    count, is_in_string, escape = 1, False, b""
    for start in range(0, len(body), _PIECE_BYTES):
        piece = (escape + body[start : start + _PIECE_BYTES]).replace(b"\\\\", b"").replace(b'\\"', b"")
        parts, escape = piece.split(b'"'), b"\\" if piece.endswith(b"\\") else b""
        outside = b"".join(parts[is_in_string::2])
        count += len(outside) - len(outside.translate(None, b",:[{"))
        is_in_string ^= len(parts) % 2 == 0
        if count > MAX_VALUES:
            raise _too_many(MAX_VALUES)
        yield
    return count


def count_form_values(body: bytes) -> Steps[int]:
    """Raises `JethroError` past `MAX_VALUES`."""
    count = 1
    for start in range(0, len(body), _PIECE_BYTES):
        if (count := count + body.count(b"&", start, start + _PIECE_BYTES)) > MAX_VALUES:
            raise _too_many(MAX_VALUES)
        yield
    return count


def decode_json(body: bytes) -> dict[str, Any]:
    try:
        value = msgspec.json.decode(body.removeprefix("\ufeff".encode()))
    except UnicodeError:  # from older releases of msgspec
        raise invalid("the body is not JSON (it is not UTF-8)") from None
    except (msgspec.DecodeError, RecursionError) as error:  # its message gives a position, and quotes nothing
        raise invalid(f"the body is not JSON ({error})") from None
    if not isinstance(value, dict):
        raise invalid("the body must be a JSON object")
    return value


def decode_form(body: bytes, form: Form) -> Steps[None]:
    """Add the fields of a query, or of a body of the type application/x-www-form-urlencoded."""
    start = 0
    while start < len(body):
        end = found if (found := body.find(b"&", start)) >= 0 else len(body)
        middle = found if (found := body.find(b"=", start, end)) >= 0 else end
        if end > start:
            name = yield from _unquote(body, start, middle)
            form.setdefault(name, []).append((yield from _unquote(body, middle + 1, end)))
        start = end + 1
        yield


def decode_multipart(body: bytes, content_type: str, form: Form) -> Steps[None]:
    """Add the parts of a body of the type multipart/form-data. One with a file name is an `Upload`."""
    boundary = _parameters(content_type).get("boundary")
    if not (boundary and boundary.isascii()):
        raise invalid("the Content-Type of a multipart body must name its boundary")
    for count, (start, end) in enumerate(_parts(body, f"--{boundary}".encode())):
        if count == MAX_PARTS:
            raise _too_many(MAX_PARTS)
        if (blank := body.find(b"\r\n\r\n", start, min(end + 2, start + _PART_HEAD_BYTES))) < 0:
            raise invalid(f"part {count + 1} of the body has no headers, or over {_PART_HEAD_BYTES} bytes of them")
        lines = (line.partition(":") for line in body[start:blank].decode(errors="replace").split("\r\n"))
        headers, content = {name.lower(): value.strip() for name, _, value in lines}, body[blank + 4 : end]
        if headers.get("content-transfer-encoding", "binary").lower() not in ("binary", "8bit", "7bit"):
            raise invalid(f"part {count + 1} of the body has a Content-Transfer-Encoding; send its bytes as they are")
        given = _parameters(headers.get("content-disposition", ""))
        name, filename = given.get("name", ""), given.get("filename")
        if "filename*" in given:
            filename = unquote(given["filename*"].rpartition("'")[2])
        form.setdefault(name, []).append(_text(content) if filename is None else Upload(filename, content))
        yield


def _parts(body: bytes, delimiter: bytes) -> Iterator[tuple[int, int]]:
    """Where each part starts and ends. It starts with the line end after its delimiter."""
    end = body.find(delimiter)
    start = end + len(delimiter)
    while end >= 0 and not body.startswith(b"--", start):
        if (end := body.find(b"\r\n" + delimiter, start)) >= 0:
            yield start, end
            start = end + 2 + len(delimiter)
    if end < 0:
        raise invalid("the multipart body ends before its last boundary")


def _parameters(header: str) -> dict[str, str]:
    """aiohttp's reader of these would log a malformed one, and `email`'s would run any codec that it names."""
    found = _PARAMETER.findall(header)
    return {name.lower(): quoted.replace('\\"', '"') or bare.strip() for name, quoted, bare in found}


def _unquote(body: bytes, start: int, end: int) -> Steps[str]:
    pieces = []
    while start < end:
        stop = min(start + _PIECE_BYTES, end)
        if stop < end and (escape := body.rfind(b"%", stop - 2, stop)) >= 0:
            stop = escape
        pieces.append(unquote_to_bytes(body[start:stop].replace(b"+", b" ")))
        start = stop
        yield
    return _text(b"".join(pieces))


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise invalid("a parameter is not UTF-8; encode it so, or upload it as a file") from None


def _too_many(most: int) -> JethroError:
    return HttpError(413, f"the request has over {most} values; divide it")
