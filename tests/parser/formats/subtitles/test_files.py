"""Whole files: as the standards have them, as people save them, and at random."""

import random
import re

import pytest

from jethro.errors import JethroError
from tests.parser.engine import reverse, shift, shuffle, translate
from tests.parser.formats.subtitles.files import cues_of, srt, timings_of, vtt
from tests.parser.formats.test_detection import detect
from tests.support.shared import shared

CLEAN = srt("The ferry leaves", "at noon.", "Be early.")
SLOPPY = {
    "CRLF and a mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "converted twice": lambda text: text.replace("\n", "\r\r\n"),
    "no numbers": lambda text: re.sub(r"(?m)^\d\n", "", text),
    "numbers beside the times": lambda text: re.sub(r"(?m)^(\d)\n", r"\1 ", text),
    "no blank lines": lambda text: text.replace("\n\n", "\n"),
    "double spacing": lambda text: text.replace("\n", "\n\n"),
    "spaces at the ends": lambda text: text.replace("\n", " \t\n "),
    "no last line end": str.rstrip,
    "points": lambda text: text.replace(",000", ".0"),
    "short arrows": lambda text: text.replace(" --> ", "->"),
    "a word processor's arrows": lambda text: text.replace("-->", "—>"),
    "coordinates": lambda text: text.replace(",000\n", ",000 X1:40 X2:600 Y1:20 Y2:50\n"),
    "two files in one": lambda text: text.replace("\n3\n", "\n\ufeff1\n"),
}


@pytest.mark.parametrize("change", SLOPPY.values(), ids=SLOPPY)
def test_a_sloppy_file_gives_the_clean_one_s_result(change):
    run = translate(change(CLEAN).encode(), shift, format=None)
    assert run.sent == ["The ferry leaves at noon.", "Be early."]
    assert run.result.content == change(translate(CLEAN, shift, format="srt").text).encode()


def test_utf_16_stays_and_new_lines_end_as_the_file_s_do():
    source = srt("Yes.").replace("\n", "\r\n").encode("utf-16")
    output = translate(source, lambda _: "Wort " * 12, format="srt").result.content.decode("utf-16")
    assert output.count("\n") == output.count("\r\n") == 5


@pytest.mark.parametrize("name", ["hf-pipeline.srt", "hf-transformer.srt", "deadline.vtt", "w3c-example.vtt"])
def test_samples_are_recognised_and_come_back_from_a_copy(name):
    source = shared(f"data/formats/{name}").read_bytes()
    assert detect(source) == name[-3:]
    assert translate(source, format=None).result.content == source


def test_a_timetable_is_text():
    assert detect("9:00 -> 9:30 Breakfast\n10:00 -> 11:00 Talks\n") == "text"


def test_only_the_cues_of_webvtt_are_translated():
    source = (
        "WEBVTT - a film\nLanguage: en\n\nSTYLE\n::cue { color: red }\n\nREGION\nid:top\n\nNOTE the start\n\n"
        "first cue\n00:01.000 --> 00:02.000 line:0 region:top\n<v.loud Ann Lee>Salt &amp; <c.red>pepper</c>\n\n"
        "NOTE\nto be checked\n\nempty\n00:02.000 --> 00:02.000\n\n"
        "last cue\n00:03.000 --> 00:04.000\n<lang en>Fish.</lang>"
    )
    expected = source.replace("Salt", "Salto").replace("pepper", "peppero").replace("Fish", "Fisho")
    assert translate(source, shift, format="vtt").text == expected.replace(": en", ": de").replace("g en", "g de")


def test_a_phrase_in_another_language_stays():
    run = translate(vtt("He said <lang fr>très bien</lang> twice."), shift, format="vtt")
    assert cues_of(run.text) == ["Heo saido <lang fr>très bien</lang> twiceo."]
    assert [(each.reason, each.line) for each in run.warnings] == [("other_language", 4)]


