import pytest

from jethro.moses_protocol import codec
from jethro.v1.balancer_pb2 import EngineOptions
from jethro_balancer.engines.kinds import BUILTIN, MOSES
from jethro_balancer.scheduling.job import Extras


def struct(kind, text, candidates=0, **extras):
    call = kind.call_for(text, Extras(**extras), EngineOptions(candidates=candidates))
    return codec.decode_call(kind.encode([call]))[1][0]


def test_the_built_in_engine_is_asked_only_for_what_is_wanted():
    assert struct(BUILTIN, "a < b") == {"text": "a < b"}
    flags = {"word-align": "true", "nbest-distinct": "true"}
    assert struct(BUILTIN, "a", align=True, candidates=3) == {"text": "a", "nbest": 3, **flags}


def test_only_the_built_in_engine_is_asked_to_align_characters():
    assert "word-align-by-characters" in struct(BUILTIN, "a", align=True, by_characters=True)
    assert struct(MOSES, "a", align=True, by_characters=True) == struct(MOSES, "a")


def test_a_forced_translation_cannot_become_markup():
    forced = struct(BUILTIN, "<a> luz &", forced=((4, 7, '"/><x'),))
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
    assert MOSES.objection("la luz", Extras(forced=tuple(forced)), EngineOptions())
    assert not MOSES.objection("la luz", Extras(forced=((0, 2, "the"), (3, 6, "light"))), EngineOptions())


def test_tuning_never_leaves_a_built_in_engine_fewer_slots_than_it_asks_for():
    assert (BUILTIN.slots_to_tune(64), BUILTIN.slots_to_tune(512)) == ((64, 128), (512, 512))
