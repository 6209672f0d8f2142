import json
import re
from collections import Counter

import pyromark
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jethro_parser.formats.markdown.events import OPTIONS
from tests.parser.engine import MOSES, NEURAL, copy, reverse, shift, shuffle, translate
from tests.parser.formats.structure import MARKDOWN, markdown_structure
from tests.support.shared import shared

SAMPLES = "jekyll-front-matter grpc-client-retries jekyll-posts hf-course-readme".split()


def markdown(source, engine=shift, **options):
    return translate(source, engine, format="markdown", **options)


@pytest.fixture(scope="module")
def examples():
    examples = [each["markdown"] for each in json.loads(shared("data/commonmark/spec.json").read_text())]
    assert len(examples) == 655
    return examples


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
def test_the_specifications_examples_come_back_from_an_engine_that_copies(examples, kind):
    assert [each for each in examples if markdown(each, copy, kind=kind).text != each] == []


@pytest.mark.parametrize("engine", [shift, reverse, shuffle])
def test_the_specifications_examples_keep_their_structure(examples, engine):
    pairs = [(each, markdown(each, engine).text) for each in examples]
    assert [pair for pair in pairs if markdown_structure(pair[0]) != markdown_structure(pair[1])] == []
    assert sum(source != output for source, output in pairs) > 450


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
@pytest.mark.parametrize("name", SAMPLES)
def test_real_documents(name, kind):
    source = shared(f"data/documents/{name}.md").read_text()
    assert markdown(source, copy, kind=kind).text == source
    run = markdown(source, shuffle, kind=kind, cased=True)
    assert markdown_structure(re.sub(r'(?m)<a id="[\w-]+"></a>(?=[ #]*$)', "", run.text)) == markdown_structure(source)
    assert run.text.count("theo") >= 10
    assert not run.warnings


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "template",
    [
        "\ufeff---\ntitle: Stay here\n---\n# Go~ #\n\nGo~\n===\n",
        '+++\ntitle = "Stay"\n+++\nGo~\n\n---\nGo~\n\n---\n',
        "Run~ `make all` now~.\n\n```sh\necho hi\n```\n\n    more code\n",
        'See~ [the~ guide~](a/guide.md "Title") and~ ![a~ *fine~* cat~](cat.png), <https://a.org/b> or~ https://a.org/_b_~c.',
        "See~ [this~][label] and~ [that~][elsewhere].\n\n[label]: https://a.org/words 'Title'\n",
        "- [x] one~\n  - two~\n    more~\n\n1. three~\n\n> [!NOTE]\n> four~\n> five~  \n> Six~\\\n> Seven~",
        "| One~ | Two~ |\n|:--|--:|\n| a~ \\| b~ | `c` d~ |\n",
        "A~ note~[^note] here~.\n\n[^note]: Its~ text~.\n",
        "Go~ {{ page.a_b | f: '*x*' }} to~ [it~]({{ site.url }}/a) {{< ref \"a\" >}} now~.\n{: .note }\n",
        "{% if a %}\nGo~\n{% endif %}\n\n{% highlight ruby %}\ndef stay\n\n  here\nend\n{% endhighlight %}\n",
        "It~ is~ $a_i * b_j$ for~ $5 or~ $6, see~ [[Wiki page]].\n\n$$\nx = y\n$$\n\n:::tip\nGo~\n:::\n",
        '<div title="Go~">\nGo~ <b>on~</b>\nnow~ *here~*\n</div>\n\n> <p>\n> Go~\n> on~</p>\n',
        'Press~ <kbd>Esc</kbd> or~ <a href="x" title="Go~">this~</a>.<br>Next~ <!-- stay --> one~',
        '<div translate="no">\n\nStay *here*.\n\n</div>\n\nUse~ <code> tags\n\nGo~',
        "Stars~\\* and~ 2 * 3, snake_case, a~ [1] or~ [sic~] &copy; AT~&T~ < 5 in~ C:\\Users.",
    ],
)
def test_what_is_translated(template, newline):
    source, expected = (template.replace("_b_~", "\0").replace("~", each).replace("\0", "_b_~") for each in ("", "o"))
    assert markdown(source.replace("\n", newline)).text == expected.replace("\n", newline).replace("ATo&To", "ATo&T")


def test_a_link_whose_text_is_its_label_keeps_the_label():
    definitions = "\n\n[guide]: /a\n[cat]: /b\n"
    output = markdown("See [guide], [Guide][] and ![cat]." + definitions).text
    assert output == "Seeo [guideo][guide], [Guideo][Guide] ando ![cato][cat]." + definitions


def test_a_wrapped_sentence_is_translated_whole():
    run = markdown("> - one *two\n>   three* four", reverse)
    assert (run.sent, run.text) == (["one two three four"], "> - fouro *threeo\n>   twoo* oneo")


def test_emphasis_is_written_in_a_way_that_works_where_it_lands():
    assert markdown("_Big_ cat", lambda _: ("猫Big猫", [])).text == "猫*Big*猫"
    assert markdown('a **"b"** c', lambda _: ('猫"b"猫', [])).text == '猫<strong>"b"</strong>猫'


