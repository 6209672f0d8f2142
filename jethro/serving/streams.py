"""Ends a call without hiding the reason from a caller that is still sending.

When an error status crosses a write of grpc.aio's, that caller gets INTERNAL in place of the status. So a server
that aborts a stream of requests first lets the caller finish writing.
"""

from collections.abc import AsyncIterable

from google.protobuf import descriptor_pool


async def discard_requests(requests: AsyncIterable[object]) -> None:
    """Read and drop requests until the caller stops sending or cancels."""
    async for _ in requests:
        pass


def streams_requests(method: str) -> bool:
    """Whether the protos give a method, named as `/package.Service/Method`, a stream of requests."""
    try:
        return bool(descriptor_pool.Default().FindMethodByName(method[1:].replace("/", ".")).client_streaming)
    except KeyError:
        return False
