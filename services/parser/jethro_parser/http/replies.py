"""What the APIs' responses have in common."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

import msgspec
from aiohttp import web

from jethro.client.results import JobWarning


def json_response(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.Response(
        body=msgspec.json.encode(value), status=status, headers=headers, content_type="application/json"
    )


def error_response(status: int, message: str) -> web.Response:
    """An error that belongs to no API, as the clients of any read it."""
    return json_response({"error": message, "message": message}, status)


def file_response(filename: str, content: bytes) -> web.Response:
    """A download. It is the caller's own file, so a browser must not show it as a page of this server's."""
    disposition = f"attachment; filename*=UTF-8''{quote(filename, safe='', errors='replace')}"
    return web.Response(
        body=content, content_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )


def describe_warnings(warnings: Iterable[JobWarning]) -> list[dict[str, Any]]:
    """Warnings as JSON, with the fields of the proto's `Warning`."""
    return [
        each._asdict()
        | {"reason": each.reason, "start": each.start, "end": each.end}
        | ({"key": each.key} if each.key else {})
        for each in warnings
    ]


def describe_ignored(messages: Iterable[str]) -> list[dict[str, Any]]:
    """Warnings about options that were not followed, in the shape of a job's."""
    shape = {"kind": "option_ignored", "reason": "unsupported_option", "line": 0, "start": 0, "end": 0}
    return [shape | {"message": message} for message in messages]
