import pytest

from jethro.languages.scripts import count_words, is_right_to_left, is_unspaced
from tests.support.shared import shared


@pytest.mark.parametrize("language", ["ar", "de", "ja", "ko", "th", "zh"])
def test_the_same_news_has_about_as_many_words_in_every_script(language):
    english, other = (count_words(shared(f"data/wmt/ntrex.{each}").read_text()) for each in ("en", language))
    assert 0.7 < other / english < 1.3


def test_counting():
    assert list(map(count_words, ["", "Guten Morgen.", "a\nb c", "他在北京工作。"])) == [1, 2, 3, 4]


def test_scripts():
    tags = ["ar", "az", "az-Arab", "fa-IR", "he", "ja", "ko", "th", "zh-TW"]
    assert list(filter(is_right_to_left, tags)) == ["ar", "az-Arab", "fa-IR", "he"]
    assert list(filter(is_unspaced, tags)) == ["ja", "th", "zh-TW"]
