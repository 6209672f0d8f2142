"""`jethro models`, with real weights in a mock of the catalogue."""

import os
import pty
import re
import subprocess
import termios
from contextlib import suppress

import pytest

from jethro.models.converted import converted_path
from jethro.pair import Pair
from tests.support.catalog import publish, serving_catalog, write_catalog
from tests.support.mozilla import PAIRS, mozilla_model
from tests.support.services import JETHRO, run_jethro
from tests.support.shared import ROOT


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JETHRO_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    """A file. Its en-es is the Portuguese model under another name."""
    root = tmp_path_factory.mktemp("mirror")
    models = {"pt-en": mozilla_model("pt-en"), "en-es": mozilla_model("en-pt")}
    return f"--catalog={write_catalog(root, {key: [publish(root, key, folder)] for key, folder in models.items()})}"


def test_the_manuals_example(monkeypatch):
    example = re.search(r"```console\n(.*?)```", (ROOT / "docs/models.md").read_text(), re.DOTALL)[1]
    steps = [step.partition("\n") for step in example.split("$ jethro ")[1:]]
    assert len(steps) == 3
    with serving_catalog({pair: mozilla_model(pair) for pair in PAIRS}) as url:
        monkeypatch.setenv("JETHRO_CATALOG", url)
        for arguments, _, output in steps:
            done = run_jethro(*arguments.split())
            assert (done.returncode, done.stdout.decode(), done.stderr) == (0, output, b"")


def test_a_pair_that_goes_through_english_pulls_both_models_once(catalog):
    lines = run_jethro("models", "pull", "pt-BR:es", "pt-en", catalog).stdout.decode().splitlines()
    assert [line.split()[:2] for line in lines] == [["pt-en:", "pulled"], ["en-es:", "pulled"]]
    assert (
        b"pt-es has no model of its own on disk; it uses pt-en and en-es"
        in run_jethro("models", "remove", "pt-es").stderr
    )


def test_a_pull_through_english_replaces_the_pairs_own_model_but_not_a_neighbours(catalog, cache):
    converted = converted_path(cache, "Helsinki-NLP/opus-mt-pt-es", Pair("pt", "es"), "int8")
    converted.parent.mkdir(parents=True)
    converted.touch()
    assert b"pt-BR:es: still uses pt-es; remove" in run_jethro("models", "pull", "pt-BR:es", catalog).stdout
    assert converted.exists()
    output = run_jethro("models", "pull", "pt-es", catalog).stdout
    assert output.endswith(b"pt-es: removed Helsinki-NLP/opus-mt-pt-es\n")
    assert not converted.exists()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("pull pt-en fi-sv", 1, "the catalogue has no model for fi-sv"),
        ("pull pt-en --catalog=off", 1, "the catalogue is off"),
        ("pull en-zh-Hant", 2, "en:zh-Hant"),
        ("pull", 2, "Missing argument"),
        ("remove pt-en", 1, "pt-en has no model of its own on disk"),
        ("list --catalog=missing.json", 1, "cannot use the catalogue missing.json"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(catalog, cache, arguments, status, message):
    name, *rest = arguments.split()
    done = run_jethro("models", name, catalog, *rest)
    [line] = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout, cache.exists()) == (status, b"", False)
    assert message in line


def test_a_terminal_shows_progress(catalog):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    shown = b""
    with subprocess.Popen([*JETHRO, "models", "pull", "pt-en", catalog], stdout=terminal, stderr=terminal):
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):  # Linux ends a terminal with an error
            while chunk := output.read(4096):
                shown += chunk
    assert re.search(rb"model\.pten\.intgemm\.alphas\.bin: +\d+%", shown)
