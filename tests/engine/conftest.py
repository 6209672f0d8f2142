import shutil

import pytest

from jethro_engine.model import choose_backend, load_model
from tests.engine.models import EN_DE, T5_SMALL, write_tiny_model


@pytest.fixture(scope="session")
def cache_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def t5_small(cache_folder):
    return load_model(T5_SMALL, EN_DE, choose_backend(), cache_folder)


@pytest.fixture(scope="session")
def tiny_template(tmp_path_factory):
    return write_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def tiny_folder(tiny_template, tmp_path):
    """A small random model's folder, which the test may change."""
    return shutil.copytree(tiny_template, tmp_path / "tiny")


@pytest.fixture(scope="session")
def tiny(tiny_template, cache_folder):
    return load_model(str(tiny_template), EN_DE, choose_backend(), cache_folder)
