import re
from collections import Counter

import html5lib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jethro import JethroError
from tests.parser.engine import MOSES, NEURAL, copy, reverse, shift, shuffle, translate
from tests.parser.formats.structure import html_structure, letters
from tests.support.shared import shared

SAMPLES = "sqlite-datatypes python-floatingpoint libffi-basics mdn-letter mdn-bears".split()


def html(source, engine=shift, **options):
    return translate(source, engine, format="html", **options)


def expand(template):
    """`word~` is translated, and all else stays."""
    return template.replace("~", ""), template.replace("~", "o")


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
@pytest.mark.parametrize("name", SAMPLES)
def test_real_pages(name, kind):
    source = shared(f"data/documents/{name}.html").read_bytes()
    assert html(source, copy, kind=kind, pair="en-en").result.content == source
    source = source.replace(b" five ", b" 5 ")  # the engine spoils the word, and the mend would be the digit
    run = html(source, shuffle, kind=kind, cased=True)
    assert html_structure(run.result.content) == html_structure(source)
    assert run.text.count("theo") > 0.8 * len(re.findall(r"\bthe\b", " ".join(run.sent))) > 0
    assert not run.warnings


@pytest.mark.parametrize(
    "template",
    [
        "<!DOCTYPE html><title>Tea~ &amp; cake~</title><P CLASS=a>One~<p>Two~<li>Three~",
        '<img alt="A~ cat~" src="a cat.png" title=\'Cat~\'><input placeholder="Name~" aria-label="Name~" name="Name">',
        '<meta name="Description" content="Fine~ tea~"><meta name="author" content="Ann Lee">',
        '<input type=submit value="Send~"><input type=submit name=op value="Send"><input value="Ann">',
        '<textarea placeholder="Write~">Some <b>text</b></textarea><select><option value=a>One~<option>Two~</select>',
        '<script>if (a<b) say("</p>Hello")</script><style>p > b {}</style><!-- a <b>note</b> --><p>Hi~',
        '<script><!-- write("<script>a</script>hello") //--></script>Hi~',
        "<pre>keep <b>this</b></pre>Run~ <code>make all</code> or~ <kbd>Esc</kbd>, <samp>ok</samp> <var>n</var> now~",
        '<p translate="no" title="Stay">Stay <b>here</b><p>Go~ <span class="a notranslate">Big Co</span> now~',
        "<div translate=no>Stay <span translate=yes>go~ now~</span> stay <p translate>Go~</p> stay</div>Go~",
        "<ul><li translate=no>Stay<ul><li>stay</ul>stay<li>Go~</ul>",
        "<table><tr><td class=notranslate>Stay<td>Go~<tr translate=no><td>Stay<tr><td>Go~</table>",
        "<p>Use~ <code>this<p>Go~ on~",
        "<p>Sloppy~ <b>bold~ <i>both~</b> slanted~</i> and~ </u>stray~ <font>open~",
        "Caf&eacute;~ &copy; here~&nbsp;&mdash; 5&nbsp;km~ 1 &lt; 2 &#x1F600; now~",
        "See~ https://example.org/?a=1&lang=en & more~ > less~",
        "<p>Hi~ {{ user.name | default: 'a > b' }}, {% if a < b %}yes~{% endif %} <%= x %>",
        "<p>Hi~ <?php echo '>'; ?> now~ <i class=icon></i> too~",
        '<a href="{{ url("a b") }}" title="Go~ {{ to }}">Go~</a>',
        '<p>An~ <svg aria-label="Icon~"><title>t</title><path d="M0"/></svg> and~ <math><mi>sin</mi></math> here~',
        "<p>It~ is~ 10<sup>3</sup> m~<sup>2</sup> here~.<sup><a href=#n>[1]</a></sup> Yes~",
        "---\ntitle: Stay here\n---\n<p>Go~",
        '<p>Go~ <a href="never closed>stay',
    ],
)
def test_what_is_translated(template):
    source, expected = expand(template)
    assert html(source).text == expected


