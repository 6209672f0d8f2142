"""Where inline tags go. Each case gives an engine's translation and its alignment, as source-target pairs."""

import pytest

from tests.parser.engine import MOSES, NEURAL, ByCharacters, reverse, translate


def engine(translation, links, counting=list):
    return lambda _: (translation, counting(tuple(map(int, link.split("-"))) for link in links.split()))


@pytest.mark.parametrize(
    ("source", "translation", "links", "expected"),
    [
        ("a <b>red</b> <i>car</i>.", "une voiture rouge.", "0-0 1-2 2-1", "une <i>voiture</i> <b>rouge</b>."),
        ("Click <b>Save</b>.", 'Klicken Sie auf "Sichern".', "0-0 0-1 1-3", 'Klicken Sie auf "<b>Sichern</b>".'),
        ("<b>Hello all</b>!", "Na, hallo zusammen!", "0-1 1-2", "<b>Na, hallo zusammen</b>!"),
        ("the <b>Acme</b> API", "die Acme-API", "0-0 1-1 2-1", "die <b>Acme</b>-API"),
        ("<a>big <b>old</b></a> dog", "chien vieux gros", "0-2 1-1 2-0", "chien <a><b>vieux</b> gros</a>"),
        ("<b>turn off</b> the light", "mach das Licht aus", "0-0 1-3 2-1 3-2", "<b>mach</b> das Licht aus"),
        ("my <b>garden</b> <i>tools</i>", "meine Gartengeräte", "0-0 1-1 2-1", "meine <b>Garten</b><i>geräte</i>"),
        ("the <b>theme</b>’s state", "Stand des Themas", "0-1 1-2 2-0", "Stand des <b>Themas</b>"),
        ("hit <b>Add to it</b>", 'drück mal "Dazu geben"', "0-0 1-1 1-3 3-2", 'drück <b>mal "Dazu geben"</b>'),
        ("<b>O</b>nce more", "Noch einmal", "0-1 1-0", "Noch <b>e</b>inmal"),
        ("<b>h</b><i>or</i><u>se</u> x", "y Pferd", "0-1 1-0", "y <b>P</b><i>fe</i><u>rd</u>"),
        ("red<sup>1</sup> car now", "voiture rouge là", "0-1 1-0 2-2", "voiture rouge<sup>1</sup> là"),
        ("see <a><img></a> now", "nun X1 sehen", "0-0 1-0 2-2", "nun <a><img></a> sehen"),
        ("<b>bold </b>text", "Text fett", "0-1 1-0", "Text <b>fett</b>"),
        ("Pay <b>1</b>0 now", "Nun 10 zahlen", "", "Nun <b>1</b>0 zahlen"),
        ("the 19<sup>th</sup> century", "das 19. Jahrhundert", "0-0 1-1 2-2", "das 19<sup>.</sup> Jahrhundert"),
        ("the 19<sup>th</sup> century", "das 19. Jahrhundert", "", "das 19<sup>.</sup> Jahrhundert"),
        ("the 121<sup>st</sup> day", "le 121e jour", "0-0 1-1 2-2", "le 121<sup>e</sup> jour"),
        ("the 3<sup>rd</sup> day", "der 3. Tag", "0-0 1-1 1-2", "der 3<sup>.</sup> Tag"),
        ("the 3<sup>rd</sup> day", "der dritte Tag", "0-0 1-1 2-2", "der dritte<sup></sup> Tag"),
        ("on <b>May 19<sup>th</sup></b>.", "am 19 Mai.", "0-0 1-2 2-1", "am <b>19<sup></sup> Mai</b>."),
        ("on the 19<sup>th</sup>.", "am 19.", "0-0 2-1", "am 19<sup></sup>."),
        ("go 100<b>km</b> now", "nun 100 km gehen", "0-3 1-1 1-2 2-0", "nun 100 <b>km</b> gehen"),
        ("<b>190</b><i>t</i>h day", "190 Tag", "0-0 1-1", "<b>190</b><i></i> Tag"),
        ("Ask <b>Annie</b> now", "Frag doch jetzt mal Annie", "", "Frag doch jetzt mal <b>Annie</b>"),
        ("one <b>two</b> three", "eins zwei drei", "", "eins <b>zwei</b> drei"),
        ("one <b>two</b> three", "eins zwei drei", "0-0 7-1 1-9", "eins <b>zwei</b> drei"),
    ],
)
def test_placing(source, translation, links, expected):
    assert translate(source, engine(translation, links), format="html").text == expected


@pytest.mark.parametrize(
    ("pair", "source", "translation", "links", "expected"),
    [
        ("en-zh", "I like <b>red</b> cars", "我喜欢红色汽车", "0-0 1-1 1-2 2-3 2-4 3-5 3-6", "我喜欢<b>红色</b>汽车"),
        ("zh-en", "我在<b>北京</b>工作", "I work in Beijing", "0-0 1-2 2-3 3-3 4-1 5-1", "I work in <b>Beijing</b>"),
    ],
)
def test_the_built_in_engine_aligns_each_character_of_an_unspaced_script(pair, source, translation, links, expected):
    run = translate(source, engine(translation, links, ByCharacters), format="html", pair=pair)
    assert (run.text, len(run.requests)) == (expected, 1)


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
def test_a_tag_across_sentences_stays_whole(kind):
    run = translate("one <b>two . Three</b> four", reverse, format="html", kind=kind, cased=True)
    assert run.text.count("<b>") == run.text.count("</b>") == 1
    assert run.text.index("<b>") < run.text.index("</b>")


def test_tags_follow_moses_tokens_through_escapes_and_accents():
    run = translate("Él dijo: «<b>si\u0301</b>» &amp; <i>no</i>", reverse, format="html", kind=MOSES, pair="es-en")
    assert run.sent == ["él dijo : « sí » &amp; no"]
    assert "<b>sío</b>" in run.text
    assert run.text.startswith("<i>Noo</i>")


def test_with_too_few_words_for_the_tags_each_is_translated_apart():
    run = translate("<a>to</a> <b>be</b> <i>or</i>", lambda text: "X" if " " in text else text * 2, format="html")
    assert run.text == "<a>toto</a> <b>bebe</b> <i>oror</i>"


def test_alignment_is_asked_for_only_where_a_tag_needs_it():
    run = translate("<p><b>All of it.</b><p>Run <code>x</code>\nnow.<p>Only <b>this</b>.", format="html")
    assert [request.align for request in run.requests] == [False, False, True]
