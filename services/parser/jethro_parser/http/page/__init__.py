"""The web page: the files in `static/`, served as they are. They call Jethro's own routes."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from aiohttp import web

from jethro_parser.http.api import Api, Route
from jethro_parser.http.call import Call
from jethro_parser.http.refusals import Refusal, not_found

_STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`, which asks the system, and may get a type for scripts that browsers refuse.
_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # with the next, the browser refuses to read any string as markup
    "trusted-types 'none'",
)
_HEADERS = {
    "Cache-Control": "no-cache",  # checked at each load, so that an upgrade leaves no old script behind
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
}


class _File(NamedTuple):
    content: bytes
    content_type: str
    etag: str


def make_api(refuse: Callable[[Refusal], web.Response]) -> Api:
    """The files need no token, since the page is where one is entered."""
    routes = [Route("GET", path, _serve, needs_token=False) for path in ("/", "/page/{folder}/{file}")]
    return Api(routes, refuse, prefixes=("/page/",))


async def _serve(call: Call) -> web.Response:
    if not (file := _read_files().get("/".join(call.path_values.values()) or "index.html")):
        raise not_found("the page has no such file")
    headers = _HEADERS | {"ETag": f'"{file.etag}"'}
    if any(each.value == file.etag for each in call.request.if_none_match or ()):
        return web.Response(status=304, headers=headers)
    return web.Response(body=file.content, content_type=file.content_type, charset="utf-8", headers=headers)


@cache
def _read_files() -> dict[str, _File]:
    """By their paths in `static/`. No path of a request ever reaches the file system."""
    contents = {path: path.read_bytes() for path in _STATIC.rglob("*") if path.suffix in _TYPES}
    return {
        path.relative_to(_STATIC).as_posix(): _File(content, _TYPES[path.suffix], hashlib.sha256(content).hexdigest())
        for path, content in contents.items()
    }
