"""Spaces, placeholders, terms and tags where the source or the target has no spaces."""

from itertools import accumulate

import pytest

from jethro import JethroError
from jethro.pair import Pair
from jethro_parser.dialects import choose_dialect
from tests.parser.engine import MOSES, ByCharacters, translate

ENGLISH = {"门开着。": "The door is open.", "请进来。": "Please come in."}
CHINESE = {english: chinese for chinese, english in ENGLISH.items()}
THAI = {"门开着。": "ประตูเปิดอยู่", "请进来。": "เชิญเข้ามา"}


@pytest.mark.parametrize(
    ("pair", "markup", "source", "expected"),
    [
        ("zh-en", "text", "门开着。请进来。", "The door is open. Please come in."),
        ("zh-en", "text", "门开着。\u3000请进来。\n门开着。", "The door is open. Please come in.\nThe door is open."),
        ("zh-en", "text", "门开着。😀请进来。", "The door is open. 😀 Please come in."),
        ("zh-en", "html", "门开着。<b>请进来。</b>", "The door is open. <b>Please come in.</b>"),
        ("zh-en", "html", "<b>门开着。</b>请进来。", "<b>The door is open.</b> Please come in."),
        ("zh-en", "markdown", "门开\n着。请进来。", "The door is open. Please come in."),
        ("zh-th", "text", "门开着。请进来。", "ประตูเปิดอยู่ เชิญเข้ามา"),
        ("en:zh-Hant", "text", "The door is open.  Please come in.", "门开着。请进来。"),
        ("en-zh", "text", "The door is open.\tPlease come in.", "门开着。\t请进来。"),
        ("en-zh", "html", "<b>The door is open. </b>Please come in.", "<b>门开着。</b>请进来。"),
        ("en-zh", "markdown", "The door is open. **Please come in.**", "门开着。**请进来。**"),
    ],
)
def test_spaces_between_sentences_follow_the_target(pair, markup, source, expected):
    engine = (THAI if pair == "zh-th" else ENGLISH | CHINESE).get
    assert translate(source, engine, pair=pair, format=markup).text == expected


@pytest.mark.parametrize(("pair", "source"), [("zh-en", "门开着。请进来。" * 2), ("en-zh", " ".join([*CHINESE] * 2))])
def test_a_resumed_job_gives_the_same_spaces(pair, source):
    whole = translate(source, (ENGLISH | CHINESE).get, pair=pair, window=1)
    assert len(whole.responses) >= 4
    for done, response in enumerate(whole.responses[:-1], 1):
        rest = translate(source, (ENGLISH | CHINESE).get, pair=pair, resume_from=response.checkpoint)
        assert "".join(each.text for each in whole.responses[:done]) + rest.text == whole.text


@pytest.mark.parametrize(
    ("pair", "source", "answer", "expected"),
    [
        (
            "zh-en",
            "请访问example.com了解详情。",
            "Please visit X1 for details.",
            "Please visit example.com for details.",
        ),
        ("zh-en", "请访问example.com了解。", "VisitX1now.", "Visit example.com now."),
        ("ko-en", "example.com에서 보세요.", "See X1 now.", "See example.com now."),
        ("ja-en", "設定は/etc/hostsにある。", "See X1 now.", "See /etc/hosts now."),
        ("zh-ja", "请访问example.com了解。", "詳細は X1 へ。", "詳細はexample.comへ。"),
        ("en-zh", "Visit https://a.org/b now.", "请访问X1了解。", "请访问https://a.org/b了解。"),
        ("en-ja", "We open at {time} today.", "本日はX1に開店します。", "本日は{time}に開店します。"),
        ("en-ja", "We open at {time} today.", "本日はＸ１に開店します。", "本日は{time}に開店します。"),
        ("en-ko", "Mail a@b.org now.", "X1로 보내세요.", "a@b.org로 보내세요."),
        ("en-ar", "You and {name} came.", "أنت وX1 جئتما.", "أنت و{name} جئتما."),
        ("en-de", "Set {n}px now.", "Nimm X1 px.", "Nimm {n}px."),
    ],
)
def test_a_placeholder_may_touch_a_letter_and_is_spaced_as_the_target_is(pair, source, answer, expected):
    run = translate(source, lambda _: answer, pair=pair)
    assert (run.text, len(run.sent)) == (expected, 1)


@pytest.mark.parametrize(
    ("pair", "source", "pieces", "expected"),
    [
        ("zh-en", "请访问a.com，b.com了解{x}。", {"请访问": "Visit", "了解": "for"}, "Visit a.com, b.com for {x}."),
        ("en-zh", "Visit a.com for {x}.", {"Visit": "请访问", "for": "了解"}, "请访问a.com了解{x}。"),
    ],
)
def test_pieces_are_joined_as_the_target_is_written(pair, source, pieces, expected):
    assert translate(source, lambda text: pieces.get(text, "lost"), pair=pair).text == expected


@pytest.mark.parametrize(
    ("language", "term", "source", "sent"),
    [
        ("ja", "インド", "インドネシアとインド人", "インドネシアと X1 人"),
        ("ja", "京都", "東京都と京都へ", "東京都と X1 へ"),
        ("zh", "上海", "上海市很大", "X1 市很大"),
        ("th", "ตา", "ตามตาไป", "ตาม X1 ไป"),
        ("ko", "서울", "서울에 서울대학교와 서울에서는", "X1 에 서울대학교와 X2 에서는"),
        ("ko", "전문", "전문가가 전문을 쓴다", "전문가가 X1 을 쓴다"),
        ("ko", "치", "치과를 치와", "치과를 X1 와"),
        ("ko", "Apple", "Apple은 크다", "X1 은 크다"),
        ("ar", "الكتاب", "والكتاب الكتابة", "و X1 الكتابة"),
    ],
)
def test_a_term_is_whole_words_but_for_particles(language, term, source, sent):
    assert translate(source, pair=f"{language}-en", glossary={term: "T"}).sent == [sent]


