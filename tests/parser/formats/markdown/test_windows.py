import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro import JethroError
from jethro_parser.formats.markdown import windows
from tests.parser.engine import make_job, shift, translate

BLOCKS = [
    "Tea [cake] and [jam][Cake][^a]",
    "[cake]: /u",
    "[^a]: Note\n\n    more",
    "```\nstay\n\n- here\n```",
    "```",
    "<!--\n\n# stay\n-->",
    "<div>\n- a",
    "- one\n- two\n\n  more",
    "> quote\nlazy",
    "|a|\n|-|\n|b|",
    "    code",
    "# Head é",
]


@given(st.lists(st.sampled_from(BLOCKS), max_size=8).map("\n\n".join), st.integers(1, 30))
def test_windows_change_nothing(source, length):
    whole = translate(source, shift, format="markdown").text
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "WINDOW_LENGTH", length)
        assert translate(source, shift, format="markdown").text == whole


def table(columns, rows, cells):
    return "|a" * columns + "\n" + "|-" * columns + "\n" + ("|1" * cells + "\n") * rows + "\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (table(512, 512, 1) * 80, "lack over 10000 cells"),
        ("> " + table(512, 512, 1).replace("\n", "\n> "), "lack over 10000 cells"),
        ("a" + "*a" * 500_000, "over 400000 lines and marks"),
        ("> - " * 300 + "a\n" * 1000, "--max-nesting"),
        ("<A />\n\n" + "{" * 5000, "never closed"),
        ("![" + "Go on. " * 20_000 + "](a)", "description"),
    ],
    ids=["tables", "quoted table", "marks", "nesting", "braces", "image"],
)
def test_what_would_cost_too_much_is_refused(source, message):
    with pytest.raises(JethroError, match=message):
        make_job(source, format="markdown")


def test_large_tables_and_short_rows_are_taken():
    source = table(100, 120, 100) + table(20, 100, 1)
    assert translate(source, format="markdown").text == source
