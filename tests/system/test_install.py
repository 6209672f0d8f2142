"""What `pip install` gives, outside the checkout."""

import os
import shutil
import site
import subprocess
import sys
import tomllib

import pytest

import jethro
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
    assert (packages / "jethro_parser/http/page/static/index.html").exists()
    assert (packages / "jethro_parser/http/page/static/frame/main.js").exists()


CALLER = """
import asyncio, sys
import jethro

async def translate():
    async with jethro.AsyncClient(sys.argv[1]) as client:
        return await client.translate("la casa", source="es", target="en")

with jethro.Client(sys.argv[1]) as client:
    print(client.translate("la casa", source="es", target="en").text, asyncio.run(translate()).text, sep="\\n")
    print(client.languages() == [jethro.Pair.parse("es-en")], *jethro.__all__)
"""


def test_the_light_client_needs_only_grpc_and_protobuf(serve, moses, tmp_path, monkeypatch):
    client = serve(moses())
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    python = tmp_path / "bin/python"
    pins = "--constraint", ROOT / "constraints.txt"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *pins, ROOT / "jethro/client")
    (packages,) = tmp_path.glob("lib/*/site-packages")
    installed = {path.name.partition("-")[0] for path in packages.glob("*.dist-info")}
    assert installed == {"jethro_client", "grpcio", "protobuf", "typing_extensions"}  # grpcio needs the last
    assert (packages / "jethro/proto/jethro/v1/parser.proto").exists()

    expected = client.translate("la casa", source="es", target="en").text
    done = run(python, "-c", CALLER, client.address, cwd=tmp_path)
    assert done.stdout.splitlines() == [expected, expected, " ".join(["True", *jethro.__all__])]


def test_the_two_distributions_agree_and_neither_needs_the_other():
    full, light = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"] for folder in (ROOT, ROOT / "jethro/client")
    )
    assert (light["version"], light["requires-python"]) == (full["version"], full["requires-python"])
    assert set(light["dependencies"]) < set(full["dependencies"])
    assert not [each for each in full["dependencies"] if each.startswith("jethro")]
