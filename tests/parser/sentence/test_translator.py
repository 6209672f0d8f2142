"""The checks on a translation, its alternatives and its alignment."""

import pytest

from jethro.v1 import common_pb2
from tests.parser.engine import MOSES, NEURAL, reverse, translate


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("It cost 1,477.73 euros.", "Es kostete 1.477,73 Euro."),
        ("It has 12,000 seats.", "Il a 12 000 places."),
        ("It has 12,000 seats.", "Es hat 12000 Plätze."),
        ("Two hundred came in the 1990s.", "200 kamen in den 1990ern."),
        ("On the 3rd at 5 pm.", "Am dritten um 17 Uhr."),
        ("We open at 8 pm and close at 11 pm.", "Wir öffnen um 20.00 Uhr und schließen um 23.00 Uhr."),
        ("Come at 7.30 pm or 9:30 p.m. today.", "Komm heute um 19.30 Uhr oder 21:30 Uhr."),
        ("From 9am to 5.30PM.", "De 9 h à 17 h 30."),
        ("At 12 am or 12 pm.", "Um 0 Uhr oder 12 Uhr."),
        ("At 8 pm, 20 came.", "Um 20.00 Uhr kamen 20."),
        ("At 8 pm, 8 came.", "Um 8 Uhr abends kamen 8."),
        ("Open 8-10 pm.", "Offen 20-22 Uhr."),
        ("Add .25 of it.", "Gib 0,25 davon zu."),
        ("It is 1.125 percent of 1,250.", "Es sind 1,125 Prozent von 1.250."),
        ("On May 21st, CO2 rose.", "Am 21. Mai stieg der CO2-Wert."),
    ],
)
def test_a_number_may_be_written_another_way(source, translation):
    run = translate(source, lambda _: translation)
    assert (run.text, run.sent) == (translation, [source])


IN_GERMAN = {"0.125": "0,125", "1.125": "1,125", "1,125": "1.125", "8 pm": "20:00", "8 am": "8:00", "12 am": "0:00"}
IN_GERMAN |= {"7.30 p.m.": "19:30", "9:30 pm": "21:30"}


@pytest.mark.parametrize(
    ("literal", "damaged"),
    [
        ("41177", "4117"),
        ("3.5", "35"),
        ("0.125", "125"),
        ("-5", "5"),
        (".5", "5"),
        ("-.5", "0,5"),
        ("1.125", "1125"),
        ("1,125", "1,12"),
        ("3rd", "4."),
        ("8 pm", "8 Uhr"),
        ("8 pm", "8 am"),
        ("8 pm", "20 Uhr 20 Uhr"),
        ("8 am", "20 Uhr"),
        ("12 am", "12 Uhr"),
        ("7.30 p.m.", "19 Uhr"),
        ("9:30 pm", "9:30 Uhr"),
        ("9:30 pm", "21:00 Uhr"),
        ("14", ""),
        ("14", "14 14"),
        ("getValue", "holeWert"),
    ],
)
def test_a_damaged_number_or_name_is_hidden_the_second_time(literal, damaged):
    run = translate(
        f"Of 77 we saw {literal} here.", lambda text: text.replace(literal, damaged).replace("saw", "sahen")
    )
    assert (run.text, run.warnings) == (f"Of 77 we sahen {IN_GERMAN.get(literal, literal)} here.", [])
    assert run.sent[1:] == ["Of 77 we saw X1 here."]


def test_the_third_time_it_is_translated_in_pieces_and_only_then_is_the_source_kept():
    def engine(text):
        return "nichts" if "14" in text or "X1" in text else text.upper()

    run = translate("We saw <b>14</b> of them.", engine, format="html")
    assert (run.text, run.warnings) == ("WE SAW <b>14</b> OF THEM.", [])
    run = translate("We saw <b>14</b> of them.", lambda text: "" if text == "We saw" else engine(text), format="html")
    assert (run.text, [each.kind for each in run.warnings]) == ("We saw <b>14</b> of them.", ["untranslated"])


