"""The engine's benchmarks still run, on a few sentences. No speed is judged."""

import os
import platform
import re
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from benchmarks.engine_bergamot import __main__ as news
from benchmarks.engine_bergamot import memory, profile, shapes
from tests.support.shared import shared
from tests.support.skips import NO_BERGAMOT

PEER = os.environ.get("JETHRO_BERGAMOT")
needs_peer = pytest.mark.skipif(not PEER, reason=NO_BERGAMOT)


@pytest.fixture
def run(cache_folder, monkeypatch):
    shared("data/wmt")
    monkeypatch.setattr("benchmarks.engine_rig.configure_logs", lambda *_: None)
    monkeypatch.setattr("benchmarks.engine_rig.gc", Mock())
    monkeypatch.setattr("jethro.settings.models.StoreSettings.folder", cache_folder)

    def run(command, *arguments):
        result = CliRunner().invoke(command, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


@needs_peer
def test_news_against_bergamot(run):
    output = run(news.main, f"--python={PEER}", "--pair=en-pt", "--every=400")
    assert len(re.findall(r"Jethro's speed: \d", output)) == 2


@needs_peer
def test_random_weights_against_bergamot(run):
    output = run(shapes.main, f"--python={PEER}", "--shape=tiny", "--sentences=2")
    assert re.findall(r"\| tiny \| (\w+)", output) == ["Shortlist", "Screen"]


def test_against_ctranslate2(run):
    pytest.importorskip("ctranslate2")
    from benchmarks import engine_speed

    assert re.search(r"\| Jethro \| \d", run(engine_speed.main, "--every=1500"))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the limits are measured with AVX2")
def test_profile(run):
    output = run(profile.main, "--sentences=2", "--repeats=1")
    assert re.search(r"(?s)Decoder: output layer \| \d.*int8 multiply-adds \| \d", output)


def test_an_engine_gives_back_the_memory_of_its_conversion(run):
    output = run(memory.main, "--sentences=2")
    assert re.search(r"From the cache \| \d+ \| \d+", output)
    converted, cached = map(int, re.findall(r"(?:converting|cache) \| (\d+)", output))
    assert converted - cached < 40  # MB; converting takes over twice that
