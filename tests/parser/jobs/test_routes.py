"""Tags, detection and pivoting, through a real parser and balancer and stand-ins for Moses."""

import asyncio

import grpc
import pytest

import jethro
from jethro import Pair
from jethro.languages.identification import Guess
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from jethro_parser.jobs.language_detection import choose_source
from tests.parser.formats import docx
from tests.support.replicas import Replicas
from tests.support.services import free_port, numbered
from tests.support.shared import shared
from tests.support.standin import StandIn, shift

SPANISH = "La biblioteca abre todos los días, y los libros se prestan durante tres semanas."
GERMAN = "Die Bücherei ist jeden Tag geöffnet, und Bücher werden für drei Wochen verliehen."
FRENCH = "La bibliothèque est ouverte tous les jours, et les livres sont prêtés pour trois semaines."
PAIRS = [Pair.parse(each) for each in ("es-en", "en-de", "de-en", "en-zh")]


@pytest.fixture(scope="module")
def server():
    engines = [StandIn(shift) for _ in PAIRS]
    with LocalServices("error") as services:
        specs = [EngineSpec(pair, engine.url) for pair, engine in zip(PAIRS, engines, strict=True)]
        yield str(services.start(specs, BalancerSettings(cache_size=0)))
    for engine in engines:
        engine.kill()


@pytest.fixture
def client(server):
    with jethro.Client(server) as client:
        yield client


def kinds(result):
    return [warning.kind for warning in result.warnings]


def test_a_tag_falls_back_to_the_nearest_served(client):
    result = client.translate("La casa.", source="ES_mx", target="en-US")
    assert (result.text, result.source, result.route) == ("Lao casao.", "es", [("es", "en")])
    with pytest.raises(jethro.JethroError, match="no engine translates en:zh-TW"):
        client.translate("Yes.", source="en", target="zh-TW")


def test_a_long_document_streams_through_english(client):
    pieces = list(client.stream(numbered(1500), source="es", target="de"))
    assert "".join(piece.text for piece in pieces) == "".join(f"Laoo casaoo {n} esoo grandeoo.\n" for n in range(1500))
    assert len(pieces) > 2
    assert all(piece.route == [("es", "en"), ("en", "de")] for piece in pieces)


async def test_the_routes_are_listed(client, server):
    routes = client.routes()
    assert list(map(str, client.languages())) == ["de-en", "de-zh", "en-de", "en-zh", "es-de", "es-en", "es-zh"]
    assert (routes["es", "de"], routes["es", "en"]) == ([("es", "en"), ("en", "de")], [("es", "en")])
    async with jethro.AsyncClient(server) as other:
        assert await other.routes() == routes
        assert await other.detect(GERMAN) == await asyncio.to_thread(client.detect, GERMAN)


@pytest.mark.parametrize(
    "document",
    [
        SPANISH,
        SPANISH.encode("cp1252"),
        f"<script>{'function theWindowWillOpen() { return this; } ' * 99}</script><p>{SPANISH}</p>",
        f"https://example.org/the-library-is-open-every-day-of-the-week\n{SPANISH}",
        docx.document(docx.run(SPANISH)),
    ],
    ids=["text", "legacy", "html", "address", "docx"],
)
def test_the_source_is_detected_from_the_prose(client, document):
    result, named = (client.translate(document, target="de", **options) for options in ({}, {"source": "es"}))
    assert (result.source, result.content, result.warnings) == ("es", named.content, named.warnings)
    (language, confidence), *others = client.detect(document)
    assert (language, len(others)) == ("es", 4)
    assert confidence > 0.5 > others[0].confidence


def test_a_language_that_is_not_served_is_refused_by_name(client):
    with pytest.raises(jethro.JethroError, match="is in French, and no engine translates fr-de") as raised:
        client.translate(FRENCH, target="de")
    assert raised.value.code is grpc.StatusCode.NOT_FOUND


def test_a_guess_from_a_word_is_said_to_be_one(client):
    assert kinds(client.translate("Hello", target="de")) == ["language_guessed"]


