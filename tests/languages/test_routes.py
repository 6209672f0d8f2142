import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro import Pair
from jethro.languages.routes import all_routes, find_route


def pairs(text):
    return list(map(Pair.parse, text.split()))


SERVED = pairs("de-en en-de en-zh en:zh-Hant es-fr pt-en es-en en-fr")


@pytest.mark.parametrize(
    ("pair", "route"),
    [
        ("en-de", "en-de"),
        ("en-US:de-AT", "en-de"),
        ("es-MX:fr", "es-fr"),
        ("pt-BR:de", "pt-en en-de"),
        ("pt:zh-TW", "pt-en en:zh-Hant"),
        ("de-de", ""),
        ("de-pt", ""),
        ("ja-en", ""),
        ("en-en", ""),
    ],
)
def test_routes(pair, route):
    assert find_route(Pair.parse(pair), SERVED) == (pairs(route) or None)


def test_all_routes():
    assert all_routes(pairs("pt-en en-de de-en")) == {
        Pair("de", "en"): pairs("de-en"),
        Pair("en", "de"): pairs("en-de"),
        Pair("pt", "de"): pairs("pt-en en-de"),
        Pair("pt", "en"): pairs("pt-en"),
    }


TAGS = st.sampled_from(["de", "en", "en-GB", "pt", "pt-BR", "zh", "zh-Hant"])


@given(st.sets(st.builds(Pair, TAGS, TAGS), max_size=8))
def test_the_routes_listed_are_those_taken(served):
    assert all(find_route(pair, served) == route for pair, route in all_routes(served).items())
