"""Damage that the fuzzer has found a reader to miss, or to answer with the wrong error or too much memory."""

import tracemalloc

import pytest

from jethro_engine.families.vocabulary import Pieces
from jethro_engine.loading.pytorch_file import read_pytorch_file
from jethro_engine.loading.safetensors_file import read_tensors
from tests.fuzz.groups.models import INDEX, around_index, small_vocabulary

ARCHIVE, OLD_FORMAT = around_index(INDEX % b"Float")


@pytest.mark.parametrize(
    "header",
    [b'{"a": ' + b"[" * 5000, b'{"a": {"dtype": "U8", "shape": [4], "data_offsets": [-4, 0]}}'],
    ids=["deep", "weights that are the header's own bytes"],
)
def test_a_bad_safetensors_header(tmp_path, header):
    (path := tmp_path / "model").write_bytes(len(header).to_bytes(8, "little") + header)
    with pytest.raises(ValueError, match=r"unexpected safetensors header|outside the file"):
        read_tensors(path)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(OLD_FORMAT[:-24], id="cut where a storage starts"),
        pytest.param(b"Nr\0\0\0\1.", id="an object numbered 16 million"),
        pytest.param(
            around_index((INDEX % b"BFloat16").replace(b"I2\nI3\nt(I3", b"I9999999\nI3\nt(I0"))[0], id="stride 0"
        ),
        pytest.param(ARCHIVE[:30] + ARCHIVE[60:], id="a part before the archive's start"),
    ],
)
def test_a_bad_pytorch_file(tmp_path, content):
    (path := tmp_path / "model").write_bytes(content)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="not a PyTorch checkpoint"):
            read_pytorch_file(path)
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("ids", [{"<unk>": 0, "a": 1.5}, {"<unk>": 0, "a": -1}, {"a": 1}])
def test_a_bad_table_of_pieces(ids):
    with pytest.raises(ValueError, match="a vocabulary needs"):
        Pieces(small_vocabulary(), ids)
