import struct

import pytest

from jethro_engine.loading.shortlist_file import read_shortlist


def shortlist(offsets=(0, 2, 2, 3), tokens=(4, 5, 6), magic=0xF11A48D5013417F5):
    counts = len(offsets), len(tokens)
    return struct.pack("<6Q{}Q{}I".format(*counts), magic, 0, 50, 50, *counts, *offsets, *tokens)


def test_each_source_token_gets_a_padded_row():
    assert read_shortlist(shortlist(), source_size=4, target_size=7).tolist() == [[4, 5], [0, 0], [6, 0], [0, 0]]


def test_a_large_vocabulary_keeps_its_tokens():
    assert read_shortlist(shortlist((0, 1), (70_000,)), 1, 70_001).tolist() == [[70_000]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cut short"),
        (shortlist()[:-1], "does not match"),
        (shortlist(magic=1), "format"),
        (shortlist(tokens=(4, 5, 7)), "other vocabularies"),
        (shortlist(offsets=(0, 1, 2, 3, 3, 3)), "other vocabularies"),
        (shortlist((), ()), "other vocabularies"),
        (shortlist(offsets=(0, 2, 1, 3)), "out of order"),
        (shortlist(offsets=(1, 2, 2, 3)), "out of order"),
        (shortlist((0, 201), [1] * 201), "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_is_refused(content, message):
    with pytest.raises(ValueError, match=message):
        read_shortlist(content, source_size=4, target_size=7)
