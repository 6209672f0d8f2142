import re
import subprocess
import sys

import pytest
import regex

from tests.fuzz.growth.documents import Pumped, what_grows
from tests.fuzz.growth.patterns import slow_pump
from tests.support.shared import ROOT


@pytest.mark.timeout(900)  # each pattern that fails takes seconds to convict
def test_every_pattern_is_linear():
    done = subprocess.run(
        [sys.executable, "-m", "tests.fuzz.growth.patterns"], capture_output=True, text=True, cwd=ROOT
    )
    assert (done.stdout, done.returncode) == ("", 0), done.stderr
    assert int(re.search(r"(\d+) calls", done.stderr)[1]) > 300


@pytest.mark.parametrize(
    ("slow", "method", "mended"),
    [
        (re.compile(r"(?:\w+,?)+$"), "match", re.compile(r"\w+$")),
        (re.compile(rb"<!--.*?-->"), "finditer", re.compile(rb"<!--.*?(?:-->|$)", re.DOTALL)),
        (regex.compile(r"\p{L} \s+ \s* $ # a comment (", regex.VERBOSE), "match", regex.compile(r"\p{L}\s+$")),
        (re.compile(r"[ \t]+\Z"), "finditer", re.compile(r"(?<![ \t])[ \t]+\Z")),
    ],
)
def test_a_slow_pattern_is_told_from_its_mended_form(slow, method, mended):
    assert slow_pump(slow, [method], variants=2, size=1024)
    assert not slow_pump(mended, [method], variants=2)


@pytest.mark.parametrize(
    ("work", "cost"),
    [
        (lambda data: sum(1 for _ in data[::32] for _ in data[::32]), "time"),
        (lambda data: len(data) < 20_000 and bytes(len(data) ** 2 // 8), "memory"),
        (lambda data: [bytes(400) for _ in data], None),
    ],
)
def test_growth_in_a_whole_input_is_found(work, cost):
    assert what_grows(work, Pumped(b"<", [b"ab"], b">").content) == cost
