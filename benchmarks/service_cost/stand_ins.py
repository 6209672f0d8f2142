"""Hundreds of stand-ins for Moses on one thread. With a thread for each connection they would swamp the machine."""

import asyncio
import resource
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from tests.support.standin import StandIn, shift


class _Replies(StandIn):
    """Only the stand-in's replies, byte for byte."""

    def start(self) -> None:
        pass

    def _decode(self, tokens: list[str]) -> list[str]:
        return shift(tokens)


@contextmanager
def stand_ins(count: int, seconds_per_word: float = 0) -> Iterator[list[str]]:
    """Yield their URLs. As Moses does, each closes a connection after 30 requests."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with asyncio.Runner() as runner:
        serve, stop = partial(_serve, _Replies(record=False), seconds_per_word), asyncio.Event()
        servers = [runner.run(asyncio.start_server(serve, "127.0.0.1", 0)) for _ in range(count)]
        thread = threading.Thread(target=runner.run, args=[stop.wait()])
        thread.start()
        try:
            yield [f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/RPC2" for server in servers]
        finally:
            runner.get_loop().call_soon_threadsafe(stop.set)
            thread.join()
            for server in servers:
                server.close()


async def _serve(
    replies: _Replies, seconds_per_word: float, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
        for left in reversed(range(replies.keepalive_requests)):
            head = await reader.readuntil(b"\r\n\r\n")
            body = replies._answer(await reader.readexactly(int(head.split()[-1]))).encode()
            await asyncio.sleep(seconds_per_word * body.count(b"source-word"))
            headers = f"Content-length: {len(body)}\r\nConnection: {'Keep-Alive' if left else 'close'}"
            writer.write(f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n".encode() + body)
