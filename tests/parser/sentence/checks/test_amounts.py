"""A number keeps its sign, currency, unit and scale, and gains none."""

import re

import pytest

from jethro.pair import Pair
from jethro_parser.sentence.checks import find_faults
from tests.parser.engine import MOSES, NEURAL, translate

CASES = [
    ("en-fr", "It is £3.50.", ["C'est 3,50 £.", "C'est 3,50 livres."], ["C'est 3,50 $.", "C'est 3,50.", "3,50 euros"]),
    ("en-fr", "It is -$45.20.", ["-45,20 $", "-45,20 dollars", "−45,20 USD"], ["45,20 dollars"]),
    ("en-de", "It is -2.4 million.", ["-2,4 Mio."], ["-2,4 Mio. Euro", "2,4 Millionen"]),
    ("en-de", "It fell to –5 °C.", ["auf -5 °C", "auf -5 Grad"], ["auf 5 °C", "auf -5 °F"]),
    ("en-de", "They paid £45m.", ["45 Mio. Pfund", "45 Millionen £"], ["45 £", "45 Mio. Euro"]),
    ("en-de", "It is 30 feet high.", ["30 Fuß hoch", "30 ft hoch"], ["30 Meter hoch", "30 m hoch", "9 Meter hoch"]),
    ("en-de", "It takes 10 minutes.", ["10 Minuten", "10 Gehminuten"], ["10 Stunden"]),
    ("en-de", "It weighs 1,500 kg.", ["1.500 kg", "1500 Kilogramm"], ["1,500 kg", "1.500 g"]),
    ("en-de", "Get version 1.125.", ["Hol Version 1.125."], ["Hol Version 1.126."]),
    ("en-de", "2 in 5 agree.", ["2 von 5 stimmen zu."], []),
    ("en-fr", "From £10 to £15.", ["De 10 à 15 livres."], ["De 10 à 15 euros."]),
    ("fr-en", "J'ai lu 5 livres.", ["I read 5 books."], ["I read 5 euros."]),
    ("fr-en", "Il y a 5 nouveaux cas.", ["There are 5 new cases."], []),
    ("en-ru", "It is 5 miles away.", ["в 5 милях отсюда"], ["в 5 километрах отсюда"]),
    ("en-ja", "It costs $20.", ["20ドルです"], ["20円です", "20ユーロです"]),
    ("zh-en", "价格是20欧元。", ["It is 20 euros.", "It is €20."], ["It is $20."]),
    ("en-de", "It is two miles away.", ["zwei Meilen entfernt"], ["2 km entfernt", "zwei Kilometer entfernt"]),
    ("en-de", "Seventy-five came.", ["Fünfundsiebzig kamen.", "75 kamen."], ["Siebzig kamen.", "57 kamen."]),
    ("en-de", "The seven judges met.", ["Die sieben Richter trafen sich."], ["Die Richter trafen sich."]),
    ("en-fr", "Some forty came.", ["Une quarantaine est venue."], ["Certains sont venus."]),
    ("en-de", "It is minus three.", ["Es sind -3."], ["Es ist minus."]),
    ("en-de", "Seven Sisters is near.", ["Seven Sisters ist nah."], []),
    ("en-de", "The two agreed.", ["Beide stimmten zu."], []),
    ("en-de", "8 people", ["acht Leute", "achtköpfig"], ["Achtung, Leute"]),
    ("en-de", "at 9:30 pm", ["um 21:30 Uhr"], ["um 09:30"]),
    ("de-en", "um 09:30", ["at 9:30 am"], ["at 9:30 pm"]),
    ("ja-en", "令和5年に", ["in 2023"], ["in 2024"]),
    ("en-de", "It is at 3 pm CET.", ["um 15 Uhr CET", "um 15 Uhr MEZ"], ["um 15 Uhr", "um 15 Uhr EST"]),
    ("en-fr", "Export to PNG", ["Exporter en PNG"], ["Exporter en GNC", "Exporter"]),
]


@pytest.mark.parametrize(("pair", "source", "right", "wrong"), CASES)
def test_only_the_same_amount_passes(pair, source, right, wrong):
    assert [each for each in right + wrong if not any(find_faults(source, each, Pair.parse(pair)))] == right


@pytest.mark.parametrize(
    ("source", "given", "mended"),
    [
        ("The wall is 30 feet high.", "Die Wand ist 30 Meter hoch.", "Die Wand ist 30 Fuß hoch."),
        ("It costs £19.95.", "Es kostet 19,95 Euro.", "Es kostet 19,95 £."),
        ("It weighs 1,500 kg.", "Es wiegt 1,500 kg.", "Es wiegt 1.500 kg."),
        ("It is {distance} miles away.", "Es ist X1 km entfernt.", "Es ist {distance} Meilen entfernt."),
    ],
)
def test_a_plain_fault_is_mended_where_it_stands(source, given, mended):
    run = translate(source, lambda _: given)
    assert (run.text, len(run.sent), run.warnings) == (mended, 1, [])


@pytest.mark.parametrize("kind", [MOSES, NEURAL, (NEURAL, NEURAL)])
def test_a_hidden_amount_comes_back_as_the_target_writes_it(kind):
    def engine(text):
        hidden = re.search(r"(X|zqx)\d", text)
        return f"Saldo {hidden[0] if hidden else '45 Dollar'}"

    engines = (engine, engine) if isinstance(kind, tuple) else engine
    assert translate("Solde -$45", engines, kind=kind, pair="fr-de").text in ("Saldo -45\xa0$", "Saldo -$45")


def test_a_converted_unit_is_not_let_through_by_hiding_its_number():
    answers = iter(["Es ist 9 Meter hoch.", "Es ist X1 Meter hoch."])
    assert translate("It is 30 feet high.", lambda _: next(answers)).text == "Es ist 30 Fuß hoch."


def test_an_amount_that_cannot_be_mended_keeps_its_source():
    answers = iter(["Es ist 9 Meter hoch.", "Nichts.", "Es ist", "Meter hoch."])
    run = translate(
        "It is 30 feet high.", lambda text: {"It is": "Es ist", "feet high.": "Meter hoch."}.get(text) or next(answers)
    )
    assert (run.text, [each.reason for each in run.warnings]) == ("It is 30 feet high.", ["amount_changed"])


@pytest.mark.parametrize(("alone", "expected"), [("ONU", "Selon l'ONU"), ("UN", "Selon UN")])
def test_a_new_acronym_stands_unless_the_engine_copies_the_old_one_alone(alone, expected):
    answers = {"Says the UN": "Selon l'ONU", "UN": alone, "Says the X1": "Selon X1"}
    assert translate("Says the UN", answers.get, pair="en-fr").text == expected


def test_a_short_sentence_in_capitals_is_translated_around_its_term():
    run = translate("OLD WINDOW", lambda text: text.replace("Old", "Altes"), glossary={"window": "Fenster"})
    assert run.text == "ALTES Fenster"
