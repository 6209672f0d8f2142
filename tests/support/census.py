"""Runs a service, and counts what it holds for each line on standard input. It exits when that input closes."""

import asyncio
import gc
import importlib
import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

frozen_pools = []


def pools_in(objects):
    return [each for each in objects if type(each).__name__ == "Pool" and hasattr(each, "total")]


def freeze(original=gc.freeze):
    """A service freezes what it made as it started, which hides its budget from `gc.get_objects`."""
    frozen_pools.extend(pools_in(gc.get_objects()))
    original()


def count():
    from jethro.serving.heap import trim_heap  # not at the top, since the last release runs under this module too

    gc.collect()
    trim_heap()  # or a parser's figure would vary by 50 MB with what its last caller had sent
    objects, sockets = gc.get_objects(), 0
    for file in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            sockets += str(file.readlink()).startswith("socket:")
    memory = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return {
        "tasks": sum(isinstance(each, asyncio.Task) and not each.done() for each in objects),
        "jobs": sum(type(each).__name__ == "Job" and type(each).__module__.startswith("jethro_") for each in objects),
        "holds": sum(each.total for each in frozen_pools + pools_in(objects)),
        "sockets": sockets,
        "megabytes": int(memory["VmRSS"].split()[0]) // 1024,
        "peak_megabytes": int(memory["VmHWM"].split()[0]) // 1024,
    }


def answer():
    while os.read(0, 1):
        os.write(1, json.dumps(count()).encode() + b"\n")
    os._exit(1)


if __name__ == "__main__":
    service = sys.argv.pop(1)
    gc.freeze = freeze
    threading.Thread(target=answer, daemon=True).start()
    importlib.import_module("tests.support.standin" if service == "standin" else f"jethro_{service}.main").main()
