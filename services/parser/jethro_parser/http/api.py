"""How a family of routes, such as LibreTranslate's, describes itself to the server."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aiohttp import web

from jethro_parser.http.call import Call
from jethro_parser.http.refusals import Refusal

Handler = Callable[[Call], Awaitable[web.StreamResponse]]


class Route(NamedTuple):
    method: str
    path: str  # a segment in braces, as in /v2/document/{id}, matches any
    handler: Handler  # it raises `JethroError` to refuse
    needs_token: bool = True  # on a server that has tokens
    max_body_bytes: int | None = None  # by default, enough for the largest document


@dataclass(frozen=True)
class Api:
    routes: Sequence[Route]
    refuse: Callable[[Refusal], web.Response]  # gives an error this API's shape and status
    token_field: str = ""  # a parameter that may hold the token, in place of the Authorization header
    prefixes: tuple[str, ...] = ()  # an unknown path that starts with one of these is refused in this API's shape
