"""Answers the body of an XML-RPC call, with the `system.` methods that Moses's callers use."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import structlog

from jethro.moses_protocol import codec

Method = Callable[[tuple[Any, ...]], Awaitable[Any]]

CALLS_AT_ONCE = 256  # of one multicall, which can hold thousands

log = structlog.get_logger()


async def answer(methods: Mapping[str, Method], body: bytes) -> bytes:
    try:
        name, arguments = codec.decode_call(body)
    except (codec.WireError, codec.Fault):
        return codec.encode_reply(codec.Fault(codec.BAD_XML, "the body is not an XML-RPC call"))
    return codec.encode_reply(await call_method(methods, name, arguments))


async def call_method(methods: Mapping[str, Method], name: str, arguments: tuple[Any, ...]) -> Any:
    """Return the result or the `Fault`."""
    try:
        if name in methods:
            return await methods[name](arguments)
        if name == "system.multicall":
            return await _multicall(methods, arguments)
    except codec.Fault as fault:
        return fault
    except Exception as error:
        log.exception("call failed")
        return codec.Fault(codec.INTERNAL_ERROR, f"internal error ({type(error).__name__})")
    if name == "system.listMethods":
        return sorted([*methods, "system.listMethods", "system.multicall"])
    return codec.Fault(codec.UNKNOWN_METHOD, f"Method {name!r} not defined")


async def _multicall(methods: Mapping[str, Method], arguments: tuple[Any, ...]) -> list[Any]:
    calls, results = codec.unpack_calls(arguments), []
    for start in range(0, len(calls), CALLS_AT_ONCE):
        results += await asyncio.gather(*(call_method(methods, *call) for call in calls[start : start + CALLS_AT_ONCE]))
    return codec.pack_results(results)
