"""A sentence that comes back as it went is warned of, unless it should."""

import pytest

from tests.parser.engine import MOSES, NEURAL, translate


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
@pytest.mark.parametrize(
    ("source", "reasons"),
    [
        ("The children were playing in the garden.", ["copied"]),
        ("Royal Bank of Scotland Group", []),
        ("pip install jethro and more", []),
        ("Total = price * count for each row;", []),
        ("Sign in", []),
    ],
)
def test_only_a_copy_of_ordinary_words_is_a_fault(source, reasons, kind):
    run = translate(source, lambda text: text, kind=kind)
    assert (run.text, [each.reason for each in run.warnings]) == (source, reasons)


def test_a_piece_that_is_copied_is_warned_of():
    run = translate("The children were playing in {place}", lambda text: "Nichts" if "X1" in text else text)
    assert [each.reason for each in run.warnings] == ["copied"]
