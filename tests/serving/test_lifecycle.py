import os
import subprocess
import sys

from tests.support.services import ES_EN
from tests.support.standin import shift


def test_the_services_run_without_uvloop(moses, serve, tmp_path, monkeypatch):
    tries = tmp_path / "tries"
    (tmp_path / "uvloop.py").write_text(f"print(file=open({str(tries)!r}, 'a'), flush=True)\nraise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert serve(moses(shift)).translate("Uno.", **ES_EN).text == "Unoo."
    assert tries.read_text() == "\n" * 2


STRAY_ERRORS = """
import asyncio, sys
from jethro.serving.lifecycle import run_event_loop
from jethro.serving.logs import configure_logs

async def fail():
    int(sys.argv[1])

async def serve():
    asyncio.get_running_loop().call_soon(float, sys.argv[1])
    await asyncio.wait([asyncio.create_task(fail())])

configure_logs("parser", "debug")
run_event_loop(serve())
"""


def test_an_error_that_nothing_catches_is_logged_without_its_text():
    log = subprocess.check_output([sys.executable, "-c", STRAY_ERRORS, "secreto"], stderr=subprocess.STDOUT, text=True)
    assert (log.count("ValueError"), "in fail" in log, "secreto" in log) == (2, True, False)
