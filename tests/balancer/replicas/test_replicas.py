"""Several parsers and balancers in front of the same engines."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import jethro
from tests.support.replicas import Replicas, target
from tests.support.services import ES_EN, numbered, shifted, wait_until
from tests.support.standin import shift


@pytest.fixture
def replicas():
    with Replicas() as started:
        yield started


@pytest.fixture
def engines(moses, request):
    return [moses(shift, seconds_per_word=0.003, max_connections=50) for _ in range(getattr(request, "param", 2))]


# For tests that count calls. With a second engine, a pause of the machine would add some, to repeat stragglers.
one_engine = pytest.mark.parametrize("engines", [1], indirect=True)


@pytest.fixture
def balancers(replicas, engines):
    return replicas.balancers(2, [engine.url for engine in engines], "--slots=4")


@one_engine
def test_a_lone_job_gets_every_slot_and_many_jobs_get_no_more(replicas, engines, balancers):
    client = replicas.client(replicas.parsers(1, balancers))
    assert client.translate(numbered(200), **ES_EN).text == shifted(200)
    assert engines[0].most_busy == 4

    sizes = [1, 30, 2, 120, 5, 1] * 6
    with ThreadPoolExecutor(4) as threads:
        texts = list(threads.map(lambda size: client.translate(numbered(size), **ES_EN).text, sizes))
    assert texts == list(map(shifted, sizes))
    assert engines[0].most_busy == 4
    assert all(each.status().pairs[0].engines[0].translated_sentences for each in balancers)


@one_engine
def test_when_a_balancer_dies_only_unanswered_sentences_are_sent_again(replicas, engines, balancers):
    stream = replicas.client(replicas.parsers(1, balancers)).stream(numbered(1000), **ES_EN)
    text = ""
    while text.count("\n") < 300:
        text += next(stream).text
    answered = text.count("grandeo")
    max(balancers, key=lambda each: each.status().pairs[0].jobs).kill()
    assert text + "".join(piece.text for piece in stream) == shifted(1000)

    calls = Counter(int(text.split()[2]) for engine in engines for text in engine.texts)
    assert sum(calls[number] for number in range(answered)) == answered
    assert calls.total() <= 1000 + 128  # one window


@pytest.mark.parametrize("fault", ["kill", "terminate"])
def test_when_a_parser_goes_the_client_carries_on_without_repeats(replicas, balancers, engines, fault):
    parsers = replicas.parsers(2, balancers)
    stream = replicas.client(parsers).stream(numbered(1000), **ES_EN, include_sentences=True)
    pieces = [next(stream) for _ in range(3)]
    victim = max(parsers, key=lambda each: each.census()["jobs"])
    with ThreadPoolExecutor() as threads:
        ending = threads.submit(getattr(victim, fault))
        pieces += stream
    result = jethro.Result.from_pieces(pieces)
    assert result.text == shifted(1000)
    assert [each.source for each in result.sentences] == numbered(1000).splitlines()
    assert len({piece.job_id for piece in pieces}) == 1
    assert not ending.result()


async def test_the_asyncio_client_waits_for_its_only_parser_to_return(replicas, balancers):
    (parser,) = replicas.parsers(1, balancers)
    async with jethro.AsyncClient(target([parser])) as client:
        stream = client.stream(numbered(600), **ES_EN)
        text = (await anext(stream)).text
        parser.kill()
        parser.start()
        assert text + "".join([piece.text async for piece in stream]) == shifted(600)


def test_a_job_fails_clearly_when_no_balancer_is_left(replicas, engines, balancers):
    stream = replicas.client(replicas.parsers(1, balancers, "--balancer-wait=0.5")).stream(numbered(3000), **ES_EN)
    next(stream)
    for engine in engines:
        engine.freeze()
    for balancer in balancers:
        balancer.kill()
    with pytest.raises(jethro.JethroError, match="no answer from the balancer") as failure:
        list(stream)
    assert failure.value.code is grpc.StatusCode.UNAVAILABLE


def test_a_dead_balancers_slots_go_to_the_other(balancers):
    balancers[0].kill()
    wait_until(lambda: [engine.share for engine in balancers[1].status().pairs[0].engines] == [4, 4])


def test_a_new_job_waits_for_a_server_that_has_answered_before(replicas, balancers):
    (parser,) = replicas.parsers(1, balancers)
    client = replicas.client([parser])
    client.translate("Uno.", **ES_EN)
    parser.kill()
    with pytest.raises(jethro.JethroError, match="cannot reach"):
        replicas.client([parser]).translate("Uno.", **ES_EN)
    parser.start()
    assert client.translate("Dos.", **ES_EN).text == "Doso."


def test_an_idle_balancer_that_was_taken_for_dead_is_heard_again(replicas, balancers):
    balancers[0].freeze()
    client = replicas.client(replicas.parsers(1, balancers[1:]))
    wait_until(lambda: client.translate(numbered(100), **ES_EN) and not balancers[1].status().peers)
    balancers[0].thaw()
    wait_until(lambda: [engine.share for each in balancers for engine in each.status().pairs[0].engines] == [2] * 4)
