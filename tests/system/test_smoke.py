"""The least that an installation must do. `make test-floors` runs it with the lowest versions allowed."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import all_commands
from tests.support.services import ES_EN, run_jethro


@pytest.mark.parametrize("name", [name for name, _ in all_commands()])
def test_help(name):
    program, *words = name.split()
    command = [Path(sys.executable).with_name(program), *words, "--help"]
    assert subprocess.check_output(command, text=True).startswith(f"Usage: {name} ")


def test_a_page_is_translated():
    done = run_jethro("translate", "--from=en", "--to=de", "--format=html", stdin=b"<p>Good <b>morning</b>.</p>")
    assert (done.returncode, done.stdout) == (0, b"<p>Guten <b>Morgen</b>.</p>")


def test_a_label_is_read_as_a_browser_reads_it(moses, serve):
    """Each character is in the browser's codec alone: cp949, Big5-HKSCS and cp932 extend the codecs of these names."""
    client = serve(moses())
    for label, codec, text in [("euc-kr", "cp949", "똠방"), ("big5", "big5hkscs", "嘅"), ("ms932", "cp932", "髙橋")]:
        page = f'<meta charset="{label}"><p>La casa {text}.</p>'.encode(codec)
        result = client.translate(page, **ES_EN, format="html", include_sentences=True)
        assert ([each.source for each in result.sentences], result.warnings) == ([f"La casa {text}."], [])
