"""The kernels as other compilers build them: for Arm, under an emulator, and with sanitizers."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.shared import ROOT

ENGINE = ROOT / "services/engine"
KERNELS = sorted((ENGINE / "kernels").glob("*.c"))
WARNINGS = ["-std=gnu11", "-Wall", "-Wextra", "-Werror"]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def run(*command, **variables):
    result = subprocess.run(command, env=os.environ | variables, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


def test_neon_matches_the_portable_kernels_under_emulation(tmp_path):
    compiler, emulator = program("aarch64-linux-gnu-gcc"), program("qemu-aarch64")
    sources = [Path(__file__).with_name("compare_kernels.c"), *(path for path in KERNELS if path.name != "module.c")]
    run(compiler, *WARNINGS, "-O3", "-static", f"-I{ENGINE / 'kernels'}", *sources, "-lm", "-o", tmp_path / "compare")
    assert run(emulator, "-cpu", "neoverse-n1", tmp_path / "compare").startswith("neon matches")
    assert run(emulator, "-cpu", "cortex-a53", tmp_path / "compare") == "unsupported\n"


def test_the_kernels_tests_pass_under_the_sanitizers(tmp_path):
    compiler = program("gcc")
    runtime = Path(run(compiler, "-print-file-name=libasan.so").strip())
    if not runtime.is_absolute():
        pytest.skip("gcc has no address sanitizer")
    package = shutil.copytree(
        ENGINE / "jethro_engine", tmp_path / "jethro_engine", ignore=shutil.ignore_patterns("*.so")
    )
    flags = ["-O1", "-shared", "-fPIC", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    run(
        compiler,
        *WARNINGS,
        *flags,
        f"-I{sysconfig.get_path('include')}",
        *KERNELS,
        "-lm",
        "-o",
        package / "_kernels.so",
    )
    script = f"""if True:
        import sys
        sys.path.insert(0, {str(tmp_path)!r})
        import jethro_engine._kernels, pytest
        assert jethro_engine._kernels.__file__.startswith(sys.path[0])
        tests = "tests/engine/network/test_kernels.py", "tests/engine/search/test_compiled_batch.py"
        sys.exit(pytest.main(["-qxs", "--noconftest", "-p", "no:cacheprovider", *tests]))"""
    # Python frees little at exit, and its own allocator would hide a small array's bounds.
    variables = {"LD_PRELOAD": str(runtime), "ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}
    assert " passed" in run(sys.executable, "-c", script, **variables)
