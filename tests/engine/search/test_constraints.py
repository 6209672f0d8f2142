"""Forced translations: the markup, and the search that honours it."""

from dataclasses import replace

import pytest

from jethro_engine.errors import MarkupError
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.constraints import Constraint
from jethro_engine.search.query import Query
from jethro_engine.text.markup import parse_markup
from jethro_engine.translation import Options
from jethro_engine.words import whole_phrase

MARKUP = Options(has_markup=True)


@pytest.mark.parametrize("phrases", [["Bude"], ["sehr alte Hütte", "Zylinderkopf"], ["Haus", "Haus"], ["Hau"], ["X7"]])
async def test_every_result_holds_phrases_that_the_model_would_not_write(engine, phrases):
    vocabulary = engine.model.vocabulary
    query = Query(vocabulary.frame(vocabulary.encode("The house is wonderful.")), SearchSettings(beam_size=8))

    def holds_all(found):
        text = vocabulary.decode(found.tokens)
        return all(len(whole_phrase(phrase).findall(text)) >= phrases.count(phrase) for phrase in phrases)

    assert not any(map(holds_all, await engine.search(query)))
    constrained = await engine.search(query._replace(constraint=Constraint(phrases, vocabulary)))
    assert constrained
    assert all(map(holds_all, constrained))


async def test_a_phrase_goes_where_it_fits(engine):
    vocabulary = engine.model.vocabulary
    source = vocabulary.frame(vocabulary.encode("The house is wonderful."))
    best, *_ = await engine.search(
        Query(source, SearchSettings(beam_size=8), constraint=Constraint(["Gebäude"], vocabulary))
    )
    assert vocabulary.decode(best.tokens) == "Das Gebäude ist wunderbar."


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('The <n translation="Rechner">computer</n> is slow.', "Der Rechner ist langsam."),
        ('The <n translation="house">house</n> is wonderful.', "house ist wunderbar."),  # it would translate this
        ('THE <n translation="iRechner">COMPUTER</n> IS SLOW.', " iRechner IST LANGSAM."),
        ('It costs <n translation="5 € &lt;netto&gt;">five euros</n> &amp; more.', "kostet 5 € <netto> "),
        ("<ne prob='1' translation='a||b'> one two </ne>", "a||b"),
        ('Ask <n translation="X1">him</n> about X1 and 東京.', "東京"),
        ('a <n translation="Wolke">cloud</n>-based service', "Wolke-"),
        ('The <n translation="">house</n> is wonderful.', "Das Haus ist wunderbar."),
    ],
)
async def test_forced_words_come_back_verbatim(engine, markup, expected):
    assert expected in (await engine.translate(markup, MARKUP))[0].text


async def test_the_search_is_constrained_where_the_model_would_inflect_a_phrase(engine):
    queries = []
    watched = replace(engine, search=lambda query: queries.append(query) or engine.search(query))
    (translation,) = await watched.translate('The roof of the <n translation="Haus">house</n> is red.', MARKUP)
    assert " Haus ist rot" in translation.text
    assert [bool(query.constraint) for query in queries[:2]] == [False, True]


async def test_every_alternative_holds_each_phrase_as_often_as_it_was_forced(engine):
    markup = "The {0}dog</n> saw the {0}cat</n>. The {0}cat</n> ran.".format('<n translation="Tier">')
    translations = await engine.translate(markup, Options(has_markup=True, count=4))
    assert len(translations) > 1
    assert {len(whole_phrase("Tier").findall(each.text)) for each in translations} == {3}


async def test_without_markup_tags_are_text(engine):
    assert "&amp;" in (await engine.translate("Write &amp; in the file."))[0].text


def test_only_references_are_unescaped_and_only_once():
    assert parse_markup("&amp;lt; &#124; &#x5b; &apos;&quot; R&D &copy;").text == "&lt; | [ '\" R&D &copy;"


@pytest.mark.parametrize(
    "markup",
    [
        "secret < b",
        '<n translation="a">secret',
        "<b>secret</b>",
        '<n translation="secret"> </n>',
        '<n translation="a"><n translation="b">secret</n></n>',
        "secret &#0;",
        "secret &#xd800;",
        "secret &#9999999;",
        '<n translation="a">secret</n>' * 1001,
    ],
    ids=range(9),
)
def test_bad_markup_is_refused_without_being_quoted(markup):
    with pytest.raises(MarkupError) as error:
        parse_markup(markup)
    assert "secret" not in str(error.value)
