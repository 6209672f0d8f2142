"""The whole product with its default model, as a user gets it."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import jethro
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import DEFAULT_ENGINE
from tests.parser.formats.docx import MAIN
from tests.parser.formats.structure import docx_parts, docx_runs
from tests.support.services import run_jethro
from tests.support.shared import ROOT, shared

EN_DE = {"source": "en", "target": "de"}
REPORTS_FILE = ROOT / "tests/system/reports.jsonl"


@pytest.fixture(scope="module")
def address():
    with LocalServices("error") as services:
        yield str(services.start([DEFAULT_ENGINE], BalancerSettings()))


@pytest.fixture(scope="module")
def client(address):
    with jethro.Client(address) as client:
        yield client


@pytest.mark.usefixtures("address")  # which converts the model, since a first start comes with a notice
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


def test_the_example_documents(address, tmp_path):
    examples = ROOT / "examples"
    options = "--from=en", "--to=de", f"--server={address}", f"--glossary={examples / 'glossary.csv'}"
    done = run_jethro("translate", examples / "documents", *options, "-o", tmp_path)
    assert (done.returncode, done.stderr) == (0, b"")
    page, notes = ((tmp_path / name).read_text() for name in ("library.html", "library.md"))
    assert all(part in page for part in ('lang="de"', "<b>Lesesaal</b>", "neue Bücher</strong>", "The Open Book"))
    assert all(part in notes for part in ("layout: page", "Bibliothek](rules.md)", "][catalogue]", "*Leseausweis*"))
    runs = docx_runs(docx_parts((tmp_path / "library.docx").read_bytes())[MAIN])
    assert {("ersten Besuch", "i"), ("Lesesaal", "highlightyellow")} <= {
        each for paragraph in runs for each in paragraph
    }


def test_alternatives(client):
    (sentence,) = client.translate("Run `make` and open the door.", **EN_DE, alternatives=2).sentences
    texts = [sentence.translation, *(each.translation for each in sentence.alternatives)]
    assert len(set(texts)) == len(texts) == 3
    assert all("make" in text and "Tür" in text for text in texts)
    assert ("open", "öffnen") in {
        (sentence.source[k.source_start : k.source_end], sentence.translation[k.translation_start : k.translation_end])
        for k in sentence.alignment
    }


REPORTS = {
    report["ref"] + " " + report["kind"]: report for report in map(json.loads, REPORTS_FILE.read_text().splitlines())
}
# For each kind of report, a pattern that shows that its words were translated as it expects.
TRANSLATED = {
    "dropped-sentence": r"Dank.*\. .*Fähre.*14\. .*27",
    "emoji-replaced": "Arbeit",
    "url-translated": "Lesen Sie .* bevor",
    "email-mangled": "Fragen",
    "template-placeholder": "Bestellung",
    "number-changed": r"Reparatur.* 477[.,]73 Euro|366120 Schafe, 41177 Ziegen und 9008 Pferde",
    "hallucination-on-symbol": r"\A-\Z",
    "hallucination-on-blank": r"\A  \Z",
    "hallucination-on-empty-line": r"geschlossen\.\n\n\n.*Montag",
    "repetition-on-tiny-input": r"\A(Vielen )?Danke?\.\Z",
    "repetition-on-menu-text": r"\A.{1,20}\nWETTER\n \nLOKAL.{0,20}\nSPORT\n \nKONTAKT.{0,20}\n\Z",
    "all-caps": r"\A[^a-z]*FENSTER[^a-z]*BEVOR[^a-z]*\Z",
    "source-copied": r"Wohin .*\? .*Kanal.*Dutzende",
    "input-over-model-limit": "Regal",
    "html-soft-wrap-splits-sentence": "Paket",
    "inline-tags-split-sentence": r'<a href="/tools"><em>[^<]+</em>[^<]*<strong>Garten[^<]*</strong>[^<]*</a>',
    "tags-lost": r'<b id="x1">P</b><i id="x2">\w+</i><u id="x3">\w+</u> ist müde',
    "doctype-mangled": r'\A<!DOCTYPE html>\n<html><head><meta charset="utf-8"><title>(Ö|&#214;)ffnungszeiten</title>'
    r"</head><body><p>Wir [^<]+</p></body></html>\Z",
    "markdown-broken": r"lesen Sie [^\n]*\n\n- .*\*\*rote\w*\*\*.*\n- .*warte",
    "detokenizer-spacing": "Freund",  # test_french_elision has its French
    "memory-growth": "koch|siede",
    "unbounded-alternatives": "Guten Abend",
    "engine-crash-or-freeze": "11 ist blau.*22 ist grün.*33 ist rot",  # the fault tests kill and freeze engines
    "hang-or-crossed-reply": "41 ist .*52 ",
}


@pytest.mark.parametrize("name", REPORTS)
def test_what_other_translators_were_reported_to_get_wrong(client, name):
    report = REPORTS[name]
    result = client.translate(report["input"], **EN_DE, format=report["format"])
    assert re.search(TRANSLATED[report["kind"]], result.text), result.text
    assert all(result.text.count(part) == report["input"].count(part) for part in report["must_contain"])
    assert (result.text.count("\n"), result.warnings) == (report["input"].count("\n"), [])


def report_input(kind):
    return next(report["input"] for report in REPORTS.values() if report["kind"] == kind)


def test_soft_wraps_do_not_change_the_words(client):
    wrapped = report_input("html-soft-wrap-splits-sentence")
    outputs = [client.translate(each, **EN_DE).text.split() for each in (wrapped, " ".join(wrapped.split()))]
    assert outputs[0] == outputs[1]


def test_ten_thousand_alternatives_are_refused_and_others_are_still_served(client):
    with pytest.raises(jethro.JethroError, match="up to 10 alternatives"):
        client.translate(report_input("unbounded-alternatives"), **EN_DE, alternatives=10_000)
    assert "Abend" in client.translate(report_input("unbounded-alternatives"), **EN_DE).text


def test_french_elision():
    done = run_jethro("translate", "--from=en", "--to=fr", stdin=report_input("detokenizer-spacing").encode())
    assert re.search(r"['’]hiver", done.stdout.decode())
    assert not re.search(r"['’] ", done.stdout.decode())


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="reads memory from /proc")
def test_memory_stays_flat():
    def send(count):
        with ThreadPoolExecutor(32) as threads:
            results = threads.map(
                partial(client.translate, **EN_DE, effort="fast"), [f"{kettle}\n" * 10] * (count // 10)
            )
            assert all(len(re.findall(r"(?m)^D(er|ie|as) ", result.text)) == 10 for result in results)
        statuses = [Path(f"/proc/{child.process.pid}/status").read_text() for child in services.children]
        return sum(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) for status in statuses)

    kettle = report_input("memory-growth")
    with LocalServices("error") as services:
        address = services.start([DEFAULT_ENGINE], BalancerSettings(cache_size=0))
        with jethro.Client(str(address)) as client:
            warm = send(500)
            assert send(2000) - warm < 10_000  # kB
