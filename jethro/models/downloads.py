"""The catalogue's models on disk, in the cache's folder `downloads`.

A pair has a model exactly when it has a record, such as `pt_en.json`. The record is written last and removed first,
so a reader needs no lock and never meets half a model. Writers hold the pair's lock, and clear what a killed one left.
A model's files are only ever unlinked, never rewritten, so an engine that has mapped them keeps running.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import msgspec

from jethro.files import write_atomically
from jethro.models.catalog import Entry
from jethro.models.converted import converted_downloads
from jethro.models.errors import StoreError
from jethro.models.transfer import download_files, sha256_of
from jethro.pair import Pair


class Stamp(msgspec.Struct, frozen=True):
    size: int
    mtime_ns: int
    sha256: str


class Record(msgspec.Struct, frozen=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[\w-]+\Z")]  # of the model, and of its folder
    entry: Entry
    files: dict[str, Stamp]


def model_name(pair: Pair, entry: Entry) -> str:
    """A name for logs and status, such as `mozilla-pt-en-tiny-6c3b7af0`, which changes when the weights do."""
    return "-".join(("mozilla", *pair, entry.architecture, entry.files.model.uncompressed_hash[:8].lower()))


class Downloads:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._root = cache.absolute() / "downloads"

    def records(self) -> dict[Pair, Record]:
        found = {}
        with suppress(OSError):  # a cache that cannot be read holds nothing
            for path in self._root.glob("*_*.json"):
                with suppress(ValueError):
                    if record := self.record(pair := Pair.parse(path.stem.replace("_", ":"))):
                        found[pair] = record
        return found

    def record(self, pair: Pair) -> Record | None:
        try:
            return msgspec.json.decode(self._path(pair, ".json").read_bytes(), type=Record)
        except (OSError, ValueError, msgspec.DecodeError):
            return None

    def folder(self, pair: Pair, record: Record) -> Path:
        return self._path(pair) / record.name

    def is_whole(self, pair: Pair, record: Record, thorough: bool = False) -> bool:
        """Whether the files are intact. Unless `thorough`, only one whose size or time has changed is hashed."""
        try:
            for name, stamp in record.files.items():
                status = (path := self.folder(pair, record) / name).stat()
                is_touched = (status.st_size, status.st_mtime_ns) != (stamp.size, stamp.mtime_ns)
                if (thorough or is_touched) and sha256_of(path) != stamp.sha256:
                    return False
        except OSError:
            return False
        return True

    def install(self, pair: Pair, entry: Entry, base: str) -> tuple[Record, bool]:
        """Make this entry the pair's model. Also says whether it was downloaded, which it is not if already whole."""
        name = model_name(pair, entry)
        with self._locked(pair):
            if (record := self.record(pair)) and record.name == name and self.is_whole(pair, record, thorough=True):
                return record, False
            draft = self._path(pair) / "partial"
            draft.mkdir(parents=True)
            download_files(pair, entry, base, draft)
            record = Record(name, entry, {path.name: _stamp(path) for path in sorted(draft.iterdir())})
            self._delete(self.folder(pair, record))  # a damaged copy
            draft.rename(self.folder(pair, record))
            with write_atomically(self._path(pair, ".json")) as file:
                file.write(msgspec.json.encode(record))
        return record, True

    def remove(self, pair: Pair) -> None:
        with self._locked(pair):
            self._path(pair, ".json").unlink(missing_ok=True)

    @contextmanager
    def _locked(self, pair: Pair) -> Iterator[None]:
        """Hold the pair's lock. On the way in and out, delete each of its folders that the record does not name."""
        from filelock import FileLock

        try:
            self._root.mkdir(parents=True, exist_ok=True)
            with FileLock(self._path(pair, ".lock")):
                self._sweep(pair)
                try:
                    yield
                finally:
                    self._sweep(pair)
        except OSError as error:
            raise StoreError(
                f"cannot keep {pair}'s model in {self._root} ({error.strerror}); "
                "make room there, or give --cache-dir a writable folder"
            ) from None

    def _sweep(self, pair: Pair) -> None:
        record = self.record(pair)
        for folder in self._path(pair).glob("*/"):
            if not record or folder.name != record.name:
                self._delete(folder)

    def _delete(self, folder: Path) -> None:
        for path in converted_downloads(self._cache, folder.name) if folder.name != "partial" else []:
            path.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)

    def _path(self, pair: Pair, suffix: str = "") -> Path:
        return self._root / f"{pair.source}_{pair.target}{suffix}"


def _stamp(path: Path) -> Stamp:
    return Stamp(path.stat().st_size, path.stat().st_mtime_ns, sha256_of(path))
