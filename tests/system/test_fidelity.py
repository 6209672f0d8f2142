"""Inputs that once came back wrong with no warning, on real weights.

A right translation has all of a case's `must_contain` and none of its `must_not_contain`. The cases are model-written.
"""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import jethro
from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from tests.support.mozilla import mozilla_model
from tests.support.shared import ROOT

LINES = (ROOT / "tests/system/fidelity.jsonl").read_text().splitlines()
CASES = {f"{number}-{case['kind']}": case for number, case in enumerate(map(json.loads, LINES), 1)}
# These show t5-small's habits, or pin a German or French word.
KINDS_OF_ONE_MODEL = {"invented-sentence", "source-copied-label", "zero-width"}
GENERAL_CASES = [name for name, case in CASES.items() if case["kind"] not in KINDS_OF_ONE_MODEL]
# What the mistakes that the cases name look like in Portuguese.
PORTUGUESE_MISTAKES = {
    "currency-changed": ["€", "euro", "$", "ólar"],
    "unit-changed": ["metro", " km", "hectare"],
    "minus-lost": ["de 45", "de $", "de US", "em 75", "de 75", "em €", "de €"],
    "heading-anchor": ["## Opening"],
}


def translate_all(engines, target=None):
    with LocalServices("error") as services:
        address = services.start(engines, BalancerSettings())
        with jethro.Client(str(address)) as client, ThreadPoolExecutor(8) as pool:

            def translate(case):
                return client.translate(
                    case["input"], source="en", target=target or case["target"], format=case["format"]
                )

            return dict(zip(CASES, pool.map(translate, CASES.values()), strict=True))


@pytest.fixture(scope="module")
def by_t5():
    return translate_all([EngineSpec(Pair("en", target), "") for target in ("de", "fr")])


@pytest.fixture(scope="module")
def by_mozilla():
    return translate_all([EngineSpec(Pair("en", "pt"), str(mozilla_model("en-pt")))], "pt")


def faults(text, wanted, unwanted):
    return [f"lacks {each!r}" for each in wanted if each not in text] + [
        f"has {each!r}" for each in unwanted if each in text
    ]


def faults_in(result, case):
    return faults(result.text, case["must_contain"], case["must_not_contain"])


def gave_way(result):
    """Whether a sentence that should have been translated kept its source."""
    return any(each.kind == "untranslated" and each.reason != "other_language" for each in result.warnings)


@pytest.mark.parametrize("name", CASES)
def test_a_case_is_right_or_raises_a_warning(name, by_t5):
    result = by_t5[name]
    assert not faults_in(result, CASES[name]) or result.warnings, result.text
    assert all(warning.reason != "unspecified" for warning in result.warnings)


def test_nine_cases_in_ten_are_right(by_t5):
    wrong = [name for name, result in by_t5.items() if faults_in(result, CASES[name]) or gave_way(result)]
    assert len(wrong) <= len(CASES) // 10, wrong


@pytest.mark.parametrize("name", GENERAL_CASES)
def test_a_case_that_depends_on_no_model_is_right_in_portuguese(name, by_mozilla):
    case, result = CASES[name], by_mozilla[name]
    unwanted = case["must_not_contain"] + PORTUGUESE_MISTAKES.get(case["kind"], [])
    assert not faults(result.text, case["must_contain"], unwanted), result.text
    assert not gave_way(result)
    if case["kind"] == "closing-quote-lost":
        assert sum(map(result.text.count, '"“”«»')) == 2
