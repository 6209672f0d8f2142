"""Keeps callers' glossaries in a folder, which several parsers may share.

Each owner has a folder, named by a hash, and each glossary a file in it, `ID.jsonl`. The file's first line is its
`Header`, and each further line is one dictionary's entries, as TSV in a JSON string. That is version 1.

A file is replaced whole, so a reader needs no lock. A writer holds its owner's lock, and saves a change only if the
file still has the revision that the change was made from.
"""

import asyncio
import fcntl
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import click
import grpc
import msgspec
import structlog

from jethro.errors import JethroError, past_limit
from jethro.files import write_atomically
from jethro.settings.parser import Limits
from jethro_parser.http.refusals import HttpError, not_found

_Result = TypeVar("_Result")

VERSION = 1
MAX_GLOSSARY_BYTES = 10 << 20
_QUOTA_EXCEEDED = 456  # DeepL's own status

log = structlog.get_logger()


class Dictionary(msgspec.Struct, frozen=True):
    source_lang: str
    target_lang: str
    entry_count: int


class Header(msgspec.Struct, frozen=True):
    version: int
    revision: str  # new at each change
    glossary_id: str
    name: str
    creation_time: str
    dictionaries: list[Dictionary]


class Stored(NamedTuple):
    header: Header
    entries: list[str]  # of each dictionary, as TSV


class _Versioned(msgspec.Struct):
    version: int


class GlossaryStore:
    """Its methods raise only `JethroError`. An id must be a UUID, since it names a file."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise click.ClickException(f"cannot make the --glossary-store {folder}: {error.strerror}") from None
        if not os.access(folder, os.W_OK | os.X_OK):
            raise click.ClickException(f"cannot write to the --glossary-store {folder}")
        self._folder = folder
        self._limits = limits
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def headers(self, owner: str) -> list[Header]:
        """Oldest first."""
        return await self._in_thread(owner, _read_headers)

    async def header(self, owner: str, glossary_id: str) -> tuple[Header, int]:
        """The header, and the size of the whole glossary in bytes."""

        def read(folder: Path) -> tuple[Header, int]:
            with _opened(_path(folder, glossary_id)) as file:
                return _read_header(file), os.fstat(file.fileno()).st_size

        return await self._in_thread(owner, read)

    async def load(self, owner: str, glossary_id: str) -> Stored:
        def read(folder: Path) -> Stored:
            with _opened(_path(folder, glossary_id)) as file:
                stored = Stored(_read_header(file), [msgspec.json.decode(line, type=str) for line in file])
                if len(stored.entries) != len(stored.header.dictionaries):
                    raise msgspec.DecodeError
                return stored

        return await self._in_thread(owner, read)

    async def save(self, owner: str, glossary: Stored, replaces: str | None = None) -> bool:
        """Save a new glossary, or one that `replaces` a revision. False if another writer has replaced that first."""

        def write(folder: Path) -> bool:
            path = _path(folder, glossary.header.glossary_id)
            content = msgspec.json.Encoder().encode_lines([glossary.header, *glossary.entries])
            if len(content) > MAX_GLOSSARY_BYTES:
                raise HttpError(413, f"a glossary may have up to {MAX_GLOSSARY_BYTES} bytes; divide it")
            with _locked(folder):
                if replaces is not None:
                    with _opened(path) as file:
                        if _read_header(file).revision != replaces:
                            return False
                self._check_room(path, len(content))
                with write_atomically(path) as file:
                    file.write(content)
            return True

        return await self._in_thread(owner, write)

    async def delete(self, owner: str, glossary_id: str) -> None:
        def unlink(folder: Path) -> None:
            with _locked(folder):
                try:
                    _path(folder, glossary_id).unlink()
                except FileNotFoundError:
                    raise no_such_glossary() from None

        await self._in_thread(owner, unlink)

    def _check_room(self, path: Path, size: int) -> None:
        """A change that adds nothing is allowed even past a limit, which the operator may have lowered."""
        for draft in path.parent.glob(".*.part"):  # of a writer that was killed
            draft.unlink()
        sizes = {each: each.stat().st_size for each in path.parent.glob("*.jsonl")}
        most, most_bytes, growth = (
            self._limits.max_stored_glossaries,
            self._limits.max_stored_size,
            size - sizes.get(path, 0),
        )
        if path not in sizes and len(sizes) >= most:
            raise _over_quota(f"Too many glossaries: a caller may have {most}", "max_stored_glossaries")
        if growth > 0 and sum(sizes.values()) + growth > most_bytes:
            raise _over_quota(f"a caller's glossaries may have {most_bytes} bytes in all", "max_stored_size")

    async def _in_thread(self, owner: str, work: Callable[[Path], _Result]) -> _Result:
        """Do work in the owner's folder. A disk may be slow, so each owner has one thread at a time."""
        folder = self._folder / hashlib.sha256(owner.encode()).hexdigest()[:32]
        try:
            async with self._turns.setdefault(owner, asyncio.Lock()):
                return await asyncio.to_thread(work, folder)
        except OSError as error:
            log.error("the glossary store failed", folder=str(folder), problem=error.strerror)
            message = f"the server's --glossary-store failed ({error.strerror}); tell its operator"
            raise JethroError(grpc.StatusCode.INTERNAL, message) from None


def no_such_glossary() -> JethroError:
    return not_found("this caller has no glossary with that id")


def _over_quota(problem: str, setting: str) -> JethroError:
    error = past_limit(f"{problem}; delete one", setting)
    return HttpError(_QUOTA_EXCEEDED, error.message, error.code)


def _path(folder: Path, glossary_id: str) -> Path:
    return folder / f"{glossary_id}.jsonl"


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(exist_ok=True)
    with (folder / ".lock").open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise no_such_glossary() from None
    except (msgspec.DecodeError, UnicodeError):
        log.error("a stored glossary is damaged", file=str(path))
        raise _unreadable("the glossary's file is damaged; delete the glossary, and make it again") from None


def _read_header(file: BinaryIO) -> Header:
    line = file.readline()
    if (version := msgspec.json.decode(line, type=_Versioned).version) != VERSION:
        log.error("a stored glossary has an unknown version", file=file.name, version=version)
        raise _unreadable(f"the glossary is stored in version {version}, and this server reads {VERSION}; upgrade it")
    return msgspec.json.decode(line, type=Header)


def _read_headers(folder: Path) -> list[Header]:
    headers = []
    for path in folder.glob("*.jsonl"):
        with suppress(JethroError), _opened(path) as file:  # it has just been deleted, or its fault has been logged
            headers.append(_read_header(file))
    return sorted(headers, key=lambda header: header.creation_time)


def _unreadable(message: str) -> JethroError:
    return JethroError(grpc.StatusCode.FAILED_PRECONDITION, message)