HOSTILE = st.lists(
    st.sampled_from([*"*_`[]()<>!#|\\&~:-+= a", "1.", "b>", "amp;", "[x]", "[ref]", "```", "---", "<b>", "http://a"]),
    min_size=1,
    max_size=8,
).map("".join)
PLACES = [
    "Hi",
    "# Hi",
    "- Hi",
    "> Hi",
    "Hi\n==",
    "|Hi|\n|-|",
    "*Hi*",
    "[Hi](u)",
    "![Hi](u)",
    "`c` `d`\nHi",
    "__Hi__",
    "Hi[](u)",
]


@given(HOSTILE.filter(str.strip), st.sampled_from(PLACES))
@settings(max_examples=10 * settings().max_examples)
def test_a_translation_cannot_become_markup(hostile, place):
    hostile, source = " ".join(hostile.split()), f"{place}\n\n[ref]: /u\n"
    output = markdown(source, lambda text: text.replace("Hi", hostile)).text
    escaped = hostile.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert MARKDOWN.render(output).split() == MARKDOWN.render(source).replace("Hi", escaped).split()


WORDS = st.sampled_from(
    'Tea cake and the Big small. It? 12 1. \\* &amp; é 猫 😀 , ( ) " - # `a*b` <br> ![A_cat](c) [ref]'.split()
)


def row(parts):
    return st.lists(parts, min_size=1, max_size=6).map(" ".join)


def span(inside):
    forms = ["*a {} b*", "**a {} b**", "_a {} b_", "~~a {} b~~", "<u>{}</u>", "a\n{}", "a b c  \nd {}"]
    return st.builds(str.format, st.sampled_from(forms), inside.map("x {}".format))


INLINE = st.recursive(row(WORDS), lambda inside: row(WORDS | span(inside) | st.just("[the link](u)")), max_leaves=6)
DOCUMENTS = st.lists(
    st.builds(lambda first, rest, text: first + text.replace("\n", "\n" + rest), st.just("- x "), st.just("  "), INLINE)
    | INLINE.map(lambda text: "> x " + text.replace("\n", "\n> "))
    | INLINE.map("x {}".format),
    max_size=3,
).map(lambda blocks: "\n\n".join([*blocks, "[ref]: /u\n"]))


@given(DOCUMENTS, st.sampled_from([reverse, shuffle, lambda text: shuffle(text)[0]]))
@example("- x *a x [the link](u) b* a b c  \n  d x a b c  \n  d x Tea", shuffle)
def test_any_document_keeps_its_structure(source, engine):
    assert markdown(source, copy).text == source
    run = markdown(source, engine)
    assert (markdown_structure(run.text), run.warnings) == (markdown_structure(source), [])


SCRAPS = st.sampled_from(
    " Tea ,cake,](u),[^a],<b>,</b>,<code>,</code>,<div>,{{,}},|-|,&#10;,[a]: b,> ,- ,  \n,![,\ufdd1"
    ",<p translate=no>,<i translate=yes>".split(",")
)
SOUP = st.lists(SCRAPS | st.sampled_from("*_`[]()<>!#|\\&~:-$ \n\n\t\ré"), max_size=40).map("".join)


@given(SOUP)
@settings(max_examples=4 * settings().max_examples)
def test_soup_keeps_its_elements_and_words(source):
    def elements(text):
        return Counter(re.findall(r"<(\w+)", pyromark.html(re.sub("\r\n?", "\n", text), options=OPTIONS)))

    assert markdown(source, copy).text == source
    output = markdown(source, shuffle).text
    assert output.count("Tea") >= source.count("Tea")
    assert "\ufdd1" not in output or "\ufdd1" in source
    if not re.search(r"\{\{|\$|\[\[|\]\[|:::|!!!", source):  # extensions that the comparison lacks
        assert elements(output).total() == elements(source).total()


def test_hidden_html_is_no_part_of_the_visible_sentence():
    run = markdown('Read more<span class="sr-only">about *our* prices</span>')
    assert run.sent == ["Read more", "about our prices"]
    assert run.text == 'Reado moreo<span class="sr-only">abouto *ouro* priceso</span>'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('!!! note "a b"\n    c d\n    e f', '!!! note "bo ao"\n    fo eo\n    do co'),
        ('???+ tip inline end "a *b*"\n    c d', '???+ tip inline end "*bo* ao"\n    do co'),
        ('=== "a b"\n    c d', '=== "bo ao"\n    do co'),
        ("!!! note\n    c d", "!!! note\n    do co"),
        (":::tip a b\nc d e\n:::", ":::tip bo ao\neo do co\n:::"),
        ("a b\n: c d e\n:   *f* g", "bo ao\n: eo do co\n:   go *fo*"),
        ("> a b\n>\n> : c d", "> bo ao\n>\n> : do co"),
    ],
)
def test_admonitions_and_definitions_keep_their_lines(source, expected, newline):
    assert markdown(source.replace("\n", newline), reverse).text == expected.replace("\n", newline)


def test_an_icu_argument_gains_no_backslash():
    source = "{count, plural, one {# new message} other {{count} new messages}}"
    assert translate(source, shift, format="markdown").text == re.sub(r"new|messages?", r"\g<0>o", source)
