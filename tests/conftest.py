import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.services import Services
from tests.support.standin import StandIn

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

# A developer's own settings must not reach the commands under test.
for name in [name for name in os.environ if name.startswith("JETHRO_")]:
    if name not in ("JETHRO_SHARED", "JETHRO_MOSES", "JETHRO_ISOLATED", "JETHRO_CACHE_DIR"):
        del os.environ[name]
os.environ["JETHRO_CATALOG"] = "off"  # no test may call Mozilla's host


def pytest_addoption(parser):
    parser.addoption("--context", help="The Kubernetes context for tests/cluster. The current one is never taken.")
    parser.addoption("--image", help="The test image that its nodes can run.")


@pytest.fixture
def moses():
    """Starts stand-ins for Moses, and ends them after the test."""
    started = []

    def start(*arguments, **options):
        started.append(StandIn(*arguments, **options))
        return started[-1]

    yield start
    for each in started:
        each.kill()


@pytest.fixture
def serve():
    """Starts a real parser and balancer in front of engines, and returns a client of them."""
    with Services() as services:
        yield services.start