def test_the_times_of_words_keep_their_cue_and_their_order():
    cue = "one<00:00:02.500><c> two</c><00:00:03.000><c> three</c>"
    assert cues_of(translate(vtt(cue), reverse, format="vtt").text) == [
        "threeo<00:00:02.500><c> twoo</c><00:00:03.000><c> oneo</c>"
    ]


def test_rolling_captions_repeat_each_line_s_translation():
    run = translate(vtt("so today", "so today\nwe look at", "we look at\nold boats"), reverse, format="vtt")
    assert cues_of(run.text) == ["todayo soo", "todayo soo\nato looko weo", "ato looko weo\nboatso oldo"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (vtt('{"title": "Boats"}', "sprite.jpg#xywh=0,0,16,9"), "cues that hold data"),
        ("My film\n\n" + srt("42"), "text before the first cue"),
    ],
)
def test_what_is_left_is_reported(source, message):
    run = translate(source, shift, format="srt")
    assert run.text == source
    assert [message in each.message for each in run.warnings] == [True]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (CLEAN.replace("00:00:04,000 -->", "00:0O:04,000 -->"), "line 6: its times cannot be read"),
        (CLEAN.replace("--> 00:00:06,000", "-->"), "line 6: its times cannot be read"),
        (CLEAN.replace("04,000 -->", "04,000 -"), "line 6: its times cannot be read"),
        (CLEAN.replace("04,000 -->", "04,000 --b"), "line 6: its times cannot be read"),
        (srt("Yes.", "word " * 3000), "line 6: the cue has over 10000 characters"),
        ("Only a transcript.", "the file has no cue"),
        (CLEAN + "word\n" * 50_000, "line 11: no cue starts in the next 200000 characters"),
    ],
    ids=range(7),
)
def test_bad_files(source, message):
    with pytest.raises(JethroError, match=message):
        translate(source, format="srt")


def random_cue(rng):
    def line():
        words = rng.choices(
            ["we", "sail", "Harbour", "at", "dawn,", "today.", "why?", "so...", "42", "港口"], k=rng.randint(1, 7)
        )
        for name in rng.sample("biu", rng.choice([0, 0, 1, 2])):
            place = rng.randrange(len(words))
            words[place] = f"<{name}>{words[place]}</{name}>"
        frame = rng.choice(
            ["{}"] * 6 + ["- {}", "<s>{}</s>", "({})", "♪ {} ♪", "ANN: {}", "MAN: {}", "{{\\an8}}{}", "...{}", "[x] {}"]
        )
        return frame.format(" ".join(words))

    return "\n".join(line() for _ in range(rng.randint(1, 2)))


def is_nested(cue):
    tags = "".join(re.findall("</?[bisu]>", cue))
    while tags != (tags := re.sub(r"<(\w)></\1>", "", tags)):
        pass
    return not tags


ENGINES = (
    shift,
    reverse,
    shuffle,
    lambda text: shift(text)[0],
    lambda text: " ".join([shift(text)[0]] * 2),
    lambda _: "Ja",
)


@pytest.mark.parametrize("seed", range(6))
def test_random_files(seed):
    rng = random.Random(seed)
    for write in (srt, vtt) * 4:
        cues = [random_cue(rng) for _ in range(8)]
        source = write(*cues)
        assert translate(source, format=write.__name__).text == source
        output = translate(source, ENGINES[seed], format=write.__name__).text
        assert timings_of(output) == timings_of(source)
        assert output.count("\n\n") == source.count("\n\n")
        for old, new in zip(cues, cues_of(output), strict=True):
            lines = re.sub("<.*?>|{.*?}", "", new).splitlines()
            assert all(re.search(r"\w", line) and len(line) <= 70 for line in lines), new
            assert is_nested(new), new
            assert all(old.count(sign) == new.count(sign) for sign in ("♪", "ANN:", "{\\an8}", "(", "[")), new
        if seed < 4:
            assert len(re.findall("sail", output)) >= source.count("sail")
