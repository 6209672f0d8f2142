"""`--engine all` from end to end: real services, Mozilla's real weights, and a catalogue on loopback."""

import subprocess
import sys
import xmlrpc.client

import pytest

import jethro
from jethro.cli.status import describe
from jethro.serving.supervisor import LocalServices
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import ALL_PAIRS
from jethro.settings.models import StoreSettings
from jethro.v1 import balancer_pb2
from tests.support.catalog import serving_catalog
from tests.support.mozilla import mozilla_model


def refuse_spanish(request):
    if is_spanish := "/es-en/" in request.path:
        request.send_error(404)
    return is_spanish


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    models = {"en-pt": mozilla_model("en-pt"), "pt-en": mozilla_model("pt-en"), "es-en": mozilla_model("pt-en")}
    with serving_catalog(models, refuse_spanish) as url:
        store = StoreSettings(tmp_path_factory.mktemp("cache"), url)
        with LocalServices("error", store=store) as started:
            started.address = str(started.start([ALL_PAIRS], BalancerSettings()))
            yield started


@pytest.fixture
def client(services):
    with jethro.Client(services.address) as opened:
        yield opened


def test_one_engine_downloads_and_translates_both_ways(services, client):
    assert [child.service for child in services.children] == ["engine", "balancer", "parser"]
    assert client.translate("Eu tenho um gato.", source="pt", target="en").text == "I have a cat."
    assert client.translate("I have a cat.", source="en", target="pt").text == "Eu tenho um gato."
    engines = {f"{each.pair.source}-{each.pair.target}": each.engines[0] for each in client.status().pairs}
    assert list(engines) == ["en-de", "en-fr", "en-pt", "en-ro", "es-en", "pt-en"]
    assert [pair for pair, each in engines.items() if each.model_state == balancer_pb2.MODEL_STATE_LOADED] == [
        "en-pt",
        "pt-en",
    ]
    assert engines["pt-en"].model.startswith("mozilla-pt-en-tiny-")
    shown = "\n".join(describe(client.status()))
    assert ("ready mozilla-pt-en-tiny-" in shown, "all pairs at" in shown, "en-de" in shown) == (True, True, False)


def test_a_failed_download_gives_its_cause(client):
    with pytest.raises(jethro.JethroError, match=r"cannot load the es-en model: .*404"):
        client.translate("La casa es grande.", source="es", target="en")


def test_the_engine_can_be_called_directly(client):
    with xmlrpc.client.ServerProxy(client.status().many_pair_engines[0].url) as engine:
        assert engine.translate({"text": "Eu tenho um gato.", "pair": "pt-en"}) == {"text": "I have a cat."}
        for members, cause in [({}, "add a member such as pair"), ({"pair": "pt-de"}, "no model for pt-de")]:
            with pytest.raises(xmlrpc.client.Fault, match=cause):
                engine.translate({"text": "A casa.", **members})


@pytest.mark.parametrize(
    ("flags", "advice"),
    [([], "give --from and --to, or --all-pairs"), (["--all-pairs", "--to=de"], "--all-pairs cannot go with")],
)
def test_the_engine_needs_a_pair_or_all_pairs(flags, advice):
    result = subprocess.run([sys.executable, "-m", "jethro_engine", "serve", *flags], capture_output=True, text=True)
    assert (result.returncode, advice in result.stderr) == (2, True)
