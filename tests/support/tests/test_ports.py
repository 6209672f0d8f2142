import subprocess
import sys

from tests.support.ports import free_port
from tests.support.shared import ROOT


def test_two_processes_never_get_the_same_port():
    ours = [free_port() for _ in range(120)]
    program = "from tests.support.ports import free_port; print(*(free_port() for _ in range(120)))"
    theirs = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).split()
    assert len({*ours, *map(int, theirs)}) == 240
