import pytest

from jethro.moses_protocol import codec
from jethro.pair import Pair
from jethro_balancer.engines.translate_call import MOSES, NEURAL, encode, objection
from jethro_balancer.scheduling.cache import Key
from jethro_balancer.scheduling.job import Extras


def struct(kind, text, **extras):
    return codec.decode_call(encode(kind, [Key(Pair("es", "en"), "", 0, text, Extras(**extras), "")]))[1][0]


def test_the_built_in_engine_is_asked_only_for_what_is_wanted():
    assert struct(NEURAL, "a < b") == {"text": "a < b"}
    flags = {"word-align": "true", "nbest-distinct": "true"}
    assert struct(NEURAL, "a", align=True, candidates=3) == {"text": "a", "nbest": 3, **flags}


def test_a_forced_translation_cannot_become_markup():
    forced = struct(NEURAL, "<a> luz &", forced=((4, 7, '"/><x'),))
    assert forced == {"text": '&lt;a&gt; <n translation="&quot;/&gt;&lt;x">luz</n> &amp;', "xml-input": "exclusive"}
    assert struct(MOSES, "&amp; luz", forced=((6, 9, "light"),))["text"] == '&amp; <n translation="light">luz</n>'


@pytest.mark.parametrize(
    "forced",
    [
        [(0, 2, " ")],
        [(0, 2, "[x]")],
        [(0, 2, 'a" b="c')],
        [(0, 2, "a|b")],
        [(2, 3, "a")],
        [(3, 9, "a")],
        [(3, 6, "a"), (0, 2, "b")],
    ],
)
def test_a_span_that_could_harm_moses_is_not_sent(forced):
    assert objection(MOSES, "la luz", Extras(forced=tuple(forced)))
    assert not objection(MOSES, "la luz", Extras(forced=((0, 2, "the"), (3, 6, "light"))))
