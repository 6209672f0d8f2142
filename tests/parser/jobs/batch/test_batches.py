"""Batches, through a real parser and balancer and stand-ins for Moses."""

import threading

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jethro
from jethro import JethroError, Pair
from jethro.client.request import make_batch_request
from jethro.client.results import join_results
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec
from jethro.settings.parser import Limits, ParserSettings
from jethro.v1 import parser_pb2, parser_pb2_grpc
from tests.faults.cable import Cable
from tests.parser.formats import test_html, test_text
from tests.parser.jobs.test_routes import FRENCH, GERMAN, SPANISH
from tests.support.services import ES_EN, numbered, shifted
from tests.support.standin import StandIn, shift

LIMITS = Limits(max_batch_texts=500, max_document_size=6 << 20, max_nesting=20)
HOOKS = {}  # what an engine does on meeting a word


def engine(tokens):
    for token in tokens:
        HOOKS.pop(token, lambda: None)()
    return [] if "mudo" in tokens else shift(tokens)


@pytest.fixture(scope="module")
def server():
    engines = {Pair.parse(pair): StandIn(engine) for pair in ("es-en", "de-en", "en-de")}
    with LocalServices("error") as services:
        specs = [EngineSpec(pair, each.url) for pair, each in engines.items()]
        yield services.start(specs, BalancerSettings(cache_size=0), ParserSettings(limits=LIMITS))
    for each in engines.values():
        each.kill()


@pytest.fixture(scope="module")
def client(server):
    with jethro.Client(str(server)) as client:
        yield client


@pytest.fixture(scope="module")
def stub(server):
    with grpc.insecure_channel(str(server)) as channel:  # which takes responses of up to 4 MiB
        yield parser_pb2_grpc.ParserServiceStub(channel)


def texts(results):
    return [each.text for each in results]


def test_each_text_has_its_own_result_and_warnings(client):
    results = client.translate_many(["La casa.", "", " \n", "42", "Uno.\nEl mudo.", "<b>Dos</b> &amp; tres"], **ES_EN)
    assert texts(results) == ["Lao casao.", "", " \n", "42", "Unoo.\nEl mudo.", "<b>Doso</b> &amp; treso"]
    warnings = [[(each.kind, each.line, each.start, each.end) for each in result.warnings] for result in results]
    assert warnings == [[], [], [], [], [("untranslated", 2, 5, 13)], []]
    assert {(each.job_id, each.source, *each.route, each.error) for each in results} == {
        (results[0].job_id, "es", ("es", "en"), None)
    }


async def test_the_asyncio_client_takes_any_iterable(server):
    async with jethro.AsyncClient(str(server)) as client:
        assert texts(await client.translate_many(iter(["Uno", "Dos"]), **ES_EN)) == ["Unoo", "Doso"]
        assert await client.translate_many([], **ES_EN) == await client.translate_many([], target="en") == []
        assert [bool(each.error) for each in await client.translate_many(["\ud83d", "Dos"], **ES_EN)] == [True, False]


@given(
    st.one_of(
        st.tuples(st.just("text"), st.lists(test_text.DOCUMENTS, max_size=4)),
        st.tuples(st.just("html"), st.lists(test_html.SOUP, max_size=4)),
    )
)
@settings(max_examples=25)
def test_a_text_comes_out_as_it_would_alone(client, batch):
    def outcome(result):
        return result.text, result.warnings, result.sentences

    options = {"source": "en", "target": "de", "format": batch[0], "include_sentences": True, "glossary": {"tea": "T"}}
    alone = [outcome(client.translate(text, **options)) for text in batch[1]]
    assert list(map(outcome, client.translate_many(batch[1], **options))) == alone


def test_a_bad_text_fails_alone_and_has_no_text_to_be_mistaken(client):
    deep = "<p>Uno.</p>" + "<b>" * 30 + "Dos."
    first, binary, nested, half, last = client.translate_many(["Uno", "a\0b", deep, "Tres \ud83d", "Dos"], **ES_EN)
    assert "text 3: it holds a lone surrogate" in half.error.message
    assert texts([first, last]) == ["Unoo", "Doso"]
    assert binary.error.code is grpc.StatusCode.INVALID_ARGUMENT
    assert "--max-nesting" in nested.error.message
    assert "binary" in repr(binary)
    for field in ("text", "content"):
        with pytest.raises(JethroError, match="text 1: the document is binary"):
            getattr(binary, field)


@pytest.mark.parametrize(
    ("batch", "options", "message"),
    [
        (["a"] * 501, {}, "over 500 texts.*--max-batch-texts"),
        ([""] * 100_000, {}, "over 500 texts.*--max-batch-texts"),
        (["a " * 10_500] * 300, {}, "batch is over.*--max-document-size"),
        (["a"], {"format": "docx"}, "cannot be DOCX"),
        (["a"], {"target": "fr"}, "no engine translates es-fr"),
    ],
    ids=["count", "huge count", "size", "format", "pair"],
)
def test_what_concerns_all_texts_fails_the_job(client, batch, options, message):
    with pytest.raises(JethroError, match=message):
        client.translate_many(batch, **ES_EN | options)


@pytest.mark.parametrize("mistake", ["Uno", {"key": "Uno"}, ["Uno", None], [b"Uno"]], ids=repr)
def test_only_a_list_of_strings_is_a_batch(client, mistake):
    with pytest.raises(TypeError, match="string"):
        client.translate_many(mistake, **ES_EN)


def test_short_texts_share_the_language_of_the_batch_but_a_clear_sentence_keeps_its_own(client):
    results = client.translate_many(["Menu", SPANISH, "No", SPANISH, GERMAN, FRENCH, *[SPANISH] * 9], target="en")[:7]
    assert [each.source for each in results] == ["es", "es", "es", "es", "de", "fr", "es"]
    assert [each.route for each in results[3:6]] == [[("es", "en")], [("de", "en")], []]
    assert [[each.reason for each in result.warnings] for result in results] == [*[[]] * 5, ["other_language"], []]


def test_the_shared_language_comes_from_all_over_the_batch(client):
    long_first = client.translate_many([f"{GERMAN} " * 150, *[SPANISH] * 200, "42"], target="en")
    few_words = client.translate_many([*["42", "https://example.com/the/english/words"] * 200, SPANISH], target="en")
    assert [long_first[-1].source, few_words[0].source] == ["es", "es"]


def test_each_text_can_be_detected_by_itself(client):
    batch = [SPANISH, "Schöne Grüße", FRENCH, "", "The library is open every day.", "Buenos días", GERMAN]
    spanish, german, french, empty, english, *rest = client.translate_many(batch, target="en", detect_each=True)
    assert [each.source for each in (spanish, german, empty, english, *rest)] == ["es", "de", "und", "en", "es", "de"]
    assert (german.text, german.route) == ("Schöneo grüßeo", [("de", "en")])
    assert (english.text, [each.kind for each in english.warnings]) == (batch[4], ["same_language"])
    assert french.error.code is grpc.StatusCode.NOT_FOUND
    assert not spanish.warnings


def test_a_guess_is_a_warning_on_each_text_with_words(client):
    results = client.translate_many(["OK", "7"], target="de")
    assert [[each.kind for each in result.warnings] for result in results] == [["language_guessed"], []]


@pytest.mark.parametrize("source", ["es", "auto"])
def test_a_batch_resumes_from_each_of_its_checkpoints_and_from_no_other(stub, source):
    batch = [*numbered(40).splitlines(), GERMAN, "a\0", "", "El mudo.", *numbered(40).splitlines()]
    request = make_batch_request(batch, source, "en", True, {})
    whole = list(stub.Translate(request))
    checkpoints = [index for index, each in enumerate(whole) if each.HasField("checkpoint")]
    assert len(checkpoints) > 1
    assert whole[-1].progress.done_characters == whole[-1].progress.total_characters == len("".join(batch))
    for last in (checkpoints[0], checkpoints[len(checkpoints) // 2], checkpoints[-1]):
        request.resume_from = whole[last].checkpoint
        rest = [result for each in stub.Translate(request) for result in each.results]
        assert rest == [result for each in whole[last + 1 :] for result in each.results]
    request.batch.texts[:2] = [batch[0] + batch[1][0], batch[1][1:]]
    for request.resume_from in (whole[checkpoints[0]].checkpoint, 1):
        with pytest.raises(grpc.RpcError, match="not a checkpoint"):
            list(stub.Translate(request))


def test_the_client_carries_a_batch_across_a_broken_connection(server):
    cable, was_cut = Cable(server.port), threading.Event()
    HOOKS["rota"] = lambda: (cable.cut(), was_cut.set())
    batch = (numbered(300) + numbered(1, "rota") + numbered(50, start=300)).splitlines()
    with jethro.Client(cable.address) as client:
        results = client.translate_many(batch, **ES_EN)
    cable.close()
    assert was_cut.is_set()
    assert texts(results) == (shifted(300) + shifted(1, "rota") + shifted(50, start=300)).splitlines()


def test_a_result_too_large_for_one_response_comes_in_parts(stub):
    large = f"<p>Uno.</p><!--{'x' * (5 << 20)}--><p>El mudo.</p>"
    request = make_batch_request(["Uno", large, "Dos"], "es", "en", False, {"include_sentences": True})
    results = join_results(result for each in stub.Translate(request) for result in each.results)
    assert texts(results) == ["Unoo", large.replace("Uno", "Unoo"), "Doso"]
    assert (len(results[1].sentences), len(results[1].warnings), len(results[1].route)) == (2, 1, 1)


def test_a_batch_is_one_step_of_a_shared_stream(stub):
    start = make_batch_request(["Uno"], "es", "en", False, {})
    steps = [parser_pb2.TranslateStreamRequest(job_id=name, start=start, more=name == "cut") for name in ("cut", "ok")]
    events = list(stub.TranslateStream(iter(steps)))
    assert [(each.job_id, each.failure.message) for each in events if each.HasField("failure")] == [
        ("cut", "a batch comes in one step, without `more`")
    ]
    assert [result.text for each in events for result in each.response.results] == ["Unoo"]
