import pytest

from jethro.pair import Pair
from jethro_parser.dialects.neural import NeuralDialect
from jethro_parser.sentence.pivot import Step
from tests.parser.engine import answer, make_job, shift, translate
from tests.parser.inline.formats import expand


def check(template):
    """`word~` is translated, and `en→de` is a language that changes. Returns the warnings' messages."""
    source, expected = expand(template)
    run = translate(source.replace("→de", ""), shift, format="html")
    assert run.text == expected.replace("en→", "").replace("fr→", "")
    return [warning.message for warning in run.warnings]


@pytest.mark.parametrize(
    "template",
    [
        '<html lang="fr→de"><body><div lang="fr→de"><p>Hello~ there~',
        '<p>One~ said~</p><p lang="de-AT" title="Gut">Sehr <b>gut</b></p><p>Bye~',
        '<p>Say~ <i lang="de">guten Tag</i> now~',
        '<div lang="de">Hallo<p lang="en→de">Hello~</p>Tag</div>',
        '<p lang="">One~</p><p lang="und">Two~</p><p lang="{{ code }}">Three~</p><div lang="js">Four~</div>',
        '<ul><li><a lang="en" href=/en>English</a><li lang="fr"><a href=/fr><img src=f> Français</a><li>Help~</ul>',
        '<select><option lang="ro">Română<option lang="pt-BR">Português do Brasil<option lang=en>English</select>',
        '<a hreflang="fr">FR</a> <a hreflang="it">Italiano</a><p><a hreflang="fr">Read~ in~ French~</a>',
        '<li lang="en→de"><b>English~</b> is~ hard~</li><p>Learn~ <span lang="en→de">English~</span> now~',
    ],
)
def test_what_needs_no_warning(template):
    assert check(template) == []


@pytest.mark.parametrize(
    ("template", "language"),
    [
        ('<p lang="es" dir="ltr">El museo</p><p>Bye~', "Spanish"),
        ('<div xml:lang="es"><h1>El museo</h1></div>Bye~', "Spanish"),
        ('<p>It~ says~ <span lang="fr">ne <b>pas</b> fumer</span> here~', "French"),
        ('<p lang="de">Er sagt <q lang="en">good day</q>', "English"),
    ],
)
def test_a_third_language_stays_with_a_warning(template, language):
    assert [language in message for message in check(template)] == [True]


@pytest.mark.parametrize(
    "template",
    [
        '<button><span class="big material-icons-outlined" title="Bin~">delete</span> Remove~ it~</button>',
        '<a><mat-icon>search</mat-icon>Find~</a> <v-icon>home</v-icon> <i class="icon">menu</i>',
        '<span class="icon">Open~ the~ door~</span>',
        "<p>Children~<sup>a</sup> had~ water~<sup><a href=#b>b,c</a></sup> in~ 2019<sup>a</sup>",
        "<p><sup>a</sup>Adjusted~ for~ age~",
    ],
)
def test_icons_and_footnote_letters_stay(template):
    assert check(template) == []


@pytest.mark.parametrize(
    ("template", "place"),
    [
        ("<svg><text>Sales</text><text>Costs</text></svg><textarea>Write here</textarea>Hi~", "a drawing"),
        ("<textarea>Write here</textarea>", "a text area"),
        ("Hi~ <!-- open <p>More text", "never closed"),
        ('<iframe srcdoc="Hello"></iframe>', "srcdoc"),
    ],
)
def test_unread_text_raises_one_warning(template, place):
    assert [place in message for message in check(template)] == [True]


def test_a_block_that_is_translated_from_its_own_language_is_marked_anew():
    source = '<p>Hello</p><div lang="ar" dir="rtl"><p>مرحبا</p></div><p lang="es">Hola</p>'
    job, _ = make_job(source, format="html")
    job.translators.add("ar", [Step(Pair("ar", "de"), NeuralDialect())])
    output = ""
    while not job.is_done:
        for sentence in job.take(window=8):
            job.accept(answer(sentence, lambda _: "Hallo", obeys=True))
        while job.has_doubts:
            job.settle()
        output += job.release().text
    assert output == '<p>Hallo</p><div lang="de" dir="ltr"><p>Hallo</p></div><p lang="es">Hola</p>'
