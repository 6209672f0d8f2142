import pytest

from tests.parser.engine import reverse, translate
from tests.parser.inline.formats import expand, in_each_dialect, in_each_format, translate_as


@in_each_format
@in_each_dialect
@pytest.mark.parametrize(
    ("template", "sent"),
    [
        (r"Saved~\nOpen~ it~\r\n\r\nPress~\tF~", ["Saved", "Open it", "Press", "F"]),
        (r"We~ could~ not~\nopen~ it~", ["We could not open it"]),
        (":material-clock: Read~ it~ :tada::+1:", ["Read it"]),
        ("*|IF:MEMBER|* Thanks~ *|ELSE:|* Join~ us~ *|END:IF|*", ["Thanks", "Join us"]),
    ],
)
def test_codes_stay_and_the_words_beside_them_are_translated(template, sent, format_, kind):
    source, expected = expand(template)
    text, result = translate_as(format_, source, kind=kind)
    assert (text, result.sent) == (expected, sent)


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        (r"Open C:\new\table now", "Open X1 now"),
        (r"Open \\nas\notes or docs\notes.txt now", "Open X1 or X2 now"),
        (r"Open docs\notes or Tools\new now", "Open X1 or X2 now"),
        (r"Copy C:\Program Files (x86)\My Games\next to D:\old.", "Copy X1 to X2."),
        ("Hello,:name", "Hello,X1"),
        (r"Write \newline or \n here", "Write X1 or X2 here"),
        (r"Fixes:\n\u2022", "Fixes:"),
        ("We build<br>good boats", "We build good boats"),
        ("At 10:30:15 the ratio was 1:2:3", "At 10:30:15 the ratio was 1:2:3"),
    ],
)
def test_what_an_engine_is_given(text, sent):
    assert translate(text).sent == [sent]


def test_a_line_end_inside_a_sentence_gains_no_space():
    assert translate(r"one two\nthree four", reverse).text.count(" ") == 2


@pytest.mark.parametrize(
    ("template", "count"),
    [
        ("One~ file~|:count files~", 2),
        ("{0} No~ files~|{1} One~ file~|[2,*] Many~ files~", 3),
        ("no~ files~ | one~ file~ | {n} files~", 3),
        ("Sort~ by~ name~|date~ in~ {n} rows~", 1),
        ("See~ {{a|b}} and~ *|NAME|* in~ %count% days~", 1),
    ],
)
def test_the_forms_of_a_plural_are_translated_apart(template, count):
    source, expected = expand(template)
    text, result = translate_as("text", source)
    assert (text, len(result.sent)) == (expected, count)


def test_a_line_end_before_a_sentence_ends_a_path():
    assert translate(r"See C:\old\nThen go").sent == ["See X1", "Then go"]
