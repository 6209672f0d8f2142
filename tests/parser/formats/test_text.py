import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro.languages.numbers import cardinal_words
from jethro_parser.formats.text.lines import detect_width, read_lines
from tests.parser.engine import translate
from tests.support.shared import shared

PROSE = (
    "The harbour was quiet when the first boats came in, and nobody had yet opened the market. "
    "A boy with a basket walked along the wall and counted the gulls that stood on it. "
    "By noon the square would be full of people who had come down from the hills to buy fish."
)


def longer(text):
    return text.replace("the ", "the very ")


def read(name):
    return shared(f"data/{name}").read_bytes().decode()


@pytest.mark.parametrize(
    "layout",
    [
        "{}",
        "\ufeff{}\r\n\r\n\r\n{}\r\n",
        "  \t{}   \n \n\t\n{}",
        "- {}\n  * {}\n1. {}\n(a) {}\nb) {}\n2.1. {}\n• {}\n- [x] {}\n> > {}\n## {}",
        "{}\t{}\t\t{}\n{}     {}",
        "{}\r{}\f{}\v{}\x85{}\u2028{}",
        "{}  {} {}\xa0{}",
        "=== {} ===\n😀 {} 👍🏽",
    ],
)
def test_layout_comes_back_as_it_was(layout):
    run = translate(layout.replace("{}", "Good day."), lambda text: {"Good day.": "Guten Tag."}[text])
    assert run.text == layout.replace("{}", "Guten Tag.")


@pytest.mark.parametrize("text", ["", "  ", "\n\n", "-", "* * *", "12 + 30 = 42", "😀 https://example.org/a", "{name}"])
def test_text_with_no_word_reaches_no_engine(text):
    run = translate(text)
    assert (run.text, run.sent, run.warnings) == (text, [], [])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("first", "rest"), [("", ""), ("    ", ""), ("  ", "  "), ("- ", "  "), ("> ", "> ")])
def test_wrapped_text_is_translated_by_sentence_and_wrapped_again(newline, first, rest):
    def wrap(text, width):
        return newline.join(textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest)) + newline

    source = wrap(PROSE, 60)
    width = max(map(len, source.splitlines()))
    run = translate(f"Title{newline}{newline}{source}", longer)
    assert run.sent == ["Title", *re.split(r"(?<=\.) ", PROSE)]
    assert run.text == f"Title{newline}{newline}{wrap(longer(PROSE), width)}"


def test_verse_and_tables_keep_their_lines_in_a_wrapped_book():
    short_lines = (
        "\n\n  I saw the sea,\n  and the sea saw me.\n\nName    Age of the person\nAnn     the same as before\n"
    )
    assert translate(textwrap.fill(PROSE, 60) + short_lines, longer).text.endswith(longer(short_lines))


@pytest.mark.parametrize(
    "lines",
    [
        "2\n00:00:04,000 --> 00:00:06,000 align:start the line:0 position:10%\nIt was the end.",
        "Subject: the plans for the old bridge and the ferry in spring\nDate: the first Monday",
        "We will meet at your house, as we agreed on our last walk.\nThanks,\nAnn",
        "    ./configure --prefix=/usr --enable-shared --with the-rest\n    make the rest",
        "A heading about the bridge, the ferry and the northern road\n======",
    ],
)
def test_deliberate_breaks_stay_in_wrapped_text(lines):
    ending = translate(f"{textwrap.fill(PROSE, 60)}\n\n{lines}", longer).text.partition("\n\n")[2]
    assert [line.split()[0] for line in ending.splitlines()] == [line.split()[0] for line in lines.splitlines()]


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("Things to buy for the party on Saturday and for the picnic\nmilk\neggs\n", 3),
        ("the night is long and the road is cold\nthe moon is low and the tale is old.\n", 2),
        ("The meeting next week will be held in the office of our partner in\nLondon, and all are welcome.", 1),
        (f"{PROSE}\n{PROSE}\n\n" + textwrap.indent(textwrap.fill(PROSE, 60), "> "), 9),
    ],
)
def test_short_documents_are_told_apart(source, count):
    assert len(translate(source).sent) == count


