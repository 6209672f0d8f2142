"""What `pip install` gives, outside the checkout."""

import os
import shutil
import site
import subprocess
import sys

import pytest

from tests.support.shared import ROOT


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "*.so", "*.egg-info", "build"))
    run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, folder / "source")
    return next(folder.glob("*.tar.gz"))


@pytest.mark.parametrize("has_compiler", [True, False])
def test_the_source_distribution_translates(sdist, tmp_path, has_compiler, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # it could lead back to the checkout
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    python, variables = tmp_path / "bin/python", os.environ | ({} if has_compiler else {"CC": "false"})
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-cache-dir", sdist, env=variables)
    # The dependencies are borrowed. A path added this way does not bring its editable installs along.
    (packages,) = tmp_path.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    done = run(tmp_path / "bin/jethro", "translate", "--from=en", "--to=de", input="Good morning.\n", cwd=tmp_path)
    assert done.stdout == "Guten Morgen.\n"
    assert ("slow" in done.stderr) != has_compiler
    assert (packages / "jethro_tuner/testbeds/es.txt").exists()
