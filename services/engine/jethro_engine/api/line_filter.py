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
    """Return how many lines hold text that could not be translated. That text is written as it came."""
    loop = asyncio.get_running_loop()
    room = threading.Semaphore(_SLOTS_AHEAD * engine.description.slots)
    pending: asyncio.Queue[asyncio.Task[tuple[bytes, str]] | OSError | None] = asyncio.Queue()

    def start(line: bytes) -> None:
        pending.put_nowait(loop.create_task(_translate_line(engine, line)))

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
        line, problem = await item
        number += 1
        if problem:
            log.warning("line kept untranslated", line=number, reason=problem)
            failures += 1
        write(line if line.endswith(b"\n") else line + b"\n")
        room.release()
    return failures


async def _translate_line(engine: Engine, line: bytes) -> tuple[bytes, str]:
    """Translate one line, and say why if some of it stays untranslated.

    White space at its ends, and bytes that are not UTF-8, come back as they were.
    """
    text = line.decode(errors="surrogateescape")
    if not (content := text.strip()):
        return line, ""
    try:
        best = (await engine.translate(content))[0]
    except UntranslatableError as error:
        return line, str(error)
    return text.replace(content, best.text, 1).encode(errors="surrogateescape"), best.flaw.message if best.flaw else ""
