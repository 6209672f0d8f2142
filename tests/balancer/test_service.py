"""The balancer as a real process, in front of stand-ins for Moses."""

import itertools
import threading
import time
import urllib.request
import xmlrpc.client
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import pytest
from prometheus_client.parser import text_string_to_metric_families

import jethro
from jethro.levels import Capacity, Level, Levels, SizeClass, write_levels
from jethro.transport.address import Address
from jethro.v1 import balancer_pb2, balancer_pb2_grpc, common_pb2
from tests.support.services import ES_EN, balancer_address, free_port, numbered, shifted, wait_until
from tests.support.standin import DeathError, shift


def engines_of(client):
    return client.status().pairs[0].engines


def test_a_job_fills_every_slot_of_every_engine(moses, serve):
    engines = [moses(shift) for _ in range(2)]
    client = serve(*engines, slots=3)
    for engine in engines:
        engine.freeze()
    with ThreadPoolExecutor() as threads:
        job = threads.submit(client.translate, numbered(40), **ES_EN)
        wait_until(lambda: [len(engine.requests) for engine in engines] == [3, 3])
        for engine in engines:
            engine.thaw()
    assert job.result().text == shifted(40)


def test_a_pool_is_kept_and_has_no_more_calls_than_slots(moses, serve):
    """With a second engine, a pause of the machine would add calls and connections, to repeat stragglers."""
    engine = moses(shift, seconds_per_word=0.001)
    assert serve(engine, slots=3).translate(numbered(200), **ES_EN).text == shifted(200)
    assert (len(engine.requests), engine.most_busy <= 3) == (200, True)
    assert 200 // 30 <= engine.connections <= 200 // 30 + 4


@pytest.mark.parametrize("limits", [{"keepalive_requests": 1}, {"keepalive_seconds": 0.02}])
def test_closed_connections_are_routine(moses, serve, limits):
    engine = moses(shift, max_connections=100, **limits)
    metrics = Address("127.0.0.1", free_port())
    client = serve(engine, metrics=metrics)
    for round_number in range(30):
        assert client.translate(numbered(8), **ES_EN).text == shifted(8)
        time.sleep(0.01 + 0.0005 * round_number)  # so that some requests cross the close
    assert len(engine.requests) == 240
    assert not scrape(metrics).get(("jethro_ejections_total", "es-en"))


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_an_engine_that_fails_in_mid_job_loses_no_sentence_and_is_taken_back(moses, serve, fault):
    def failing(tokens):
        if next(calls) == 20:
            getattr(victim, fault)()
        return shift(tokens)

    calls, victim, other = itertools.count(), moses(failing), moses(shift, seconds_per_word=0.002)
    client = serve(victim, other, slots=4)
    result = client.translate(numbered(300), **ES_EN)
    assert (result.text, result.warnings) == (shifted(300), [])
    wait_until(lambda: not engines_of(client)[0].ready)
    victim.start() if fault == "kill" else victim.thaw()
    wait_until(lambda: engines_of(client)[0].ready)


def test_a_fatal_sentence_keeps_its_source_and_spares_the_rest(moses, serve):
    def fragile(tokens):
        if "veneno" in tokens:
            raise DeathError
        return shift(tokens)

    engines = [moses(fragile, seconds_per_word=0.002) for _ in range(4)]
    client = serve(*engines, slots=4)
    for _ in range(2):
        result = client.translate(numbered(100) + "El veneno.\n" + numbered(100, start=100), **ES_EN)
        assert result.text == shifted(100) + "El veneno.\n" + shifted(100, start=100)
        assert [(warning.kind, warning.line) for warning in result.warnings] == [("untranslated", 101)]
    assert sum(engine.deaths for engine in engines) == 2


def test_a_fault_keeps_the_source_and_is_not_quoted(moses, serve):
    def picky(tokens):
        if "raro" in tokens:
            raise xmlrpc.client.Fault(-500, "raro")
        return shift(tokens)

    result = serve(moses(picky)).translate("Uno. Muy raro. Dos.", **ES_EN)
    assert result.text == "Unoo. Muy raro. Doso."
    assert str(result.warnings[0]).endswith("the engine refused it (XML-RPC fault -500)")


def test_with_no_engine_left_a_job_fails_with_unavailable(moses, serve):
    engine = moses()
    client = serve(engine, engine_wait=0.5)
    engine.kill()
    with pytest.raises(jethro.JethroError, match=f"no es-en engine has been ready .*{engine.url}") as raised:
        client.translate(numbered(500), **ES_EN)
    assert raised.value.code is grpc.StatusCode.UNAVAILABLE


def test_a_dead_balancer_fails_the_job_clearly(moses, serve):
    client = serve(moses(seconds_per_word=0.01))
    pieces = client.stream(numbered(5000), **ES_EN)
    next(pieces)
    client.services.children[0].process.kill()
    with pytest.raises(jethro.JethroError, match="UNAVAILABLE: no answer from the balancer"):
        list(pieces)


def test_an_engine_that_is_down_at_the_start_is_left_out(moses, serve):
    client = serve(SimpleNamespace(url=f"http://127.0.0.1:{free_port()}/RPC2"), moses(shift))
    assert client.translate(numbered(20), **ES_EN).text == shifted(20)
    assert engines_of(client)[0].problem == "cannot connect: Connection refused"


