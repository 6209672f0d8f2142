"""The whole product with its default model, as a user gets it."""

import json
import re

import pytest

import jethro
from jethro.local import LocalServices
from jethro.settings import DEFAULT_ENGINE, BalancerSettings
from tests.services import run_jethro
from tests.shared import ROOT, SHARED, shared

EN_DE = {"source": "en", "target": "de"}


@pytest.fixture(scope="module")
def address():
    with LocalServices("error") as services:
        yield str(services.start([DEFAULT_ENGINE], BalancerSettings()))


def test_the_example():
    done = run_jethro("translate", ROOT / "examples/letter.txt", "--from", "en", "--to", "de")
    assert (done.returncode, done.stderr) == (0, b"")
    text = done.stdout.decode()
    assert all(part in text for part in ("Bibliothek", "\n  - ", "https://example.org/library?lang=en", "📚\n"))


def test_a_book_keeps_its_paragraphs(address):
    source = "\r\n\r\n".join(shared("data/books/en-alice.txt").read_bytes().decode().split("\r\n\r\n")[:40])
    with jethro.Client(address) as client:
        text = client.translate(source, **EN_DE).text
    assert re.findall(r"(?:\r\n){2,}", text) == re.findall(r"(?:\r\n){2,}", source)
    assert text.count(" und ") > 5 * text.count(" and ")
    assert max(map(len, text.splitlines())) <= max(map(len, source.splitlines()))


def test_each_effort_searches_differently(address):
    text = "\n".join((ROOT / "services/tuner/jethro_tuner/testbeds/en.txt").read_text().split("\n\n")[:6])
    with jethro.Client(address) as client:
        results = [client.translate(text, **EN_DE, effort=effort) for effort in ("fast", "balanced", "best")]
        assert client.translate(text, **EN_DE).text == results[1].text
    assert len({result.text for result in results}) == 3
    assert not any(result.warnings for result in results)


def text_reports():
    path = SHARED / "data/reports.jsonl"
    reports = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    return [pytest.param(report, id=report["kind"]) for report in reports if report["format"] == "text"]


@pytest.mark.parametrize("report", text_reports())
def test_what_other_translators_were_reported_to_lose(address, report):
    with jethro.Client(address) as client:
        text = client.translate(report["input"], **EN_DE).text
    assert all(part in text for part in report["must_contain"])
    assert text.count("\n") == report["input"].count("\n")
    assert (text != report["input"]) == any(map(str.isalpha, report["input"]))


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_manuals_python_examples(address, capsys, page):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    exec(example.replace("localhost:50051", address), {})
    assert "Guten Morgen" in capsys.readouterr().out
