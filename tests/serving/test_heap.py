"""What glibc keeps of a thread's freed memory. The settings last, so each case has a process of its own."""

import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the settings are glibc's")

PROGRAM = """
import mmap, sys, threading
from jethro.serving.heap import keep_heap_small, trim_heap

def resident():
    return int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE >> 20

def convert():
    for mebibytes, count in (30, 1), (2, 24):
        blocks = [b"x" * (mebibytes << 20) for _ in range(count)]
        del blocks

if sys.argv[1:]:
    keep_heap_small(4 << 20)
before = resident()
(thread := threading.Thread(target=convert)).start()
thread.join()
trim_heap()
print(resident() - before)
"""


def mebibytes_kept(*arguments):
    return int(subprocess.check_output([sys.executable, "-c", PROGRAM, *arguments]))


def test_a_thread_gives_back_what_it_would_otherwise_keep():
    assert mebibytes_kept("small") < 10 < 40 < mebibytes_kept()