@pytest.mark.parametrize(
    ("source", "sent"),
    [
        ("<p>\n\tIf it has not\n\tcome,   call\r\nus.\n</p>", ["If it has not come, call us."]),
        ("<p>See\n <a>\n  <b>\n   this\n  </b>\n </a>\n now.", ["See this now."]),
        ("The <b>h</b><i>or</i><u>se</u> is <!-- x -->ti<wbr>red.", ["The horse is tired."]),
        ("Ann Lee<br>High Street<br/>\nLeeds", ["Ann Lee", "High Street", "Leeds"]),
        ("We build the best<br>\nboats here.", ["We build the best boats here."]),
        ("<a>Home</a> | <a>About us</a><a><b>News</b></a>", ["Home", "About us", "News"]),
        ("<img src=a> Press <img src=b> to run <code>x</code>.", ["Press X1 to run X2."]),
        ("<label>Your name</label><label>Your address</label>", ["Your name", "Your address"]),
        ("<x-tab>FAQ</x-tab><x-tab><b>help</b></x-tab>", ["FAQ", "help"]),
        ("<strong>Opening hours</strong><small>Closed on Sundays</small>", ["Opening hours", "Closed on Sundays"]),
        ("<strong>Price</strong><small>Monthly</small>", ["Price", "Monthly"]),
        ("<b>Opening Hours</b>Closed today", ["Opening Hours", "Closed today"]),
        ("Opening hours<b>Closed</b>", ["Opening hours", "Closed"]),
        ("<label>Name</label>Required", ["Name", "Required"]),
        ("Use <b>Java</b>Script on an i<b>Phone</b> now", ["Use JavaScript on an iPhone now"]),
        ("See <b>You</b><i>Tube</i> or Git<wbr>Hub", ["See YouTube or GitHub"]),
        ('Read more<span class="sr-only">about our prices</span>', ["about our prices", "Read more"]),
        ("The car <i hidden>is <b>cheap</b> </i>is fast.", ["is cheap", "The car is fast."]),
        ('We <i style="display: none">do <b><u>not</u></b></i> sell it', ["We", "do not", "sell it"]),
        ('Add <span class="hidden md:inline">to cart</span>', ["Add to cart"]),
        ("One <b>two. Three</b> four.", ["One two.", "Three four."]),
    ],
)
def test_what_an_engine_is_given(source, sent):
    assert html(source, copy).sent == sent


def test_line_ends_in_the_source_stay():
    assert html("<p>\n\tone two\n\tthree four\n</p>", reverse).text == "<p>\n\tfouro threeo\n\ttwoo oneo\n</p>"


@pytest.mark.parametrize("source", ["<p>Hi</p>", '<a title="Hi"></a>', "<a title='Hi'></a>", "<a title=Hi></a>"])
def test_a_translation_cannot_become_markup(source):
    hostile = """</p><script>"a' onclick=b &amp; &copy {{x}} <!--"""
    output = html(source, lambda _: hostile).text
    element = html5lib.parseFragment(output)[0]
    assert (element.get("title") or element.text, len(element)) == (hostile, 0)
    assert "{{" not in output


def test_the_language_is_updated():
    source = '<html lang="en-GB" xml:lang=en><p>A <i lang="EN">b</i> <i lang="fr">c</i><pre lang=en>d</pre>'
    assert html(source, copy).text == source.replace("en-GB", "de").replace("=en", "=de").replace('"EN"', '"de"')


