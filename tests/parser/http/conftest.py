import pytest

from tests.support.http import start_http
from tests.support.ports import free_port
from tests.support.replicas import Replicas
from tests.support.standin import StandIn, shift

TOKEN, OTHER_TOKEN = "a-token-of-anas-own", "a-token-of-bens-own"


@pytest.fixture(scope="package")
def engine():
    """It translates es-en by adding an o to each word."""
    started = StandIn(shift)
    yield started
    started.kill()
    assert not started.deaths


@pytest.fixture(scope="package")
def replicas():
    with Replicas() as started:
        yield started


@pytest.fixture(scope="package")
def balancers(replicas, engine):
    return replicas.balancers(1, [engine.url])


@pytest.fixture(scope="package")
def http(replicas, balancers):
    """A client of a parser with no tokens and the default limits."""
    return start_http(replicas, balancers)


@pytest.fixture(scope="package")
def guarded(replicas, balancers, tmp_path_factory):
    """A client, with no token, of a parser that has tokens, a glossary, a named origin, metrics and low limits."""
    folder, glossaries, port = tmp_path_factory.mktemp("guarded"), tmp_path_factory.mktemp("glossaries"), free_port()
    (folder / "tokens").write_text(f"ana {TOKEN}\nben {OTHER_TOKEN}\n")
    (glossaries / "shop.es-en.csv").write_text("casa,home\n")
    limits = "--max-document-size=1MiB --max-glossary-terms=10 --max-held-size=4MiB --max-calls=40".split()
    files = f"--tokens={folder}/tokens", f"--glossaries={glossaries}"
    client = start_http(
        replicas, balancers, *files, *limits, "--http-origin=https://App.example:443/", f"--metrics=:{port}"
    )
    client.metrics_url = f"http://127.0.0.1:{port}/metrics"
    return client
