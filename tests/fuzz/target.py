"""What a target is, and where its seeds come from."""

import ast
import atexit
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.support.shared import ROOT, SHARED

HANG_SECONDS = 30
MEMORY_MB = 1024


class Target(NamedTuple):
    name: str
    check: Callable[[bytes], None]  # raises if the input breaks a promise
    seeds: Callable[[], list[bytes]]
    tokens: Callable[[], list[bytes]] = list  # what mutations insert, besides parts of the seeds
    max_bytes: int = 2048
    work: Callable[[bytes], None] | None = None  # the product's part of `check`, where the rest would spoil a timing


def pick(data, choices):
    """An option for this input. Its length chooses, so that a seed or a finding is a plain file of its kind."""
    return choices[len(data) % len(choices)]


def text_of(data):
    return data.decode(errors="ignore")


def literals(*globs):
    """The strings in these Python files. Those of a test are small inputs that reach odd corners."""
    return sorted({each for glob in globs for path in ROOT.glob(glob) for each in _literals_of(path)} - {b""})


@cache
def _literals_of(path):
    nodes = ast.walk(ast.parse(path.read_text()))
    values = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes))
    return {each if isinstance(each, bytes) else each.encode(errors="ignore") for each in values}


def samples(*endings):
    """The examples and shared documents with these endings. The shared folder may be absent."""
    folders = ROOT / "examples", SHARED / "data/documents", SHARED / "data/formats"
    paths = (path for folder in folders for glob in ("*", "documents/*") for path in sorted(folder.glob(glob)))
    return [path for path in paths if path.suffix in endings and path.name != "SOURCES.md"]


def as_file(data, name="input"):
    """For readers that take a path. The file is made anew, since an earlier one may still be mapped."""
    path = scratch_folder() / name
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    return path


@cache
def scratch_folder():
    folder = Path(tempfile.mkdtemp(prefix="jethro-fuzz-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
