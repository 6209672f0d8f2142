"""Input past a limit is refused before it costs memory, and awkward input below the limits is taken."""

import struct
import subprocess
import sys

import pytest

from jethro import JethroError
from jethro.settings.parser import Limits
from tests.parser.engine import make_job, shift, translate
from tests.parser.formats.docx import MAIN, archive, document, part, run
from tests.support.shared import ROOT

LIMITS = Limits(max_document_size=2000, max_unpacked_size=5000, max_nesting=8, max_glossary_terms=2, max_alternatives=1)


def nested(depth):
    return document("<w:ins>" * (depth - 5) + run("Hi") + "</w:ins>" * (depth - 5))


@pytest.mark.parametrize(
    ("flag", "at_limit", "make"),
    [
        ("max-document-size", 1000, lambda size: {"source": "é" * size}),
        ("max-document-size", 2000, lambda size: {"source": b"a".ljust(size)}),
        (
            "max-unpacked-size",
            4,
            lambda size: {"source": document(run("a".ljust(size * 1000 - 200))), "format": "docx"},
        ),
        ("max-nesting", 8, lambda depth: {"source": "<p>Hi</p>" + "<div>" * depth, "format": "html"}),
        ("max-nesting", 8, lambda depth: {"source": ">" * (depth - 1) + "Hi", "format": "markdown"}),
        ("max-nesting", 8, lambda depth: {"source": nested(depth), "format": "docx"}),
        ("max-glossary-terms", 2, lambda count: {"source": "Hi", "glossary": dict.fromkeys("abc"[:count])}),
        ("max-alternatives", 1, lambda count: {"source": "Hi", "alternatives": count}),
    ],
)
def test_each_limit_is_met_before_any_translating(flag, at_limit, make):
    assert translate(**make(at_limit), limits=LIMITS).sent
    with pytest.raises(JethroError, match=f"--{flag}") as raised:
        make_job(**make(at_limit + 1), limits=LIMITS)
    assert (raised.value.code.name, raised.value.retry_delay) == ("RESOURCE_EXHAUSTED", None)


def test_optional_end_tags_do_not_count_as_nesting():
    page = "<table>" + "<tr><td><p>a<td><a name=x>b<a name=y>c" * 50 + "</table><dl>" + "<dt>a<dd>b" * 50
    assert translate(page, format="html", limits=Limits(max_nesting=8)).text == page


@pytest.mark.parametrize(
    "source",
    [
        {"source": "<i>" * 510 + "Hi there" + "</i>" * 510, "format": "html"},
        {"source": "![" * 500 + "Hi there" + "](a)" * 500, "format": "markdown"},
        {"source": nested(512), "format": "docx"},
    ],
    ids=lambda source: source["format"],
)
def test_the_deepest_markup_allowed_is_translated(source):
    assert translate(engine=shift, include_sentences=True, **source).result.sentences[0].translation.startswith("Hio")


@pytest.mark.parametrize("format_", ["text", "html", "markdown"])
def test_one_huge_paragraph_comes_back_whole_and_in_pieces(format_):
    source = "".join(f"We counted {number} of them, and then we went home. " for number in range(1200)).strip()
    run = translate(source, lambda text: text.replace("home", "away"), format=format_)
    assert run.text == source.replace("home", "away")
    assert run.sent == [sentence + "." for sentence in source[:-1].split(". ")]
    assert len(run.responses) > 2


def test_listed_sentences_are_spread_over_responses_that_any_client_accepts():
    source = document(*[run("word " * 90)] * 300)
    responses = translate(
        source, lambda text: [f"{n} {text}" for n in "abcdefghijk"], format="docx", alternatives=10
    ).responses
    assert sum(len(each.sentences) for each in responses) == 300
    assert sum(bool(each.sentences) for each in responses) > 1


def bomb(megabytes):
    return archive({MAIN: part("document", " " * (megabytes << 20))})


def understated(content):
    """The archive, with a directory that says that its last part is small."""
    place = content.rindex(b"PK\x01\x02") + 24
    return content[:place] + struct.pack("<I", 1000) + content[place + 4 :]


UNDER_A_CAP = """
import resource, sys
from jethro import JethroError
from jethro.settings.parser import Limits
from tests.parser.engine import make_job
sources = [(open(path, "rb").read(), path.rpartition(".")[2]) for path in sys.argv[1:]]
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (64 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for source, suffix in sources:
    try:
        make_job(source, format=suffix, limits=Limits(max_unpacked_size=50 << 20))
        print("taken")
    except JethroError as error:
        print(error.message)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space as Linux does")
def test_under_a_cap_on_memory_and_time(tmp_path):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    large = bomb(100)
    cases = {
        "bomb.docx": (large, "--max-unpacked-size"),
        "liar.docx": (understated(large), "damaged"),
        "laughs.docx": (
            archive({MAIN: part("document", "&e12;").replace("\n", f'<!DOCTYPE d [<!ENTITY e0 "a">{laughs}]>')}),
            "DOCTYPE",
        ),
        "parts.docx": (b"PK\x03\x04" + b"PK\x01\x02" * 60_000, "parts"),
        "deep.html": (b"<div>" * 1_000_000, "--max-nesting"),
        "deep.markdown": (b"> " * 2_000_000, "--max-nesting"),
        "attributes.html": (b"<a " + b"b=c " * 100_000, "taken"),
        "comments.html": (b"<!--" * 500_000, "taken"),
    }
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", UNDER_A_CAP, *(tmp_path / name for name in cases)]
    lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    assert [expected for (_, expected), line in zip(cases.values(), lines, strict=True) if expected not in line] == []
