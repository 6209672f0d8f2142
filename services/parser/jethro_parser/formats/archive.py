"""ZIP archives, in which Office documents come. One is unpacked within limits, and packed again as it was."""

import copy
import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress

from jethro.errors import JethroError, invalid, past_limit

MIMETYPE = "mimetype"
CONTAINER = "META-INF/container.xml"  # of an EPUB book
_MAX_PARTS = 50_000
_MAX_PARTS_TO_SIZE = 5000  # listing more would hold up the event loop
_ENTRY_SIGNATURE = b"PK\x01\x02"  # counting these bounds the parts, before the directory is read into objects
_EXTRA_LENGTH = re.compile(_ENTRY_SIGNATURE + b"(?=.{26}(..))", re.DOTALL)
_MAX_EXTRA_BYTES = 1 << 18


class Archive:
    def __init__(self, content: bytes, max_unpacked_size: int) -> None:
        self._content = content
        if content.count(_ENTRY_SIGNATURE) > _MAX_PARTS:
            raise invalid(f"the file has over {_MAX_PARTS} parts; divide it")
        if _has_bloated_directory(content):
            raise damaged("its archive's directory is bloated")
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                self._entries = archive.infolist()
                _check_entries(self._entries, len(content), max_unpacked_size)
                self.parts = {entry.filename: _read(archive, entry) for entry in self._entries}
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OverflowError):
            raise damaged("its archive is cut short or corrupt") from None

    def repack(self, changed: Mapping[str, bytes]) -> bytes:
        """The archive, with these parts in place of those of the same names.

        OpenDocument and EPUB are known by `mimetype`, which must come first, stored, and with no extra field.
        """
        if not changed:
            return self._content
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for entry in sorted(map(copy.copy, self._entries), key=lambda entry: entry.filename != MIMETYPE):
                if entry.filename == MIMETYPE:
                    entry.compress_type, entry.extra = zipfile.ZIP_STORED, b""
                archive.writestr(entry, changed.get(entry.filename, self.parts[entry.filename]))
        return output.getvalue()


def unpacked_size(content: bytes, max_unpacked_size: int) -> int:
    """The memory that an `Archive` of it would take, found quickly. It is 0 for one that will be refused."""
    if content.count(_ENTRY_SIGNATURE) > _MAX_PARTS_TO_SIZE:
        return max_unpacked_size
    if _has_bloated_directory(content):
        return 0
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        return size if size <= max_unpacked_size else 0
    return 0


def damaged(how: str) -> JethroError:
    return invalid(f"the file is damaged ({how}); open it in the program that made it, and save it again")


def _has_bloated_directory(content: bytes) -> bool:
    """Whether its entries have many long extra fields, each of which takes zipfile the square of its length to read."""
    lengths = [int.from_bytes(length, "little") for length in _EXTRA_LENGTH.findall(content)]
    return sum(lengths) > _MAX_EXTRA_BYTES + 64 * len(lengths)


def _check_entries(entries: list[zipfile.ZipInfo], size: int, max_unpacked_size: int) -> None:
    if sum(entry.file_size for entry in entries) > max_unpacked_size:
        raise past_limit(f"the file unpacks to over {max_unpacked_size} bytes; divide it", "max_unpacked_size")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise damaged("a part is packed in a way that office programs cannot read")
    if sum(entry.compress_size for entry in entries) > size:  # the same bytes would be inflated many times
        raise damaged("its parts overlap")
    if len({entry.filename for entry in entries}) < len(entries):
        raise damaged("two parts have one name")


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as part:
        return part.read(entry.file_size + 1)  # with no size, a part that lies about its own is inflated whole
