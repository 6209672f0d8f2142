"""Sentences that are not in their document's language."""

import pytest

from jethro.pair import Pair
from jethro_parser.dialects.neural import NeuralDialect
from jethro_parser.jobs.translators import MAX_OTHER_LANGUAGES, MAX_STEPS, Translators
from jethro_parser.sentence.pivot import Step
from jethro_parser.sentence.terms import Glossary
from tests.parser.engine import MOSES, NEURAL, shift, translate


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
@pytest.mark.parametrize(
    "german", ["Mein Paket ist leider nie angekommen.", "BITTE RUFEN SIE MICH MORGEN ZURÜCK.", "Wo ist der Bahnhof?"]
)
def test_a_sentence_in_the_target_language_stays_with_no_warning(german, kind):
    run = translate(f"She wrote this. {german} Please answer.", shift, kind=kind)
    assert (run.text, run.warnings) == (f"Sheo wroteo thiso. {german} Pleaseo answero.", [])


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("Merci beaucoup pour votre aide.", "French"),
        ("O computador que resolve o desafio ganha 50 bitcoins.", "Portuguese"),
        ("Il y a beaucoup de questions.", "French"),
        ("Non ho ancora ricevuto il mio ordine.", "Italian"),
        ("Я хочу отменить свой заказ сегодня.", "Russian"),
        ("注文した商品がまだ届いていません。", "Japanese"),
        ("لم أستلم طلبي حتى الآن يا سيدي.", "Arabic"),
    ],
)
def test_a_sentence_in_a_third_language_stays_with_a_warning_at_its_place(sentence, name):
    source = f"She wrote this.\n\n{sentence}\n"
    run = translate(source, shift)
    (warning,) = run.warnings
    assert run.text == f"Sheo wroteo thiso.\n\n{sentence}\n"
    assert (warning.kind, warning.reason, warning.line) == ("untranslated", "other_language", 3)
    assert source[warning.start : warning.end] == sentence
    assert f"in {name}, not English" in warning.message


@pytest.mark.parametrize(
    ("pair", "sentence"),
    [
        ("en-de", "Bon appétit"),
        ("en-de", "Jean-Luc Mélenchon, François Hollande and Ségolène Royal"),
        ("en-de", "He shrugged and said c'est la vie to all of us."),
        ("es-en", "Visita https://example.com/the/best/way/to/read/this/page ahora."),
        ("ru-de", "См. how to write a good commit message for the whole team."),
        ("haw-en", "Ua hele au i ka hale kūʻai i kēia kakahiaka."),
        ("nb-da", "Jeg vet ikke hva som skjedde med pakken min."),
    ],
)
def test_labels_names_and_borrowed_words_are_left_to_the_documents_language(pair, sentence):
    run = translate(sentence, shift, pair=pair)
    assert run.sent
    assert not run.warnings


def test_a_job_takes_only_so_many_further_routes():
    step = Step(Pair("en", "de"), NeuralDialect())
    translators = Translators(step.pair, [step, step], Glossary([]), always_align=False, is_detected=True)
    languages = ["fr", "es", "it", "pt", "nl"]
    for language in languages[:MAX_OTHER_LANGUAGES]:
        assert translators.find(language) is None
        translators.add(language, [step, step])
    assert translators.find(languages[MAX_OTHER_LANGUAGES - 1]).first_step == MAX_STEPS - 2
    assert "up to 5 languages" in translators.find(languages[-1]).problem.message


def test_a_close_language_is_told_apart_where_both_detectors_agree():
    run = translate("O cliente escreveu isto. No he recibido mi pedido todavía.", shift, pair="pt-en")
    assert [each.reason for each in run.warnings] == ["other_language"]
