"""A model of any of Mozilla's shapes with random weights, which `bergamot` can run too."""

import shutil
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from jethro_engine.loading.marian_file import MarianFile
from tests.engine.mozilla import marian_binary, tensor_sizes
from tests.support.mozilla import mozilla_model

_BYTES, _FLOAT32, _INT8 = 0x101, 0x404, 0x4101
_NAME = "model.enpt.intgemm.alphas.bin"
_ACTIVATION_SCALE = struct.pack("<f", 127 / 8)  # the peer quantises each product's input by a stored scale

Entry = tuple[int, tuple[int, ...], bytes]


def write_random_model(folder: Path, shape: Mapping[str, int]) -> Path:
    """The vocabulary, the shortlist and the other options are those of the tiny en-pt model."""
    shutil.copytree(mozilla_model("en-pt"), folder)
    tiny = MarianFile((folder / _NAME).read_bytes())
    config = msgspec.yaml.decode(tiny["special:model.yml"].tobytes().rstrip(b"\0")) | shape
    text = msgspec.yaml.encode(config) + b"\0"
    entries = {"special:model.yml": (_BYTES, (len(text),), text), **dict(_random_entries(config))}
    entries["none_QuantMultA"] = _FLOAT32, (1, 1), _ACTIVATION_SCALE
    entries["Wemb_QuantMultA"] = _INT8, (1, 1), b"\x7f" + struct.pack("<f", 8)
    (folder / _NAME).write_bytes(marian_binary(entries))
    return folder


def _random_entries(config: Mapping[str, Any]) -> Iterator[tuple[str, Entry]]:
    random = np.random.default_rng(0)
    for name, size in tensor_sizes(config):
        if size[0] == 1:
            values = random.normal(name.endswith("scale"), 0.1, size).astype("<f4")
            if name == "decoder_ff_logit_out_b":
                values[0, 0] = -2000  # the end token's
                values[0, 50:] -= 1000  # so that the likeliest token is in every shortlist
            yield name, (_FLOAT32, size, values.tobytes())
            continue
        values = random.standard_normal(size, np.float32)
        if name == "Wemb":  # as in a trained model, a few directions hold most of it, and one token tends to stand out
            values *= 4 * np.exp(-np.arange(size[1], dtype=np.float32) * 12 / size[1])
        else:
            values *= size[0] ** -0.5
            yield f"{name}_QuantMultA", (_FLOAT32, (1, 1), _ACTIVATION_SCALE)
        scale = 127 / np.abs(values).max()
        yield name, (_INT8, size, np.rint(values * scale).astype(np.int8).tobytes() + struct.pack("<f", scale))
