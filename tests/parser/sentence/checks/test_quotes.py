"""Quotation marks and brackets stay paired."""

import pytest

from tests.parser.engine import translate


@pytest.mark.parametrize(
    ("source", "given", "mended"),
    [
        ('"It is noon."', "« Il est midi.", "« Il est midi. »"),
        ('"It is noon."', "Il est midi.", '"Il est midi."'),
        ('"It is noon," he said.', '"Il est midi, dit-il.', '"Il est midi", dit-il.'),
        ('He said: "It is noon."', 'Il dit : Il est midi."', 'Il dit : "Il est midi."'),
        ('"It is noon.', "« Il est midi. »", '"Il est midi.'),
        ("It is noon.”", "Il est midi.", "Il est midi.\xa0»"),
        ("It is noon (or so).", "Il est midi (environ.", "Il est midi (environ)."),
        ("(It is noon.", "Il est midi.", "(Il est midi."),
        ("In the '60s and '70s.", "Dans les années 60 et 70.", "Dans les années 60 et 70."),
        ("'We know that it will not change the boys' ways.", '"Rien ne change.', "'Rien ne change."),
        ('"Well, yes, he said "no,"" I say.', '"Il dit "non" dis-je.', '"Il dit "non"" dis-je.'),
        ("The boys' toys :)", "Les jouets", "Les jouets"),
        ('It is "noon".', "C'est l'« heure ».", "C'est l'« heure »."),
    ],
)
def test_a_translation_has_the_unmatched_marks_of_its_source_and_no_others(source, given, mended):
    assert translate(f"{source}\n\n***", lambda _: given, pair="en-fr").text == f"{mended}\n\n***"


def test_a_mark_that_has_no_partner_in_the_document_is_left_to_the_engine():
    assert translate('It is noon."\n', lambda _: "Il est midi.\xa0»", pair="en-fr").text == "Il est midi.\xa0»\n"


def test_a_quotation_of_several_sentences_closes_as_it_opened():
    answers = {"“It is cold.": '"Es ist kalt."', "Take a coat.”": "Nimm einen Mantel."}
    assert translate("“It is cold. Take a coat.”", answers.get).text == "„Es ist kalt. Nimm einen Mantel.“"
