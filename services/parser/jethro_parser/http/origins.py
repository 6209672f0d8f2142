"""Which web pages may call the server: its own, and those of the origins that the operator names.

Leaving out the CORS headers only hides the answer, and a page can post a form without asking. So a request from any
other page is refused. A page can also point its own name at 127.0.0.1, and so pass for the server's own. So a server
that only its loopback address protects answers to no name but `localhost` and those of the named origins.
"""

import ipaddress
from collections.abc import Collection, Mapping

from grpc import StatusCode

from jethro_parser.http.refusals import HttpError

ANY_ORIGIN = "*"
_PREFLIGHT_SECONDS = 600


class Origins:
    def __init__(self, named: Collection[str], checks_host: bool) -> None:
        self._named = frozenset(named)
        self._hosts = {_without_port(origin.partition("://")[2]) for origin in named}
        self._checks_host = checks_host and ANY_ORIGIN not in named

    def check(self, method: str, headers: Mapping[str, str]) -> None:
        """Raises `JethroError` for a request that a foreign page may have made."""
        host, origin, site = headers.get("Host", "").lower(), headers.get("Origin"), headers.get("Sec-Fetch-Site")
        if self._checks_host and not (_is_local(name := _without_port(host)) or name in self._hosts):
            raise _refused("this server answers only to localhost; to reach it by another name, give that URL")
        if site in ("same-origin", "none") or self._is_named(origin):
            return
        if origin is None:  # a program, a link that is followed, or an image or script on a foreign page
            is_allowed = site is None or (method == "GET" and headers.get("Sec-Fetch-Mode") == "navigate")
        else:  # browsers send no Sec-Fetch-Site over plain HTTP, except to loopback
            is_allowed = site is None and origin.lower().partition("://")[2] == host
        if not is_allowed:
            raise _refused("pages of other sites may not call this server; to allow one, give its origin")

    def cors_headers(self, method: str, headers: Mapping[str, str]) -> dict[str, str]:
        """What a response needs so that a page of a named origin may read it."""
        if not self._is_named(origin := headers.get("Origin")):
            return {"Vary": "Origin"} if self._named else {}
        allowed = {"Vary": "Origin", "Access-Control-Allow-Origin": str(origin), "Access-Control-Expose-Headers": "*"}
        if method == "OPTIONS":
            allowed["Access-Control-Allow-Methods"] = "*"
            allowed["Access-Control-Allow-Headers"] = "*, Authorization"  # which the wildcard leaves out
            allowed["Access-Control-Max-Age"] = str(_PREFLIGHT_SECONDS)
        return allowed

    def _is_named(self, origin: str | None) -> bool:
        return bool(origin and origin.isascii() and (ANY_ORIGIN in self._named or origin.lower() in self._named))


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_local(name: str) -> bool:
    """Whether no outside DNS server can own the name."""
    if name in ("", "127.0.0.1", "localhost") or name.endswith(".localhost"):
        return True
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _refused(problem: str) -> HttpError:
    return HttpError(403, f"{problem} to the server's --http-origin", StatusCode.PERMISSION_DENIED)
