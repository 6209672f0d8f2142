"""Converted models on disk. An entry that is incomplete, out of date or damaged is converted again."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import structlog
from zlib_ng.zlib_ng import crc32  # zlib's values, by the processor's own instructions

from jethro.files import write_atomically
from jethro_engine.loading.safetensors_file import read_tensors, release_pages, write_tensors
from jethro_engine.network.operations import Packed

Tensors = dict[str, Packed]

log = structlog.get_logger()


def load_or_convert(path: Path, fingerprint: str, convert: Callable[[], Tensors]) -> Tensors:
    """Read the entry, or convert and store it. `fingerprint` must change whenever a stored result would be wrong."""
    if tensors := _read(path, fingerprint):
        return tensors
    import filelock  # a warm start has no use for it

    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(path.with_suffix(".lock")))
        except OSError as error:
            _warn_of_unwritable(path, error)
            return convert()
        if tensors := _read(path, fingerprint):  # made by the process that held the lock
            return tensors
        tensors = convert()
        try:
            _write(path, fingerprint, tensors)
        except OSError as error:
            _warn_of_unwritable(path, error)
    return _read(path, fingerprint) or tensors


def _read(path: Path, fingerprint: str) -> Tensors | None:
    try:
        tensors = read_tensors(path)
        seal = tensors.pop("seal")
    except (OSError, ValueError, KeyError):
        return None
    if seal.tobytes() != _seal(fingerprint, tensors):
        return None
    release_pages(seal)  # checking has read weights that translating never will
    return tensors


def _write(path: Path, fingerprint: str, tensors: Tensors) -> None:
    with write_atomically(path) as file:
        write_tensors(file, {**tensors, "seal": np.frombuffer(_seal(fingerprint, tensors), np.uint8)})


def _seal(fingerprint: str, tensors: Mapping[str, Packed]) -> bytes:
    """A checksum of every byte, and the fingerprint. Damaged weights would still give fluent text."""
    checksum = 0
    for name, tensor in sorted(tensors.items()):
        checksum = crc32(f"{name} {tensor.dtype.str} {tensor.shape}".encode(), checksum)
        checksum = crc32(np.ascontiguousarray(tensor).data, checksum)
    return f"{checksum:08x} {fingerprint}".encode()


def _warn_of_unwritable(path: Path, error: OSError) -> None:
    log.warning(
        "cannot cache the converted model, so every start will be slow; set JETHRO_CACHE_DIR to a writable folder",
        folder=str(path.parent),
        reason=error.strerror,
    )
