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


@pytest.mark.parametrize(
    ("source", "first", "reasons"),
    [
        ("Bernard Vann: WW1 Victoria Cross cleric celebrated", "Bernard Vann: Geistlicher geehrt", ["copied"]),
        ("Bernard Vann, WW1 Victoria Cross", "Bernard Vann, Victoria Cross", []),
    ],
)
def test_a_headline_that_only_an_unsound_attempt_translates_is_warned_of(source, first, reasons):
    run = translate(source, lambda text: first if "WW1" in text else text)
    assert (run.text, [each.reason for each in run.warnings]) == (source, reasons)