@pytest.mark.parametrize("word", ["OK", "No"])
@pytest.mark.parametrize("target", ["zh", "de"])
def test_a_word_that_tells_nothing_is_taken_for_english(client, word, target):
    result = client.translate(word, target=target)
    assert (result.route, kinds(result)) == ([("en", target)], ["language_guessed"])


@pytest.mark.parametrize("word", ["Привет", "Спасибо", "Да"])
def test_a_word_is_never_taken_for_a_language_of_another_script(client, word):
    with pytest.raises(jethro.JethroError, match="may be in"):
        client.translate(word, target="de")


def test_a_preface_does_not_decide_the_language(client):
    english, spanish = (shared(f"data/wmt/ntrex.{each}").read_text().splitlines() for each in ("en", "es"))
    assert client.detect("\n".join(english[:100] + spanish[100:]))[0].language == "es"


@pytest.mark.parametrize("source", ["auto", "de", "de-AT"])
def test_the_same_language_gives_the_document_back(client, source):
    page = f'<html lang="de-CH"><p>{GERMAN}\n  <b>Ja</b>&nbsp;!'.encode("utf-16")
    result = client.translate(page, source=source, target="de", include_sentences=True)
    assert (result.content, result.route, kinds(result)) == (page, [], ["same_language"])
    assert tuple(result.sentences[0]) == (GERMAN, GERMAN)


@pytest.mark.parametrize("document", ["", "12 + 7\n", "<p><code>print(it)</code></p>"])
def test_a_document_with_no_words_has_no_language(client, document):
    result = client.translate(document, target="de")
    assert (result.text, result.source, result.warnings, client.detect(document)) == (document, "und", [], [])


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("圖書館每天開放，書籍可以借閱三個星期。", "zh-Hant"),
        ("图书馆每天开放，书籍可以借阅三个星期。", "zh"),
        ("Библиотека је отворена сваког дана, а књиге се издају на три недеље.", "sr"),
    ],
)
def test_the_script_is_detected_too(client, text, language):
    assert client.detect(text)[0].language == language


@pytest.mark.parametrize("language", "ar cs de en es fr hu ja ko pt ru th zh".split())
def test_news_in_every_language(client, language):
    lines = shared(f"data/wmt/ntrex.{language}").read_text().splitlines()
    assert {client.detect(" ".join(lines[start : start + 3]))[0].language for start in range(0, 2000, 200)} == {
        language
    }


def test_detection_refuses_what_translation_refuses(client):
    with pytest.raises(jethro.JethroError, match="binary"):
        client.detect(b"\0\1\2")


@pytest.mark.parametrize(
    ("guesses", "language", "is_doubted"),
    [
        ({"en": 0.22, "pcm": 0.06, "es": 0.01}, "en", False),
        ({"en": 0.1, "es": 0.09, "fr": 0.08}, "en", True),
        ({"gl": 0.3, "es": 0.2}, "es", True),
        ({"nl": 0.2, "de": 0.1, "en": 0.05}, "en", True),  # a caller rarely asks for the language that it has
        ({"de": 0.3, "en": 0.01}, "de", False),
    ],
)
def test_the_choice_among_the_served(guesses, language, is_doubted):
    choice = choose_source([Guess(*each) for each in guesses.items()], "de", ["en", "es", "fr"])
    assert (choice.language, bool(choice.doubt)) == (language, is_doubted)


def test_a_pair_is_not_called_unserved_while_its_engine_is_down():
    with Replicas() as replicas:
        balancer = replicas.start("balancer", f"--engine=all=http://127.0.0.1:{free_port()}/RPC2").wait_until_ready()
        client = replicas.client(replicas.parsers(1, [balancer]))
        with pytest.raises(jethro.JethroError, match="cannot connect") as raised:
            client.translate(SPANISH, source="es", target="en")
    assert raised.value.code is grpc.StatusCode.UNAVAILABLE
