"""XML-RPC message bodies."""

import html
import re
import xmlrpc.client
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from xmlrpc.client import Fault as Fault

# The fault codes of xmlrpc-c, the library behind Moses.
INTERNAL_ERROR = -500
BAD_ARGUMENT = -501
BAD_XML = -503
UNKNOWN_METHOD = -506

PHRASE_MEMBERS = ("src-start", "src-end", "tgt-start", "tgt-end")  # of each struct in Moses's `align`

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # characters that XML cannot hold

_DOCTYPE = re.compile(rb"<\0*!\0*D\0*O\0*C\0*T\0*Y\0*P\0*E")  # the zeros cover UTF-16


class WireError(Exception):
    """The peer sent something other than XML-RPC over HTTP. The message never quotes it."""


def encode_call(method: str, *arguments: Any) -> bytes:
    return _bytes_of(xmlrpc.client.dumps(arguments, method))


def encode_text_call(method: str, struct: Mapping[str, str | int]) -> bytes:
    """As `encode_call` with a struct whose first member is `text`. The rest seldom differs, so it is written once."""
    (_, text), *options = struct.items()
    before, after = _around_text(method, *options)
    return before + _bytes_of(html.escape(str(text), quote=False)) + after


@lru_cache(maxsize=256)
def _around_text(method: str, *options: tuple[str, str | int]) -> list[bytes]:
    return encode_call(method, {"text": "\0", **dict(options)}).split(b"\0", 1)


def decode_call(body: bytes) -> tuple[str, tuple[Any, ...]]:
    arguments, method = _decode(body)
    if method is None:
        raise WireError("the call names no method")
    return method, arguments


def encode_reply(result: Any) -> bytes:
    return _bytes_of(xmlrpc.client.dumps(result if isinstance(result, Fault) else (result,), methodresponse=True))


def decode_reply(body: bytes) -> Any:
    """Return the result, or raise the `Fault` that the reply holds."""
    results, _ = _decode(body)
    if len(results) != 1:
        raise WireError(f"the reply holds {len(results)} results, not one")
    return results[0]


def encode_multicall(method: str, arguments: list[Any]) -> bytes:
    """Call `method` once for each argument."""
    return encode_call("system.multicall", [{"methodName": method, "params": [each]} for each in arguments])


def unpack_calls(arguments: tuple[Any, ...]) -> list[tuple[str, tuple[Any, ...]]]:
    """The calls inside a multicall."""
    try:
        (calls,) = arguments
        unpacked = [(str(call["methodName"]), tuple(call["params"])) for call in calls]
    except (KeyError, TypeError, ValueError):
        raise Fault(BAD_ARGUMENT, "system.multicall takes one array of {methodName, params}") from None
    if any(name == "system.multicall" for name, _ in unpacked):
        raise Fault(BAD_ARGUMENT, "system.multicall cannot call itself")
    return unpacked


def pack_results(results: list[Any]) -> list[Any]:
    return [
        {"faultCode": each.faultCode, "faultString": each.faultString} if isinstance(each, Fault) else [each]
        for each in results
    ]


def unpack_results(reply: Any, count: int) -> list[Any]:
    """The result or the `Fault` of each call in a multicall."""
    if not isinstance(reply, list) or len(reply) != count:
        raise WireError("the reply to a multicall has the wrong number of results")
    try:
        return [Fault(**each) if isinstance(each, dict) else each[0] for each in reply]
    except (IndexError, TypeError):
        raise WireError("the reply to a multicall is malformed") from None


def _bytes_of(xml: str) -> bytes:
    return xml.replace("\r", "&#13;").encode()  # a reader of XML turns a bare carriage return into a line feed


def _decode(body: bytes) -> tuple[tuple[Any, ...], str | None]:
    if _DOCTYPE.search(body):
        raise WireError("XML-RPC has no document type declaration")
    try:
        return xmlrpc.client.loads(body)
    except Fault:
        raise
    except Exception as error:  # the standard parser raises anything from IndexError to ExpatError
        raise WireError(f"the body is not valid XML-RPC ({type(error).__name__})") from None
