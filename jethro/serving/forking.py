"""Starts a service in a fork of the command, which has imported half of what the service needs already."""

import gc
import os
import runpy
import signal
import sys
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from jethro.serving.lifecycle import GC_THRESHOLD


def can_fork() -> bool:
    """Only on Linux, and while the process has one thread: another, such as gRPC's, may hold a lock."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").iterdir())) == 1


def run_module(name: str, arguments: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    """Do what `python -P -m NAME` would. As the `preexec_fn` of a `Popen`, it takes the place of the exec."""
    status = 1
    try:
        _forget_parent()
        Path("/proc/self/comm").write_text(name)  # what `top` shows
        os.environ.clear()
        os.environ.update(environment)
        sys.argv[1:] = arguments
        runpy.run_module(name, run_name="__main__")
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)  # the stack below is the parent's, and must not be unwound


def _forget_parent() -> None:
    gc.freeze()  # collecting one of the parent's files would close a descriptor that has a new use by then
    gc.enable()
    gc.set_threshold(GC_THRESHOLD)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # `Popen` waits for this, as it does for an exec
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    if not sys.flags.safe_path:
        del sys.path[0]
