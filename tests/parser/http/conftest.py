import pytest

from tests.support.http import start_http
from tests.support.replicas import Replicas
from tests.support.standin import StandIn, shift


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
