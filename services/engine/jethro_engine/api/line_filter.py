"""Translates a stream line for line. Many lines run at once, and each is written as soon as its turn comes."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Iterable

import structlog

from jethro_engine.engine import Engine
from jethro_engine.errors import UntranslatableError

_SLOTS_AHEAD = 8  # reading this far ahead keeps the threads busy behind a long line, in bounded memory

log = structlog.get_logger()


async def translate_lines(engine: Engine, lines: Iterable[bytes], write: Callable[[bytes], None]) -> int:
    """Return how many lines could not be translated. Those are written as they came."""
    loop = asyncio.get_running_loop()
    room = threading.Semaphore(_SLOTS_AHEAD * engine.description.slots)
    pending: asyncio.Queue[tuple[bytes, asyncio.Task[bytes]] | OSError | None] = asyncio.Queue()

    def start(line: bytes) -> None:
        pending.put_nowait((line, loop.create_task(_translate_line(engine, line))))

    def read() -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed, after Ctrl-C or a broken pipe
            try:
                for line in lines:
                    room.acquire()
                    loop.call_soon_threadsafe(start, line)
                loop.call_soon_threadsafe(pending.put_nowait, None)
            except OSError as error:
                loop.call_soon_threadsafe(pending.put_nowait, error)

    threading.Thread(target=read, daemon=True).start()  # a daemon, since a terminal may never answer
    number = failures = 0
    while item := await pending.get():
        if isinstance(item, OSError):
            raise item
        line, translation = item
        number += 1
        try:
            line = await translation
        except UntranslatableError as error:
            log.warning("line kept untranslated", line=number, reason=str(error))
            failures += 1
        write(line if line.endswith(b"\n") else line + b"\n")
        room.release()
    return failures


async def _translate_line(engine: Engine, line: bytes) -> bytes:
    """Translate one line. White space at its ends, and bytes that are not UTF-8, come back as they were."""
    text = line.decode(errors="surrogateescape")
    if content := text.strip():
        text = text.replace(content, (await engine.translate(content))[0].text, 1)
    return text.encode(errors="surrogateescape")