def test_a_word_that_an_engine_attaches_does_not_become_part_of_an_address():
    assert translate("The https://a.org/b page", lambda _: "Die X1-Seite").text == "Die https://a.org/b Seite"


def test_text_in_capitals_is_left_to_the_engine():
    assert translate("CLOSE THE {X} WINDOW").sent == ["CLOSE THE X1 WINDOW"]


def test_alternatives_are_restored_distinct_undamaged_and_no_more_than_asked():
    candidates = ["a X1 7", "a X1 7", "no placeholder 7", "b X1 8", "b X1 7", "b X1 7 ", "c X1 7", "d X1 7"]
    run = translate("Run <code>x &lt; y</code> <b>7</b>", lambda _: candidates, format="html", alternatives=2)
    (sentence,) = run.result.sentences
    assert tuple(sentence) == ("Run x < y 7", "a x < y 7")
    assert [(each.translation, each.score) for each in sentence.alternatives] == [("b x < y 7", -4), ("c x < y 7", -6)]


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
def test_the_alignment_points_into_the_listed_texts(kind):
    options = {"format": "markdown", "include_sentences": True, "glossary": {"big cat": "Tiger"}, "kind": kind}
    (sentence,) = translate("a big cat ran `make all` at https://a.org/b today", reverse, **options).result.sentences
    assert [
        (
            sentence.source[each.source_start : each.source_end],
            sentence.translation[each.translation_start : each.translation_end],
        )
        for each in sentence.alignment
    ] == [
        ("a", "ao"),
        ("big cat", "Tiger"),
        ("ran", "rano"),
        ("make all", "make all"),
        ("at", "ato"),
        ("https://a.org/b", "https://a.org/b"),
        ("today", "todayo"),
    ]


def test_numbers_are_read_as_the_source_language_writes_them():
    assert translate("Es sind 1.125 am Tag.", lambda _: "It is 1125 a day.", pair="de-en").text == "It is 1125 a day."
    run = translate("Es sind 1,125 am Tag.", lambda text: text.replace("1,125", "1125"), pair="de-en")
    assert run.sent[1:] == ["Es sind X1 am Tag."]
    assert translate("Um 12 am Tor.", lambda _: "At 12 at the gate.", pair="de-en").text == "At 12 at the gate."


@pytest.mark.parametrize("variable", ["{{count}}", "{n}", "%d", "{{ user.count }}", "{fileCount}"])
def test_a_count_is_shown_as_a_number(variable):
    run = translate(f"You have {variable} alerts.", lambda _: "Você tem 137 alertas.")
    assert (run.sent, run.text) == (["You have 137 alerts."], f"Você tem {variable} alertas.")


@pytest.mark.parametrize("first", ["Tem alertas.", "Tem 137 e 137.", "Tem 1370.", "Tem 1.137.", "Tem 137,5.", ""])
def test_a_count_whose_number_is_damaged_gets_a_placeholder(first):
    answers = iter([first, "Tem X1 alertas."])
    assert translate("You have {count} alerts.", lambda _: next(answers)).text == "Tem {count} alertas."


def test_other_variables_are_not_counts():
    assert translate("Your {account} has {name} in {count}.").sent == ["Your X1 has X2 in X3."]


@pytest.mark.parametrize(
    ("reason", "expected", "warned"),
    [
        (common_pb2.WARNING_REASON_SPAN_DAMAGED, "Schreib {name} heute.", []),
        (common_pb2.WARNING_REASON_INVENTED, "Write {name} today.", ["invented"]),
    ],
)
def test_pieces_mend_a_sentence_that_the_engine_rejects_for_damage_and_no_other(reason, expected, warned):
    run = translate("Write {name} today.", lambda text: {"Write": "Schreib", "today.": "heute."}.get(text, reason))
    assert (run.text, [warning.reason for warning in run.warnings]) == (expected, warned)
