import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro.v1.balancer_pb2 import EngineOptions
from jethro_balancer.engines import kinds
from jethro_balancer.scheduling.job import Extras
from tests.parser.engine import MOSES, translate
from tests.support.standin import NOT_ACCEPTED


def moses(source, engine=lambda text: text + " ", pair="es-en", **options):
    return translate(source, engine, kind=MOSES, pair=pair, **options)


def test_text_is_tokenised_escaped_and_lowercased():
    assert moses('Dijo: "A|b" [1] & Más.').sent == ["dijo : &quot; a &#124; b &quot; &#91; 1 &#93; &amp; más ."]


def test_accents_are_composed_and_typed_dashes_split():
    assert moses("--Si\u0301--murmuró--.").sent == ["-- sí -- murmuró -- ."]


def test_a_cased_model_keeps_and_gives_its_own_case():
    run = moses("El rey David.", lambda _: "der König David . ", cased=True)
    assert (run.sent, run.text) == (["El rey David ."], "Der König David.")


@pytest.mark.parametrize(
    "source",
    [
        "It’s “fine”, and/or C++ is _very_ good…",
        "Use a|b, x[1] or f(x)=3*y for $5 (about 4,50 €).",
        "--No puedo--murmuró--, «claro».",
        "NASA and McDonald sold an iPhone to O'Brien at 10:30.",
        "PLEASE CLOSE THE WINDOW",
        "iPhone sales rose 5%.",
        "Hello😀world {a}{b}, ok",
    ],
)
def test_copied_words_come_back_as_they_were(source):
    assert moses(source, pair="en-en").text == source
    # A changed word makes the rest go through the detokeniser and the restoring of case.
    run = moses(source.replace(" ", " OH ", 1), lambda text: text.replace(" oh ", " ah "), pair="en-en")
    assert re.sub(" (ah|AH) ", " ", run.text) == source


@pytest.mark.parametrize(
    ("source", "translation", "links", "expected"),
    [
        ("Y dijo Dios a Moisés.", "and god said to moses .", "0-0 1-2 2-1 3-3 4-4", "And God said to Moses."),
        ("Vi a Egipcios.", "then i saw the egyptians .", "0-1 0-2 2-3 2-4", "Then I saw the Egyptians."),
        ("Dijo: Sea la luz.", "he said : let there be light .", "0-1 2-3 2-5 4-6", "He said: Let there be light."),
        ("No puedo.", "there is no way .", "0-2 1-3", "There is no way."),
        ("Golfín vino.", "then golfín came .", "0-1 1-2", "Then Golfín came."),
        ("Vio la ONU.", "he saw the un .", "0-1 1-2 2-3", "He saw the UN."),
        ("Vio a Nela.", "he saw nela .", "", "He saw Nela."),
        ("y luego,", "and then ,", "0-0 1-1 9-9", "and then,"),
    ],
)
def test_case_follows_the_alignment(source, translation, links, expected):
    alignment = [tuple(map(int, link.split("-"))) for link in links.split()]
    assert moses(source, lambda _: (translation, alignment)).text == expected


def test_german_nouns_are_not_names():
    assert (
        moses("Das Haus steht.", lambda _: ("the house stands .", [(1, 1)]), pair="de-en").text == "The house stands."
    )


def test_french_elision_and_spacing():
    run = moses("Is it the friend?", lambda _: "est-ce l&apos; ami ? ", pair="en-fr")
    assert run.text == "Est-ce l'ami ?"


HOSTILE = st.sampled_from(
    [*"ab |<>[]&'\"\t\xa0\x01\ufffe😀𝔘.", "[1]", "<dlt x/>", "||||", "&#91;", " @-@ ", "DOTMULTI"]
)


def is_text(source):
    return "\0" not in source and sum(character < " " for character in source) < 4


@given(st.lists(HOSTILE | st.text(max_size=4), max_size=40).map("".join).filter(is_text))
def test_nothing_fatal_is_sent_and_nothing_is_lost(source):
    def content(text):
        return re.sub(r"\s", "", unicodedata.normalize("NFC", text)).replace("’", "'")

    run = moses(source, lambda text: f"{text} zzz", cased=True, line_breaks="keep")
    assert not [
        text for text in run.sent if kinds.MOSES.objection(text, Extras(), EngineOptions()) or NOT_ACCEPTED.search(text)
    ]
    assert content(run.text).casefold().replace("zzz", "") == content(source).casefold().replace("zzz", "")
