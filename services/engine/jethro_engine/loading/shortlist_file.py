"""Reads Marian's binary lexical shortlist, which lists the likely target tokens for each source token.

All numbers are little-endian. The file has a header of six 64-bit numbers, a 64-bit offset for each list and for the
end of the last, and then the lists' 32-bit tokens.
"""

import struct

import numpy as np

from jethro_engine.network.operations import Packed

_HEADER = struct.Struct("<6Q")
_MAGIC = 0xF11A48D5013417F5
_LONGEST_LIST = 200  # Mozilla's have up to 50 tokens, and a few have 100


def read_shortlist(content: bytes, source_size: int, target_size: int) -> Packed:
    """Return a row for each source token, padded with token 0. Raise `ValueError` if the file is malformed."""
    if len(content) < _HEADER.size:
        raise ValueError("it is cut short")
    magic, _checksum, _common, _best, offset_count, token_count = _HEADER.unpack_from(content)
    if magic != _MAGIC:
        raise ValueError("it is not in Marian's binary format")
    if len(content) != _HEADER.size + 8 * offset_count + 4 * token_count:
        raise ValueError("its header does not match its data")
    offsets = np.frombuffer(content, "<u8", offset_count, _HEADER.size)
    tokens = np.frombuffer(content[_HEADER.size + offsets.nbytes :], "<u4")
    if not 1 < offset_count <= source_size + 1 or tokens.max(initial=0) >= target_size:
        raise ValueError("it is for other vocabularies")
    lengths = np.diff(offsets)  # unsigned, so one that falls is huge
    if offsets[0] or offsets[-1] != token_count or lengths.max() > _LONGEST_LIST:
        raise ValueError("its lists are out of order or too long")
    table = np.zeros((source_size, int(lengths.max())), np.uint16 if target_size <= 2**16 else np.int64)
    table[: len(lengths)][np.arange(table.shape[1]) < lengths[:, None]] = tokens
    return table
