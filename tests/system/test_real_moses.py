"""Two real Moses servers at their default settings. The module runs itself again inside a network namespace."""

import re
import subprocess
import sys
import time
from functools import partial

import pytest
import sacrebleu

import jethro
from jethro.pair import Pair
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from tests.support import real_moses
from tests.support.mozilla import mozilla_model
from tests.support.services import ES_EN, Services, run_jethro
from tests.support.shared import shared
from tests.support.skips import NO_MOSES

pytestmark = pytest.mark.skipif(not real_moses.BINARY, reason=NO_MOSES)


@pytest.mark.timeout(900)
def test_in_a_network_namespace():
    shared("moses/model-es-en")
    mozilla_model("en-pt")  # the namespace has no network to fetch it by
    command = [sys.executable, "-m", "pytest", "-q", "-o", "python_functions=check_", __file__]
    subprocess.run(real_moses.isolated(command), check=True)


@pytest.fixture(scope="module")
def servers():
    with real_moses.moses_servers(2) as started:
        yield started
        assert [server.process.poll() for server in started] == [None, None]


@pytest.fixture(scope="module")
def client(servers):
    with Services() as services:
        yield services.start(*servers)


def check_a_book_keeps_its_paragraphs(servers):
    source = b"\r\n\r\n".join(shared("data/books/es-marianela.txt").read_bytes().split(b"\r\n\r\n")[:30])
    engines = [f"--engine=es-en={server.url}" for server in servers]
    done = run_jethro("translate", "--from=es", "--to=en", *engines, stdin=source)
    assert (done.returncode, done.stderr) == (0, b"")
    assert re.findall(rb"(?:\r\n){2,}", done.stdout) == re.findall(rb"(?:\r\n){2,}", source)
    assert done.stdout.count(b" the ") > 5 * source.count(b" the ") + 30


@pytest.mark.parametrize("effort", ["fast", "balanced", "best"])
def check_every_effort_translates(client, effort):
    source, reference = (
        shared(f"moses/model-es-en/test.{name}").read_text().splitlines()[:20] for name in ("es", "en")
    )
    output = client.translate("\n".join(source), **ES_EN, effort=effort).text.split("\n")
    assert sacrebleu.corpus_bleu(output, [reference]).score > 25


def check_names_get_their_capitals(client):
    assert client.translate("Y habló Dios a Moisés en Egipto.", **ES_EN).text == "God spoke to Moses in Egypt."


@pytest.mark.parametrize(
    "span", ["[1]", "x||||z", "|", "<dlt x/>", "😀", "10:30", "https://example.org/a_b?c=[1]", "%(n)d", "\x01", "&amp;"]
)
def check_dangerous_text_comes_back(client, span):
    result = client.translate(f"El rey dijo {span} al pueblo.", **ES_EN)
    assert span in result.text
    assert "king" in result.text
    assert not result.warnings


def check_tags_follow_their_words(client):
    page = '<p title="El rey">Y vio el <b>rey</b> la <a href="/x">casa grande</a> con <code>a|b</code>.</p>'
    text = client.translate(page, **ES_EN).text
    assert re.fullmatch(
        r'<p title="The king.*<b>king\S*</b>.*<a href="/x">(great ?|house ?){2}</a>.*<code>a\|b</code>\.</p>', text
    )


def check_a_glossary_and_alternatives(client):
    options = {"glossary": {"rey": "High [King] & Lord", "Egipto": None}, "alternatives": 3}
    result = client.translate("Y dijo el *rey* de Egipto al pueblo 12 cosas.", **ES_EN, format="markdown", **options)
    assert re.search(r"\*High \[King\] & Lord\*.*Egipto.*people", result.text)
    (sentence,) = result.sentences
    assert len({each.translation for each in sentence.alternatives} - {sentence.translation}) > 1
    assert all("High [King] & Lord" in each.translation for each in sentence.alternatives)


@pytest.mark.parametrize("name", ["mdn-letter.html", "word-sample.docx", "jekyll-front-matter.md"])
def check_documents_kill_no_server(client, name):
    source = shared(f"data/documents/{name}").read_bytes()
    result = client.translate(source, **ES_EN, effort="fast")
    assert result.content != source
    assert not result.warnings


def check_a_very_long_sentence_is_translated_whole(client):
    text = client.translate(
        ", ".join(f"y {number} ovejas" for number in range(1000, 1400)), **ES_EN, effort="fast"
    ).text
    assert sorted(re.findall(r"\d+", text)) == [str(number) for number in range(1000, 1400)]


def check_connections_that_moses_has_closed(client):
    time.sleep(16)
    result = client.translate("\n".join(f"El rey {number}." for number in range(1000)), **ES_EN)
    assert re.findall(r"\d+", result.text) == [str(number) for number in range(1000)]
    assert not result.warnings


@pytest.fixture(scope="module")
def pivot(servers):
    """Moses takes Spanish into English, and the built-in engine takes that into Portuguese."""
    engines = [
        EngineSpec(Pair("es", "en"), servers[0].url),
        EngineSpec(Pair("en", "pt"), str(mozilla_model("en-pt"))),
    ]
    with LocalServices("error") as services, jethro.Client(str(services.start(engines, BalancerSettings()))) as client:
        yield partial(client.translate, source="es", target="pt")


def check_a_page_goes_through_english(pivot):
    page = '<html lang="es"><p title="El rey">Y vio el <b>rey</b> la <a href="/x">casa</a> con <code>a|b</code>.</p>'
    result = pivot(page)
    assert (result.route, result.warnings) == ([("es", "en"), ("en", "pt")], [])
    assert re.fullmatch(r'<html lang="pt"><p title="O rei.*".* com <code>a\|b</code>\.</p>', result.text)
    assert re.search("<b>[^<]*rei</b>", result.text)
    assert re.search('<a href="/x">[^<]*casa[^<]*</a>', result.text)


def check_markdown_goes_through_english(pivot):
    text = "Y dijo el *rey* al [pueblo](http://example.org/a_b) que `a|b` es la **casa**.\n"
    expected = "O *rei* disse ao [povo](http://example.org/a_b) que `a|b` é a **casa**.\n"
    assert pivot(text, format="markdown").text == expected


def check_terms_and_alignments_go_through_english(pivot):
    result = pivot(
        "Y dijo el rey de Egipto al pueblo.", glossary={"rey": "Faraó", "Egipto": None}, include_sentences=True
    )
    (sentence,) = result.sentences
    links = {
        (
            sentence.source[link.source_start : link.source_end],
            sentence.translation[link.translation_start : link.translation_end].rstrip("."),
        )
        for link in sentence.alignment
    }
    assert {("rey", "Faraó"), ("Egipto", "Egipto"), ("pueblo", "povo")} <= links
