"""`--strict-skips`, on a made-up suite."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.shared import ROOT

TESTS = """
import pytest
from tests.support import skips
from tests.support.shared import shared

@pytest.fixture
def tool(): pytest.skip("no tool")
def test_fixture(tool): pass
def test_call(): pytest.skip("no time")
@pytest.mark.skipif(True, reason="no wish")
def test_mark(): pass
def test_shared(): shared("mistyped.txt")
@pytest.mark.skipif(True, reason=skips.NO_MOSES)
def test_moses(): pass
def test_gpu(): pytest.skip(skips.NO_GPU)
"""
UNLISTED = {"test_fixture", "test_call", "test_mark", "test_module"}


@pytest.mark.parametrize(
    ("options", "shared", "failures"),
    [
        ([], ".", set()),
        (["--strict-skips"], "absent", UNLISTED),
        (["--strict-skips", "--numprocesses=1"], ".", UNLISTED | {"test_shared"}),
    ],
)
def test_only_listed_reasons_may_skip(tmp_path, options, shared, failures):
    (tmp_path / "test_each.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest; pytest.importorskip('no_such_library')")
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.skips", "--continue-on-collection-errors", *options]
    variables = os.environ | {"PYTHONPATH": str(ROOT), "JETHRO_SHARED": shared}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False)
    assert set(re.findall(r"(?m)^(?:FAILED|ERROR) (?:\S+::)?(\w+)", done.stdout)) == failures
    assert f"{7 - len(failures)} skipped" in done.stdout
    assert done.returncode == bool(failures)
