import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.parser.engine import copy, reverse, shuffle, translate
from tests.parser.formats.docx import document, run
from tests.parser.inline.formats import FORMATS, expand, in_each_dialect, in_each_format, translate_as


@in_each_format
@in_each_dialect
@pytest.mark.parametrize(
    ("template", "sent"),
    [
        ("You~ must~ [u]sign~ it~[/u] and~ [B]go~[/b]", ["You must sign it and go"]),
        ("[b][i]Very~[/i][/b] good~", ["Very good"]),
        ("[list][*]Tea~[*]Cake~[/list]", ["Tea", "Cake"]),
        ("See~ <1>the~ help~</1> now~", ["See the help now"]),
        ("Click~ [X6X]here~[X14X] now~", ["Click here now"]),
        ("Read~ %1$sthe~ terms~%2$s now~", ["Read the terms now"]),
        ('[button color="red" size=big]Order~ now~[/button] [gallery ids="1,2"]', ["Order now"]),
        ("See~ [url=/a?b=1] our~ shop~ [/url] now~", ["See our shop now"]),
        ("[one_half]Tea~[/one_half][one_half]Cake~[/one_half] [shop_cart]", ["Tea", "Cake"]),
        ("[quote=ann]\n\nHello~ there~\n\n[/quote]", ["Hello there"]),
        ("[code]\n\nprint all rows\n\n[/code]", []),
    ],
)
def test_a_tag_holds_words_of_its_sentence(template, sent, format_, kind):
    source, expected = expand(template)
    text, result = translate_as(format_, source, kind=kind)
    assert (text, result.sent, result.warnings) == (expected, sent, [])


@pytest.mark.parametrize(
    "text", ["He go [sic] there [see below].", "It walk[s] and [t]he [re-elected] man [Applause]", "I <3 you"]
)
def test_prose_in_brackets_is_no_tag(text):
    assert translate(text).sent == [text]


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("Make a<1>new token</1>now", "Make a new token now"),
        ("The [b]H[/b]ouse", "The House"),
        ("Put it between <b> and </b> here", "Put it between X1 and X2 here"),
        ("Run [code]make all[/code] or <0/> as [X3X] says", "Run X1 or X2 as X3 says"),
        ("Click {0}here{1} now", "Click here now"),
        ("It took {0}h{1}m", "It took X1 h X2 m"),
        ("Give %d to %sthe man%s", "Give 137 to X2 man X3"),
        ("A %sWarning here", "A X1 Warning here"),
    ],
)
def test_what_an_engine_is_given(text, sent):
    assert translate(text).sent == [sent]


def test_tags_follow_their_words():
    assert translate("one [b]two[/b] <1>three</1>", reverse).text == "<1>threeo</1> [b]twoo[/b] oneo"


def test_a_tag_that_crosses_the_formats_own_keeps_its_place():
    source, expected = expand("one~ [b]two~ <i>three~[/b] four~</i>")
    assert translate_as("html", source)[0] == expected


def test_a_tag_is_written_as_the_source_spells_it():
    source, expected = expand('Say~ &quot;hi~&quot; [a b="c"]now~[/a] &lt;1&gt;too~&lt;/1&gt;')
    assert translate_as("html", source)[0] == expected


def test_a_tag_may_span_runs_of_a_word_document():
    source = document(run("See [u") + run("]this", "noProof") + run(" one", "b") + run("[/u] now"))
    assert translate(source, format="docx").sent == ["See this one now"]


SCRAPS = st.sampled_from(
    '[b] [/b] [i] [/i] [url=a] [/url] [code] [/code] [*] [sic] [X1X] <1> </1> <2/> {0} {1} %s [ ] = " :tada: \\n'
    " \u200b \u2068 \u2069 & Tea cake it. 12".split()
    + [" "] * 8
    + ["\n", "\n\n", "<b>", "</b>", "*"]
)
SOUP = st.lists(SCRAPS, max_size=25).map("".join)


@given(SOUP, st.sampled_from(FORMATS))
def test_any_soup_comes_back_from_a_copy_and_keeps_its_tags_in_a_translation(source, format_):
    def tags(text):
        return sorted(re.findall(r"\[/(?:b|i|url|code)\]|\[url=a\]|\[X1X\]|</1>|<2/>|\\n", text))

    assert translate_as(format_, source, copy)[0] == source
    if format_ != "markdown":  # which may escape a stray bracket
        assert tags(translate_as(format_, source, shuffle)[0]) == tags(source)
