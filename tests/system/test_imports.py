"""No modules import each other, directly or through others. pyproject.toml has the layers."""

import graphlib
import tomllib

import grimp
import pytest

from tests.support.shared import ROOT


def check_for_cycles(*packages):
    """Imports inside functions and under TYPE_CHECKING count."""
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()


def test_there_is_no_cycle():
    check_for_cycles(*tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["root_packages"])


def test_a_hidden_cycle_would_be_found(tmp_path, monkeypatch):
    (package := tmp_path / "circle").mkdir()
    (package / "__init__.py").touch()
    (package / "a.py").write_text("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import circle.b\n")
    (package / "b.py").write_text("def later():\n    import circle.a\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(graphlib.CycleError):
        check_for_cycles("circle")
