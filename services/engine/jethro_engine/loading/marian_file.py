"""Reads Marian's binary format, in which Mozilla publishes its weights.

All numbers are little-endian. The file has a version and a count; four sizes for each tensor; all the names; all the
shapes; some padding, after its own length; and then all the data.
"""

import math
import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from jethro_engine.network.operations import Packed

_VERSION = 1
_BYTES, _FLOAT32, _INT8 = 0x101, 0x404, 0x4101  # the last is followed by a float32 to divide by


class _Entry(NamedTuple):
    kind: int
    shape: tuple[int, ...]
    data: memoryview


class MarianFile(Mapping[str, Packed]):
    """Tensors by name, each widened to float32 only when it is asked for. A malformed file raises `ValueError`."""

    def __init__(self, content: bytes) -> None:
        self._rest = memoryview(content)
        version, count = struct.unpack("<2Q", self._take(16))
        if version != _VERSION:
            raise ValueError("it is not in Marian's binary format")
        headers = list(struct.iter_unpack("<4Q", self._take(32 * count)))
        names = [bytes(self._take(length)).rstrip(b"\0").decode() for length, _, _, _ in headers]
        shapes = [struct.unpack(f"<{rank}I", data) for _, _, rank, _ in headers for data in [self._take(4 * rank)]]
        self._take(int.from_bytes(self._take(8), "little"))
        self._entries = {
            name: _Entry(kind, shape, self._take(size))
            for name, shape, (_, kind, _, size) in zip(names, shapes, headers, strict=True)
        }
        if self._rest or len(self._entries) != count:
            raise ValueError("its index does not match its data")

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Packed:
        kind, shape, data = self._entries[name]
        count = math.prod(shape)
        sizes = {_BYTES: count, _FLOAT32: 4 * count, _INT8: count + 4}
        if kind not in sizes:
            raise ValueError(f"{name} has the type {kind:#x}, which is neither float32 nor intgemm8")
        if len(data) < sizes[kind]:
            raise ValueError(f"{name} has less data than its shape needs")
        if kind != _INT8:
            return np.frombuffer(data, np.uint8 if kind == _BYTES else "<f4", count).reshape(shape)
        (multiplier,) = struct.unpack_from("<f", data, count)
        if not 0 < multiplier < math.inf:
            raise ValueError(f"{name} has no valid scale")
        values = np.frombuffer(data, np.int8, count) / np.float32(multiplier)
        # Every matrix but the embeddings is stored transposed.
        return values.reshape(shape) if "Wemb" in name else values.reshape(shape[::-1]).T

    def _take(self, size: int) -> memoryview:
        if size > len(self._rest):
            raise ValueError("it is cut short")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken
