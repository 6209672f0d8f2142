"""Jobs that go through English while callers and balancers fail. Each has two calls to the balancer to look after."""

from contextlib import closing

import grpc
import pytest

import jethro
from jethro.v1 import parser_pb2, parser_pb2_grpc
from tests.support.replicas import Replicas
from tests.support.services import numbered, wait_until
from tests.support.standin import StandIn, shift

ES_DE = {"source": "es", "target": "de"}
SENTENCES = 600
DOCUMENT = numbered(SENTENCES)
EXPECTED = "".join(f"Laoo casaoo {number} esoo grandeoo.\n" for number in range(SENTENCES))


@pytest.fixture(scope="module")
def engines():
    started = {pair: StandIn(shift) for pair in ("es-en", "en-de")}
    yield started
    for engine in started.values():
        engine.kill()


def start(replicas, engines, *options):
    urls = [f"--engine={pair}={engine.url}" for pair, engine in engines.items()]
    balancer = replicas.start("balancer", *urls, "--cache-size=0", *options)
    (parser,) = replicas.parsers(1, [balancer], "--balancer-wait=120")
    return balancer.wait_until_ready(), parser


@pytest.fixture(scope="module")
def services(engines):
    with Replicas() as replicas:
        yield start(replicas, engines, "--max-caller-words=20000")


@pytest.fixture
def client(services):
    balancer, parser = services
    with jethro.Client(parser.address, retry_seconds=120) as opened:
        yield opened
    wait_until(lambda: not any(pair.jobs for pair in balancer.status().pairs))
    wait_until(lambda: parser.census()["jobs"] == balancer.census()["jobs"] == 0)


def test_a_caller_that_leaves_ends_both_steps(client, engines):
    with closing(client.stream(DOCUMENT, **ES_DE)) as stream:
        next(stream)
        engines["en-de"].freeze()
    try:
        wait_until(lambda: not any(pair.jobs for pair in client.status().pairs))
    finally:
        engines["en-de"].thaw()


@pytest.mark.parametrize("victim", [0, 1], ids=["balancer", "parser"])
def test_a_job_outlives_a_service(client, services, engines, victim):
    stream = client.stream(DOCUMENT, target="de")
    first = next(stream)
    engines["en-de"].freeze()
    try:
        services[victim].kill()
        services[victim].start()
        services[victim].wait_until_ready()
    finally:
        engines["en-de"].thaw()
    assert first.text + "".join(piece.text for piece in stream) == EXPECTED


def test_a_document_that_fits_the_quota_only_once_is_not_told_to_come_back(services):
    with jethro.Client(services[1].address, retry_seconds=0) as client, pytest.raises(jethro.JethroError) as raised:
        client.translate(numbered(3000), **ES_DE)
    assert "counts twice" in raised.value.message
    assert (raised.value.code, raised.value.retry_delay) == (grpc.StatusCode.RESOURCE_EXHAUSTED, None)


def test_two_steps_are_not_told_to_wait_for_one_place(engines):
    with Replicas() as replicas:
        _, parser = start(replicas, engines, "--max-caller-jobs=1")
        with pytest.raises(jethro.JethroError, match=r"two jobs.*--max-caller-jobs") as raised:
            replicas.client([parser], retry_seconds=0).translate("La casa.", **ES_DE)
    assert raised.value.retry_delay is None


def test_each_job_of_a_stream_has_its_own_language(services):
    texts = {
        "es": "La biblioteca abre todos los días de la semana.",
        "en": "The library opens on every day of the week.",
        "fr": "La bibliothèque est ouverte tous les jours de la semaine.",
    }
    steps = (
        parser_pb2.TranslateStreamRequest(job_id=language, start=parser_pb2.TranslateRequest(text=text, target="de"))
        for language, text in texts.items()
    )
    with grpc.insecure_channel(services[1].address) as channel:
        events = list(parser_pb2_grpc.ParserServiceStub(channel).TranslateStream(steps))
    routes = {(each.job_id, each.response.source, len(each.response.route)) for each in events if each.response.text}
    assert routes == {("es", "es", 2), ("en", "en", 1)}
    assert [each.job_id for each in events if "is in French" in each.failure.message] == ["fr"]
