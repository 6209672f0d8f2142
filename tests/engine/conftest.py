import shutil

import pytest

from jethro_engine.engine import start_engine
from jethro_engine.search.beam import SearchSettings
from tests.engine.models import T5_SMALL, load, write_tiny_model


@pytest.fixture(scope="session")
def cache_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def t5_small(cache_folder):
    return load(T5_SMALL, cache_folder)


@pytest.fixture(scope="session")
def tiny_template(tmp_path_factory):
    return write_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def tiny_folder(tiny_template, tmp_path):
    """A small random model's folder, which the test may change."""
    return shutil.copytree(tiny_template, tmp_path / "tiny")


@pytest.fixture(scope="session")
def engine(t5_small):
    with start_engine(t5_small, SearchSettings(), threads=1) as engine:
        yield engine
