import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro import Pair
from jethro.languages.tags import name_of, nearest_first, parse_language, parse_language_or_name


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("EN", "en"),
        ("en_us", "en-US"),
        ("ZH-hant-tw", "zh-Hant-TW"),
        ("es-419", "es-419"),
        ("de-CH-1996", "de-CH-1996"),
    ],
)
def test_a_tag_in_any_spelling(text, tag):
    assert parse_language(text) == tag


@pytest.mark.parametrize("text", ["", "e", "auto", "en-", "en de", "en-US-de", "../en", "ſv", "en\n", "en-" + "a" * 9])
def test_what_is_no_tag(text):
    with pytest.raises(ValueError, match="is not a language tag"):
        parse_language(text)


@pytest.mark.parametrize(
    ("tag", "served", "expected"),
    [
        ("en-US", "de en en-GB", "en en-GB"),
        ("pt-BR", "pt pt-BR pt-PT", "pt-BR pt pt-PT"),
        ("zh-TW", "zh zh-Hans zh-Hant", "zh-Hant"),
        ("zh-TW", "zh", ""),
        ("zh-CN", "zh-Hans zh-Hant", "zh-Hans"),
        ("sr-Latn", "sr", ""),
        ("no", "nb nn", "nb"),
        ("iw", "he", "he"),
        ("deu", "de", "de"),
        ("qaa", "qaa qab", "qaa"),
    ],
)
def test_a_tag_falls_back_within_its_language_and_script(tag, served, expected):
    assert nearest_first(tag, served.split()) == expected.split()


@pytest.mark.parametrize(
    ("name", "tag"),
    [("German", "de"), ("deutsch", "de"), ("Brazilian  Portuguese", "pt-BR"), ("Bengali", "bn"), ("日本語", "ja")],
)
def test_names(name, tag):
    assert parse_language_or_name(name) == tag


def test_the_name_of_a_tag():
    names = ["Portuguese", "Chinese", "Traditional Chinese", "Brazilian Portuguese", "qaa"]
    assert list(map(name_of, ["pt", "zh", "zh-TW", "pt-BR", "qaa"])) == names


TAGS = st.from_regex(r"[a-z]{2,3}(_[a-z]{4})?(-[A-Z]{2})?", fullmatch=True)


@given(TAGS, TAGS)
def test_a_pair_is_read_as_it_is_written(source, target):
    pair = Pair.of(source, target)
    assert Pair.parse(str(pair)) == pair


def test_the_spelling_of_a_pair():
    assert [str(Pair("en", target)) for target in ("de", "zh-Hant")] == ["en-de", "en:zh-Hant"]
    with pytest.raises(ValueError, match="en:zh-Hant"):
        Pair.parse("en-zh-Hant")