@pytest.mark.parametrize(
    ("head", "encoding", "written"),
    [
        ('<meta charset="utf-8">', "utf-8", "é€ł"),
        ("<META CHARSET=Windows-1252>", "cp1252", "é€&#322;"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-1">', "latin-1", "é&#8364;&#322;"),
        ('<?xml version="1.0" encoding="iso-8859-2"?>', "iso8859-2", "é&#8364;ł"),
        ('\ufeff<meta charset="latin1">', "utf-8", "é€ł"),
        ("\ufeff<html>", "utf-16-le", "é€ł"),
        ("<!-- <meta charset=koi8-r> -->", "utf-8", "é€ł"),
    ],
)
def test_a_page_keeps_its_encoding(head, encoding, written):
    run = html(f"{head}<p>Café<!-- é -->".encode(encoding), lambda text: {"Café": "é€ł"}[text])
    assert (run.result.content, run.warnings) == (f"{head}<p>{written}<!-- é -->".encode(encoding), [])


def test_a_page_that_declares_nothing():
    assert html(b"<html><p>Hi", lambda _: "Grüß").result.content == b"<html><p>Gr&#252;&#223;"
    assert html(b"<p>Hi", lambda _: "Grüß").result.content == "<p>Grüß".encode()
    run = html("<p>Café".encode("cp1252"))
    assert (run.result.content, run.warnings[0].kind) == ("<p>Caféo".encode("cp1252"), "encoding_guessed")


def test_a_false_declaration():
    run = html("<meta charset=latin1><p>Café".encode())
    assert (run.text, run.warnings[0].kind) == ("<meta charset=utf-8><p>Caféo", "encoding_guessed")
    legacy = "<meta charset=utf-8><p>Café au lait".encode("cp1252")
    with pytest.raises(JethroError, match="not valid utf-8 at byte 26"):
        html(legacy)
    assert html(legacy, encoding="cp1252").result.content == "<meta charset=utf-8><p>Caféo auo laito".encode()


def test_a_warning_names_the_line():
    run = html('<p>Good\n<p>Bad\n<img\nalt="Bad">', lambda text: "" if "Bad" in text else text)
    assert sorted(warning.line for warning in run.warnings) == [2, 4]


WORDS = st.sampled_from(
    "Tea cake and the Big small. It? 12 3.5 &amp; &lt; &eacute; 😀 https://a.org/b %s , ( ) é \" ' X1".split()
)
SPACES = st.sampled_from([" ", " ", " ", "", "\n  ", "\xa0"])
EMPTY = st.sampled_from(["<br>", '<img alt="A cat" src=c>', "<!-- c -->", "<code>a <b>b</b></code>", "<sup>2</sup>"])


def row(parts):
    return st.lists(st.tuples(parts, SPACES).map("".join), min_size=1, max_size=6).map("".join)


def element(names, content):
    return st.builds(lambda name, inside: f"<{name}>{inside}</{name.split()[0]}>", st.sampled_from(names), content)


INLINE = st.recursive(
    row(WORDS | WORDS | EMPTY),
    lambda inside: row(WORDS | element(["b", "i", 'span title="Hot tea"', "span translate=no", "u hidden"], inside)),
    max_leaves=8,
)
PAGES = st.lists(element(["p", "div", "h1", "li"], INLINE), max_size=3).map("\n".join)
SCRAPS = st.sampled_from(
    "<b>|</b>|<i>|</i>|<a>|</a>|<p>|</p>|<td>|<table>|<code>|</code>|<pre>|<script>|</script>|<title>|<svg/>|<sup>"
    "|</sup>|<|>|</|<!|<!--|-->|<?|&|&#|;|=|{{|}}|{%|%}|\ufffc|\ufdd0|\ufdd1"
    '|<a title="| translate=no>|<b translate=yes>|<u translate=no>|<hr translate=yes>|<i hidden>'.split("|")
)
SOUP = st.lists(WORDS | EMPTY | SPACES | SCRAPS | SCRAPS.map(str.upper), max_size=40).map("".join)


@given(PAGES, st.sampled_from([reverse, shuffle, lambda text: shuffle(text)[0]]))
def test_any_page_keeps_its_structure(source, engine):
    assert html(source, copy, pair="en-en").text == source
    run = html(source, engine)
    assert (html_structure(run.text), run.warnings) == (html_structure(source), [])


@given(SOUP)
@settings(max_examples=4 * settings().max_examples)
def test_tag_soup_keeps_its_elements_and_text(source):
    def tags(text):
        root = html5lib.parse(text)
        return Counter(each.tag for each in root.iter()), letters("".join(root.itertext()))

    assert html(source, copy, pair="en-en").text == source
    assert tags(html(source, shift).text) == tags(source)
    assert html(source, shuffle).text.count("Tea") == source.count("Tea")


def test_no_word_moves_into_or_out_of_hidden_text():
    source = '<p>one <span hidden title="a b">two <i lang=en>three</i></span>four five</p>'
    hidden = '<span hidden title="bo ao"><i lang=de>threeo</i> twoo</span>'
    output = html(source, reverse).text
    assert (output.count(hidden), output.replace(hidden, "")) == (1, "<p>fiveo fouro oneo</p>")


def test_a_declared_encoding_is_believed_whatever_the_language():
    page = '<meta charset="shift_jis"><p>Tokyo is 「東京」.</p>'.encode("cp932")
    assert translate(page, format="html").result.content == page