@pytest.mark.parametrize(("answer", "obeys"), [("去图书馆了", False), ("去 X1 了", False), ("去 X1 了", True)])
def test_a_term_in_an_unspaced_target_is_found_and_takes_no_spaces(answer, obeys):
    run = translate("to the library", lambda _: answer, obeys=obeys, pair="en-zh", glossary={"library": "图书馆"})
    assert (run.text, len(run.sent)) == ("去图书馆了", 1)


@pytest.mark.parametrize(
    ("pair", "source", "answers", "expected"),
    [
        (
            "zh-en",
            "请点击<b>保存</b>按钮。",
            {"请点击保存按钮。": ("Click the Save button.", ByCharacters([(1, 0), (3, 2), (4, 2), (5, 3), (6, 3)]))},
            "Click the <b>Save</b> button.",
        ),
        (
            "en-zh",
            "Go to <b>school</b>",
            {"Go to school": ("去学校吧", ByCharacters([(0, 0), (2, 1)]))},
            "去<b>学校</b>吧",
        ),
        (  # from an engine that counts only the words between spaces
            "en-zh",
            "Go to <b>school</b> now",
            {"Go to school now": ("现在就去学校吧", [(0, 0), (2, 0), (3, 0)]), "school": "学校"},
            "现在就去<b>学校</b>吧",
        ),
        (
            "zh-en",
            "点击<b>保存</b>按钮后关闭窗口。",
            {
                "点击保存按钮后关闭窗口。": ("Close it after you click Save.", [(0, n) for n in range(6)]),
                "保存": "Save",
            },
            "Close it after you click <b>Save</b>.",
        ),
        ("ko-en", "<b>서울</b>에 간다", {"서울에 간다": ("Go Seoul", [(0, 1), (1, 0)])}, "Go <b>Seoul</b>"),
        (
            "en-ja",
            "<a>Read the manual</a> before you <b>start</b>.",
            {
                "Read the manual before you start.": "開始する前にマニュアルを読んでください。",
                "Read the manual": "マニュアルを読む",
                "start": "開始",
            },
            "<b>開始</b>する前に<a>マニュアルを読</a>んでください。",
        ),
        (
            "en-th",
            "I am at <b>home</b>",
            {"I am at home": "ฉันอยู่ที่บ้าน", "home": ""},
            "ฉันอยู่ที่<b>บ้าน</b>",
        ),
    ],
)
def test_tags_land_on_their_words(pair, source, answers, expected):
    assert translate(source, answers.get, pair=pair, format="html").text == expected


@pytest.mark.parametrize("gap", ["", " "])
def test_long_thai_is_cut_between_words_and_at_spaces_if_it_has_any(gap):
    words = ["ฉัน", "อยู่", "บ้าน", "และ", "เขา", "ไป", "โรงเรียน" + gap] * 60
    run = translate("".join(words).strip(), pair="th-en")
    cuts = set(accumulate(len(part + gap) for part in run.sent))
    assert 4 < len(run.sent) < 8
    assert cuts <= set(accumulate(map(len, words)))


def test_wrapped_chinese_is_joined_and_wrapped_by_columns():
    sentence = "今天早上我们一起去了城里最大的图书馆，" * 5 + "然后回家。"
    wrapped = "\n".join(sentence[start : start + 30] for start in range(0, len(sentence), 30))
    run = translate(wrapped, lambda text: text.replace("早上", "早"), pair="zh-ja")
    assert run.sent == [sentence]
    assert run.text.replace("\n", "") == sentence.replace("早上", "早")
    assert [len(line) for line in run.text.split("\n")] == [30, 30, 30, 5]


@pytest.mark.parametrize(
    ("language", "source"), [("th", "ฉันอยู่บ้าน"), ("hi", "ज़्यादा हिन्दी"), ("ar", "كَتَبَ الدَّرْسَ"), ("fa", "می\u200cروم")]
)
def test_moses_gets_words_with_their_marks(language, source):
    assert translate(source, kind=MOSES, pair=f"{language}-en").sent == [source]


@pytest.mark.parametrize(
    ("pair", "source", "answer", "expected"),
    [
        ("zh-Hant:en", "他在NASA工作。", "he works at nasa .", "He works at NASA."),
        ("ko-en", "그는 NASA 직원이다.", "he works at nasa .", "He works at NASA."),
        ("en-zh", "He works at NASA, too.", "他 也 在 nasa 工作 。", "他也在NASA工作。"),
        ("en-th", "I am home", "ฉัน อยู่ บ้าน", "ฉันอยู่บ้าน"),
        ("en:fr-CA", "Is it the friend?", "est-ce l&apos; ami ?", "Est-ce l'ami ?"),
    ],
)
def test_moses_is_cased_and_spaced_for_the_target(pair, source, answer, expected):
    assert translate(source, lambda _: answer, kind=MOSES, pair=pair).text == expected


@pytest.mark.parametrize(
    ("pair", "source", "answer", "expected"),
    [
        ("fr-en", "48\xa0heures et 10\xa0km", "48 hours and 10 km", "48 hours and 10\xa0km"),
        ("en-de", "48\xa0hours", "48 Stunden", "48\xa0Stunden"),
    ],
)
def test_no_break_spaces_are_kept_where_the_target_has_them(pair, source, answer, expected):
    assert translate(source, lambda _: answer, pair=pair).text == expected


def test_an_unknown_kind_of_engine_is_refused():
    with pytest.raises(JethroError, match="upgrade the parser"):
        choose_dialect(99, Pair("en", "de"), cased=False)
