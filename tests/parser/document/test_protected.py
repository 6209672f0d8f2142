import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jethro_parser.dialects.moses import MosesDialect
from jethro_parser.document.protected import _blank_icu_arguments
from tests.parser.engine import MOSES, NEURAL, translate

SPANS = [
    "https://example.org/green-house/a_b?page=two&lang=en#top",
    "https://en.wikipedia.org/wiki/Moses_(disambiguation)",
    "www.example.org",
    "example.com/help",
    "help-desk+x@mail.example.com",
    "192.0.2.1:8080",
    "/usr/local/bin",
    r"C:\Users\ann",
    "👩🏽‍🔧",
    "❤️",
    "🇪🇸",
    "1️⃣",
    "{{ order.number }}",
    "{0}",
    "{name:>8}",
    "${HOME}",
    "{price, number, ::currency/EUR}",
    "{day, date}",
    "%s",
    "%(count)d",
    "%1$.2f",
    "&amp;",
    "<br/>",
    "\x1b[31m",
    "bit.ly/AbC",
    "ejemplo.com.mx",
    "@ann_b",
    "$name",
    "[[city]]",
    ":user_name",
    "%days%",
    "%%first name%%",
    "*|FNAME|*",
    "%#@files@",
    "$t(app.name)",
    '<input required a="1" ' + 'b="2" ' * 30 + "disabled>",
    '<a href="x y">',
    "10:30",
    "7:05:59",
    "-" * 500,
    "max_line_length",
    "__init__",
    "std::vector",
    "os.getcwd()",
    "setup.py",
    "--dry-run",
]


def scramble(text):
    """Destroys whatever it is shown, but for placeholders."""
    return " ".join(word if re.fullmatch(r"(X|zqx)\d+\W?", word) else "wort" for word in reversed(text.split()))


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
@pytest.mark.parametrize("span", SPANS)
def test_a_span_comes_back_unchanged(span, kind):
    assert translate(f"now {span} is here", scramble, kind=kind).text == f"wort wort {span} wort"


@pytest.mark.parametrize("span", ["𝔘𝔫𝔦", "10\xa0000", "DOTMULTI"])
def test_more_is_protected_from_moses(span):
    assert translate(f"now {span} is here", scramble, kind=MOSES).text == f"wort wort {span} wort"


def test_punctuation_after_an_address_is_not_part_of_it():
    assert translate("Go (to https://example.org/a), or https://example.org/b.").sent == ["Go (to X1), or X2."]


@pytest.mark.parametrize(
    "text",
    [
        "Up 5% since May, 10%ig.",
        "I said --well, no.",
        "A _fine_ day.",
        "Note:read this, 20%-30% more :) now.",
    ],
)
def test_prose_is_not_taken_for_a_span(text):
    assert translate(text).sent == [text]


@pytest.mark.parametrize("text", ["<Please enter your name>", "It is <ten and >zero."])
def test_prose_in_angle_brackets_is_not_taken_for_a_tag(text):
    assert translate(text).sent == [text.replace("<", "X1 ")]


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("See https://example.com—it is good.", "See X1—it is good."),
        ("See https://example.com...and more.", "See X1...and more."),
        ("请发邮件到bob@example.com了解。", "请发邮件到 X1 了解。"),
        ("请访问https://example.com了解。", "请访问 X1 了解。"),
    ],
)
def test_an_address_does_not_swallow_the_words_that_touch_it(text, sent):
    assert translate(text, pair="en-de" if "See" in text else "zh-de").sent == [sent]


@pytest.mark.parametrize("text", ["A <i>big</i> one", "A %s of %d now"])
def test_tags_and_positional_variables_keep_their_order(text):
    run = translate(text, lambda sent: "X2 X1" if "X1" in sent else sent)
    assert run.text == text


@given(
    st.lists(
        st.sampled_from([*SPANS, *"aZé.-:, ℹ©1X%$d", "www", "com", "a" * 63, "." * 7, "DOT", "MULTI", "mailto", "()"]),
        max_size=6,
    )
)
@settings(max_examples=1000)
def test_the_quick_look_for_spans_misses_none(parts):
    text, protector = "".join(parts), MosesDialect.protector
    assert bool(protector.find(text)) == bool(protector._pattern.search(_blank_icu_arguments(text)))


def test_spans_may_change_places():
    assert translate("From {a} to {b} now", lambda _: "Nach X2 von X1").text == "Nach {b} von {a}"


@pytest.mark.parametrize(("kind", "lookalike"), [(NEURAL, "X1"), (MOSES, "zqx1")])
def test_text_that_looks_like_a_placeholder_is_not_mistaken_for_one(kind, lookalike):
    assert translate(f"a {{b}} c {lookalike} d", scramble, kind=kind).text == f"wort {lookalike} wort {{b}} wort"


@pytest.mark.parametrize("damage", ["", "X1 X1", "X7", "Y1"])
def test_where_an_engine_damages_a_placeholder_the_text_around_it_is_translated_apart(damage):
    run = translate("Write to a@example.org, or call.", lambda text: text.upper().replace("X1", damage))
    assert (run.text, run.warnings) == ("WRITE TO a@example.org, OR CALL.", [])


@pytest.mark.parametrize("closed", [0, 1, 30_000])
def test_nested_icu_arguments_are_read_once(closed):
    opening = "{n, plural, other {a "
    text, started = opening * 30_000 + "}}" * closed, time.process_time()
    spans = MosesDialect.protector.find(text)
    assert spans == ([(len(opening) * (30_000 - closed), len(text))] if closed else [])
    assert time.process_time() - started < 20  # reading on from each would take many minutes
