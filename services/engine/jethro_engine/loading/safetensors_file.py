"""Files in the safetensors format.

Its own library copies what it reads into NumPy, lacks bfloat16 there, and aligns what it writes to
8 bytes. Mapped tensors load at once and are shared between processes, and the kernels want whole cache lines.
"""

import json
import mmap
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np

from jethro_engine.network.operations import Packed

_CACHE_LINE = 64
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "U16": "<u2", "I64": "<i8", "U8": "|u1"}


def read_tensors(path: Path) -> dict[str, Packed]:
    """Raise ValueError if the file is malformed."""
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    data_start = 8 + int.from_bytes(content[:8], "little")
    if data_start > len(content):
        raise ValueError("not a safetensors file")
    tensors = {}
    try:
        for name, entry in json.loads(bytes(content[8:data_start])).items():
            if name != "__metadata__":
                start, end = entry["data_offsets"]
                if not 0 <= start <= end <= len(content) - data_start:
                    raise ValueError(f"{name} lies outside the file")
                tensor = np.frombuffer(content[data_start + start : data_start + end], _TYPES[entry["dtype"]])
                if entry["dtype"] == "BF16":
                    tensor = widen_bfloat16(tensor)
                tensors[name] = tensor.reshape(entry["shape"])
    except (AttributeError, KeyError, RecursionError, TypeError) as error:
        raise ValueError(f"unexpected safetensors header ({error!r})") from None
    return tensors


def release_pages(tensor: Packed) -> None:
    """Take the whole file of a tensor that `read_tensors` gave out of resident memory. Pages return when read."""
    owner: object = tensor
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, memoryview) and isinstance(owner.obj, mmap.mmap):
        owner.obj.madvise(mmap.MADV_DONTNEED)


def widen_bfloat16(halves: Packed) -> Packed:
    return (halves.astype(np.uint32) << 16).view(np.float32)


def write_tensors(file: BinaryIO, tensors: Mapping[str, Packed]) -> None:
    # The format allows no gaps, so tensors that would put the next off its cache line go last.
    ordered = sorted(tensors.items(), key=lambda item: (item[1].nbytes % _CACHE_LINE > 0, -item[1].itemsize))
    type_names = {code: name for name, code in _TYPES.items()}
    entries, offset = {}, 0
    for name, tensor in ordered:
        span = (offset, offset := offset + tensor.nbytes)
        entries[name] = {"dtype": type_names[tensor.dtype.str], "shape": tensor.shape, "data_offsets": span}
    header = json.dumps(entries).encode()
    header += b" " * (-(8 + len(header)) % _CACHE_LINE)
    file.write(len(header).to_bytes(8, "little") + header)
    for _, tensor in ordered:
        file.write(np.ascontiguousarray(tensor).data)
