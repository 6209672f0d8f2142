"""Reads the tensors of a `pytorch_model.bin`, in either of its formats, without PyTorch.

The file is a pickle, and a pickle can name any function to be called. Here a name resolves only to an inert record
of where a tensor lies, or to a dictionary. Any other name is an error, and nothing is ever imported.
"""

import io
import math
import mmap
import operator
import pickle
import pickletools
import struct
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jethro_engine.errors import ModelError
from jethro_engine.loading.safetensors_file import widen_bfloat16
from jethro_engine.network.operations import Packed

_OLD_MAGIC = 0x1950A86A20F9469CFC6C
_TYPES = {"FloatStorage": "<f4", "HalfStorage": "<f2", "BFloat16Storage": "<u2", "LongStorage": "<i8"}


class _Storage(NamedTuple):
    key: str
    code: str


class _Tensor(NamedTuple):
    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self._file = file
        self.storages: dict[str, _Storage] = {}

    def load(self) -> Any:
        """Look through the pickle first, since `pickle` takes as much memory as any length or index in it asks for."""
        start = self._file.tell()
        for count, (opcode, index, _) in enumerate(pickletools.genops(self._file)):
            if opcode.name.endswith("PUT") and int(index or 0) > count:
                raise ValueError("an object's number is too large")
        self._file.seek(start)
        return super().load()

    def find_class(self, module: str, name: str) -> Any:
        # Each function is made anew, since a pickle can also set attributes on what it has named.
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda storage, offset, shape, strides, *_: _Tensor(storage, offset, shape, strides)
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _TYPES:
                return _TYPES[name]
        raise ModelError(f"its weights hold {module}.{name}, which is no plain tensor; save them as safetensors")

    def persistent_load(self, identity: Any) -> _Storage:
        _, code, key, *_ = identity
        if code not in _TYPES.values():
            raise ValueError("a storage has no known type")
        return self.storages.setdefault(key, _Storage(key, code))


def read_pytorch_file(path: Path) -> dict[str, Packed]:
    """Raise ValueError if the file is malformed."""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        tensors, data = _read_archive(path, content) if content[:2] == b"PK" else _read_old_format(content)
        return {name: _array(tensor, data) for name, tensor in tensors.items() if isinstance(tensor, _Tensor)}
    except ModelError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise ValueError(f"not a PyTorch checkpoint ({type(error).__name__})") from None


def _read_archive(path: Path, content: mmap.mmap) -> tuple[Any, dict[str, memoryview]]:
    """Read the ZIP format. PyTorch never compresses, so the storages are mapped in place."""

    def stored(entry: zipfile.ZipInfo) -> memoryview:
        if entry.compress_type != zipfile.ZIP_STORED:
            raise ValueError("a storage is compressed")
        name_length, extra_length = struct.unpack_from("<26xHH", content, entry.header_offset)
        return memoryview(content)[entry.header_offset + 30 + name_length + extra_length :][: entry.file_size]

    with zipfile.ZipFile(path) as archive:
        (index,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
        unpickler = _Unpickler(io.BytesIO(archive.read(index)))
        tensors, folder = unpickler.load(), index.removesuffix(".pkl")
        return tensors, {key: stored(archive.getinfo(f"{folder}/{key}")) for key in unpickler.storages}


def _read_old_format(content: mmap.mmap) -> tuple[Any, dict[str, memoryview]]:
    """Read the format of OPUS-MT's files from 2020: five pickles, and then each storage after its length."""
    magic, _version, _system = (_Unpickler(content).load() for _ in range(3))
    if magic != _OLD_MAGIC:
        raise ValueError("wrong magic number")
    unpickler = _Unpickler(content)
    tensors, keys = unpickler.load(), _Unpickler(content).load()
    data, rest = {}, memoryview(content)[content.tell() :]
    for key in keys:
        end = 8 + int.from_bytes(rest[:8], "little") * np.dtype(unpickler.storages[key].code).itemsize
        data[key], rest = rest[8:end], rest[end:]
    return tensors, data


def _array(tensor: _Tensor, data: Mapping[str, memoryview]) -> Packed:
    """A view of the tensor in its storage. NumPy's own check of its bounds passes over an empty storage."""
    kind, storage = np.dtype(tensor.storage.code), data[tensor.storage.key]
    last = tensor.offset + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.strides, strict=True))
    count = math.prod(map(operator.index, tensor.shape))
    if count and (
        min(tensor.offset, *tensor.shape, *tensor.strides, 0) < 0 or max(last + 1, count) * kind.itemsize > len(storage)
    ):
        raise ValueError("a tensor does not fit in its storage")
    strides = [stride * kind.itemsize for stride in tensor.strides]
    array: Packed = np.ndarray(tensor.shape, kind, storage, tensor.offset * kind.itemsize, strides)
    return widen_bfloat16(array) if kind == np.uint16 else array