def test_a_compound_broken_at_its_hyphen_is_joined():
    assert translate("She fell down the rabbit-\nhole.", line_breaks="reflow").sent == [
        "She fell down the rabbit-hole."
    ]


def test_the_option_overrides_what_is_detected():
    wrapped = textwrap.fill(PROSE, 60)
    assert translate(wrapped, longer, line_breaks="keep").text.count("\n") == wrapped.count("\n")
    assert translate("We met\nAnn there.").sent == ["We met", "Ann there."]
    assert translate("We met\nAnn there.", line_breaks="reflow").sent == ["We met Ann there."]


@pytest.mark.parametrize("name", ["newstest2013.en", "newstest2014.en", "newstest2014.de", "ntrex.es", "ntrex.fr"])
def test_news_sets_and_any_part_of_them_are_one_segment_a_line(name):
    lines = list(read_lines(read(f"wmt/{name}")))
    assert detect_width(lines) is None
    for size in (5, 20):
        assert not [start for start in range(0, len(lines), size) if detect_width(lines[start : start + size])]


def test_segments_in_lower_case_without_stops_keep_their_lines():
    source = re.sub(r"[^\w\s]", "", read("wmt/newstest2013.en").lower())
    assert detect_width(read_lines(source)) is None


@pytest.mark.parametrize("name", ["en-alice.txt", "es-marianela.txt"])
def test_books_keep_their_paragraphs_and_width(name):
    source = read(f"books/{name}")
    assert translate(source, pair=f"{name[:2]}-de").text == source

    def lengthen(word):
        """A spoilt number would be mended, with digits."""
        return word[0] if word[0].lower() in cardinal_words(name[:2]) else re.sub("(?<!mil)e", "ee", word[0])

    output = translate(source, lambda text: re.sub(r"[^\W_]+", lengthen, text), pair=f"{name[:2]}-de").text
    assert output.count("ee") > source.count("e") / 2
    paragraphs = [re.split(r"\r\n(?:\r\n)+", re.sub("[eE]+", "e", text)) for text in (source, output)]
    assert ["".join(each.split()) for each in paragraphs[0]] == ["".join(each.split()) for each in paragraphs[1]]
    assert output.count("\n") == output.count("\r\n")
    assert sum(len(line) > 76 for line in output.splitlines()) < 20


FRAGMENTS = st.sampled_from(
    [*PROSE.split(), *" \t\n\r\f.?!\"'“”‘’«»()|<>[]{}%&@-", "\r\n", "\n\n", "- ", "1. ", "😀", "X1", "http://a.b", "。"]
)
TEXT = st.text(max_size=3).filter(str.isprintable) | st.sampled_from("\x7f\x85\ufeff\ufffc\ufdd0")
DOCUMENTS = st.lists(FRAGMENTS | FRAGMENTS.map(" {}".format) | TEXT, max_size=150).map("".join)


@given(DOCUMENTS, st.sampled_from(["auto", "keep", "reflow"]), st.integers(1, 5))
def test_an_engine_that_copies_gives_back_any_document(source, line_breaks, window):
    run = translate(source, window=window, line_breaks=line_breaks)
    assert (run.text, run.warnings) == (source, [])


@given(DOCUMENTS, st.sampled_from(["keep", "reflow"]))
def test_an_engine_that_rewrites_loses_nothing_else(source, line_breaks):
    def content(text):
        return re.sub(r"[\s>§\ufeff]", "", text)

    run = translate(source, lambda text: f"§{text}", line_breaks=line_breaks)
    assert content(run.text) == content(source)
    assert run.text.count("§") == source.count("§") + len(run.sent)


@given(DOCUMENTS)
def test_no_engine_can_add_a_line(source):
    output = translate(source, lambda text: f"\n{text}\r\nmore\u2028", line_breaks="keep").text
    assert re.findall("[\r\n\u2028]", output) == re.findall("[\r\n\u2028]", source)
