import re

import pytest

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
    "%s",
    "%(count)d",
    "%1$.2f",
    "&amp;",
    "<br/>",
    "\x1b",
]


def scramble(text):
    """Destroys whatever it is shown, but for placeholders."""
    return " ".join(word if re.fullmatch(r"(X|zqx)\d+\W?", word) else "wort" for word in reversed(text.split()))


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
@pytest.mark.parametrize("span", SPANS)
def test_a_span_comes_back_unchanged(span, kind):
    assert translate(f"now {span} is here", scramble, kind=kind).text == f"wort wort {span} wort"


@pytest.mark.parametrize("span", ["10:30", "7:05:59", "𝔘𝔫𝔦", "10\xa0000", "DOTMULTI"])
def test_more_is_protected_from_moses(span):
    assert translate(f"now {span} is here", scramble, kind=MOSES).text == f"wort wort {span} wort"


def test_punctuation_after_an_address_is_not_part_of_it():
    assert translate("Go (to https://example.org/a), or https://example.org/b.").sent == ["Go (to X1), or X2."]


def test_percentages_are_prose():
    assert translate("Up 5% since May, 10%ig.").sent == ["Up 5% since May, 10%ig."]


def test_spans_may_change_places():
    assert translate("From {a} to {b} now", lambda _: "Nach X2 von X1").text == "Nach {b} von {a}"


@pytest.mark.parametrize(("kind", "lookalike"), [(NEURAL, "X1"), (MOSES, "zqx1")])
def test_text_that_looks_like_a_placeholder_is_not_mistaken_for_one(kind, lookalike):
    assert translate(f"a {{b}} c {lookalike} d", scramble, kind=kind).text == f"wort {lookalike} wort {{b}} wort"


@pytest.mark.parametrize("damage", ["", "X1 X1", "X7", "Y1"])
def test_where_an_engine_damages_a_placeholder_the_text_around_it_is_translated_apart(damage):
    run = translate("Write to a@example.org, or call.", lambda text: text.upper().replace("X1", damage))
    assert (run.text, run.warnings) == ("WRITE TO a@example.org, OR CALL.", [])
