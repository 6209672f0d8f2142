"""Lets services that tests start count towards coverage."""

import os
import subprocess
from contextlib import suppress


def save_coverage(processes):
    """A killed process saves none. These exit when their standard input closes, and then they do."""
    if "COVERAGE_PROCESS_CONFIG" in os.environ:
        for process in processes:
            with suppress(OSError):
                process.stdin.close()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):  # a test may have left it frozen
                process.wait(10)
