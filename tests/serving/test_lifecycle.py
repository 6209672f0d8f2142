import os

from tests.support.services import ES_EN
from tests.support.standin import shift


def test_the_services_run_without_uvloop(moses, serve, tmp_path, monkeypatch):
    tries = tmp_path / "tries"
    (tmp_path / "uvloop.py").write_text(f"print(file=open({str(tries)!r}, 'a'), flush=True)\nraise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert serve(moses(shift)).translate("Uno.", **ES_EN).text == "Unoo."
    assert tries.read_text() == "\n" * 2
