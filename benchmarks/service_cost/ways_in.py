"""The same one-sentence jobs, through each way into a parser."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

import aiohttp

import jethro

Translate = Callable[[str, str], Awaitable[object]]  # takes a text and its language
Way = Callable[[], AbstractAsyncContextManager[Translate]]


def ways_in(address: str, url: str) -> dict[str, Way]:
    return {
        "gRPC": partial(_grpc, address),
        "LibreTranslate": partial(_http, f"{url}/translate", _libretranslate),
        "LibreTranslate, on new connections": partial(_http, f"{url}/translate", _libretranslate, reconnects=True),
        "DeepL": partial(_http, f"{url}/v2/translate", _deepl),
        "streaming": partial(_http, f"{url}/v1/translate", _streaming),
    }


def send_each(way: Way, lines: Sequence[str], source: str, at_once: int) -> None:
    waiting = iter(lines)

    async def call(translate: Translate) -> None:
        for line in waiting:
            assert await translate(line, source)

    async def run() -> None:
        async with way() as translate:
            await asyncio.gather(*(call(translate) for _ in range(at_once)))

    asyncio.run(run())


@asynccontextmanager
async def _grpc(address: str) -> AsyncIterator[Translate]:
    async with jethro.AsyncClient(address) as client:
        yield lambda text, source: client.translate(text, source=source, target="en", format="text")


@asynccontextmanager
async def _http(url: str, body: Callable[[str, str], object], reconnects: bool = False) -> AsyncIterator[Translate]:
    async def translate(text: str, source: str) -> bytes:
        async with session.post(url, json=body(text, source), raise_for_status=True) as response:
            return await response.read()

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=reconnects)) as session:
        yield translate


def _libretranslate(text: str, source: str) -> object:
    return {"q": text, "source": source, "target": "en"}


def _deepl(text: str, source: str) -> object:
    return {"text": [text], "target_lang": "EN"} | ({} if source == "auto" else {"source_lang": source})


def _streaming(text: str, source: str) -> object:
    return {"text": text, "source": source, "target": "en", "format": "FORMAT_TEXT"}