def test_a_direct_caller_cannot_kill_moses_or_flood_the_queue(moses, serve):
    engine = moses()
    texts = ["[1]", "a||||b", "<dlt x/>", "\x01", "a " * 1000, "bien"]

    def call(texts):
        job = balancer_pb2.Job(pair=common_pb2.Pair(**ES_EN))
        sentences = [balancer_pb2.SourceSentence(id=index, text=text) for index, text in enumerate(texts)]
        requests = [balancer_pb2.TranslateSentencesRequest(**each) for each in ({"job": job}, {"sentences": sentences})]
        return list(balancer_pb2_grpc.BalancerServiceStub(channel).TranslateSentences(iter(requests)))

    with grpc.insecure_channel(balancer_address(serve(engine))) as channel:
        assert [bool(answer.error) for response in call(texts) for answer in response.answers] == [True] * 5 + [False]
        assert "window" in call(["a"] * 1000)[-1].failure.message
    assert engine.texts == ["bien"]


def test_effort_sets_the_search_and_has_its_own_cache_entry(moses, serve):
    engine = moses()
    client = serve(engine, cache_size=1 << 20)
    for effort in (None, "fast", "balanced", "best", "fast", None):
        client.translate("Uno.", **ES_EN, effort=effort)
    searches = [[each.get(key) for key in ("search-algorithm", "cube-pruning-pop-limit")] for each in engine.requests]
    assert searches == [[None, None], ["cube", 100], ["cube", 1000], ["normal", None]]


def levels_with(url, slots, unit_size=1):
    size_classes = (SizeClass("all", 0, (Level(2, unit_size),)),)
    return [Levels(pair="es-en", engines=(Capacity(url, slots, 1000.0),), size_classes=size_classes)]


def test_a_levels_file_is_followed_and_a_bad_one_is_ignored(moses, serve, tmp_path, capfd):
    engine, path = moses(shift), tmp_path / "levels.yaml"
    write_levels(path, levels_with(engine.url, 3))
    client = serve(engine, levels=path)
    assert engines_of(client)[0].slots == 3

    write_levels(path, levels_with(engine.url, 5))
    wait_until(lambda: engines_of(client)[0].slots == 5)

    path.write_text(path.read_text().replace("slots: 5", "slots: 0"))
    wait_until(lambda: "pairs[0].engines[0].slots" in capfd.readouterr().err)
    assert engines_of(client)[0].slots == 5


def test_units_of_several_sentences_share_a_call(moses, serve, tmp_path):
    engine, path, metrics = moses(shift), tmp_path / "levels.yaml", Address("127.0.0.1", free_port())
    write_levels(path, levels_with(engine.url, 4, unit_size=8))
    client = serve(engine, levels=path, policy="levels", metrics=metrics)
    # Labels, since a sentence whose language is in doubt is sent later, in a unit of its own.
    labels = "".join(f"Casa {number}.\n" for number in range(64))
    assert client.translate(labels, **ES_EN, line_breaks="keep").text == labels.replace("Casa", "Casao")
    samples = scrape(metrics)
    assert samples["jethro_call_seconds_count", "es-en"] == 8
    assert samples["jethro_level_parallelism", "es-en", "all"] == 2


def scrape(address):
    with urllib.request.urlopen(f"http://{address}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    return {
        (sample.name, *sorted(sample.labels.values(), key=lambda value: value != "es-en")): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics(moses, serve):
    engine, metrics = moses(shift), Address("127.0.0.1", free_port())
    client = serve(engine, slots=2, metrics=metrics, cache_size=1 << 20)
    engine.freeze()
    with ThreadPoolExecutor() as threads:
        threads.submit(client.translate, numbered(10), **ES_EN)
        wait_until(lambda: scrape(metrics)["jethro_backlog_sentences", "es-en"] == 10)
        samples = scrape(metrics)
        engine.thaw()
    assert [samples[f"jethro_{name}", "es-en"] for name in ("queued_sentences", "busy_slots", "slots")] == [8, 2, 2]

    client.translate(numbered(4), **ES_EN)
    samples = scrape(metrics)
    assert [samples["jethro_sentences_total", "es-en", outcome] for outcome in ("translated", "cached")] == [10, 4]
    assert samples["jethro_job_seconds_count", "es-en"] == 2
    assert samples["jethro_backlog_sentences", "es-en"] == 0 < samples["jethro_cache_bytes",]


def test_a_caller_whose_sentences_stall_every_slot_gives_way_and_ejects_nothing(moses, serve):
    def stalling(tokens):
        if "atasco" in tokens:
            over.wait()
        return shift(tokens)

    over, engine, metrics = threading.Event(), moses(stalling), Address("127.0.0.1", free_port())
    client = serve(engine, slots=4, metrics=metrics)
    client.translate(numbered(8), **ES_EN, caller="other")
    with ThreadPoolExecutor() as threads:
        try:
            awkward = threads.submit(client.translate, numbered(40, "atasco"), **ES_EN, caller="awkward")
            wait_until(lambda: engine.busy >= 4)
            assert client.translate(numbered(50), **ES_EN, caller="other", timeout=100).text == shifted(50)
            assert sum("atasco" in text for text in engine.texts) == 4
        finally:
            over.set()
    assert awkward.result().text == shifted(40, "atasco")
    assert scrape(metrics)["jethro_ejections_total", "es-en"] == 0
