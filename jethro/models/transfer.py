"""Downloads, unpacks and checks the files of one of the catalogue's entries."""

import gzip
import hashlib
import os
import zlib
from pathlib import Path
from typing import cast

from jethro.models.catalog import Entry, ModelFile
from jethro.models.errors import StoreError
from jethro.models.sources import describe_url, file_url, open_url
from jethro.pair import Pair

_MAX_VOCABULARY_BYTES = 16 * 2**20  # published ones have under 1 MiB
_MAX_SHORTLIST_BYTES = 64 * 2**20  # published ones have about 5 MiB
_CHUNK_BYTES = 2**18


def download_files(pair: Pair, entry: Entry, base: str, folder: Path) -> None:
    """Download an entry's files. Their names are made here, so that no catalogue decides where a file goes."""
    languages = "".join(pair).lower().replace("-", "_")
    files = {f"{word}.{languages}.spm": file for word, file in entry.files.vocabularies.items()}
    files[f"model.{languages}.intgemm.alphas.bin"] = entry.files.model
    for name, file in files.items():
        url, path = file_url(base, file.path), folder / name
        try:
            if isinstance(file, ModelFile):
                _unpack(url, path, file.uncompressed_size)
                _check_model(path, file)
            else:
                _unpack(url, path, _MAX_VOCABULARY_BYTES)
                _check_vocabulary(path)
        except StoreError as error:
            raise type(error)(
                f"cannot get {pair}'s model from {describe_url(url)}: {error}; "
                "try again, check that the file is there and whole, or choose another --catalog"
            ) from None
    if shortlist := entry.files.lexical_shortlist:
        _try_shortlist(file_url(base, shortlist.path), folder / f"lex.{languages}.s2t.bin")


def _try_shortlist(url: str, path: Path) -> None:
    """A model runs without its shortlist, so failing to get that is no error. The engine checks what it holds."""
    try:
        _unpack(url, path, _MAX_SHORTLIST_BYTES)
    except StoreError:
        path.unlink(missing_ok=True)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _unpack(url: str, path: Path, max_bytes: int) -> None:
    from tqdm import tqdm

    with (
        open_url(url) as (stream, length),
        # With disable=None, the bar shows only on a terminal.
        tqdm.wrapattr(stream, "read", length, desc=path.name, disable=None, leave=False) as counted,
        gzip.GzipFile(fileobj=cast(gzip.GzipFile, counted)) as unpacked,
        path.open("xb") as file,
    ):
        try:
            while chunk := unpacked.read(_CHUNK_BYTES):
                if file.tell() + len(chunk) > max_bytes:
                    raise StoreError(f"it unpacks to more than {max_bytes:,} bytes")
                file.write(chunk)
        except EOFError:
            raise StoreError("it is cut short") from None
        except (gzip.BadGzipFile, zlib.error):
            raise StoreError("it is damaged, or not gzipped") from None
        file.flush()
        os.fsync(file.fileno())


def _check_model(path: Path, expected: ModelFile) -> None:
    if (size := path.stat().st_size) != expected.uncompressed_size:
        raise StoreError(f"it has {size:,} bytes, and the catalogue says {expected.uncompressed_size:,}")
    if sha256_of(path) != expected.uncompressed_hash.lower():
        raise StoreError("its SHA-256 hash is not the catalogue's")


def _check_vocabulary(path: Path) -> None:
    """Check that a vocabulary can be parsed, since the catalogue gives no hash for it."""
    from sentencepiece import SentencePieceProcessor

    try:
        SentencePieceProcessor().load_from_serialized_proto(path.read_bytes())
    except (RuntimeError, ValueError):
        raise StoreError("it is not a SentencePiece vocabulary") from None
