"""Builds the engine's kernels. Everything else about the package is in pyproject.toml."""

from pathlib import Path

from setuptools import Extension, setup

KERNELS = Path("services/engine/kernels")

setup(
    ext_modules=[
        Extension(
            "jethro_engine._kernels",
            sources=sorted(map(str, KERNELS.glob("*.c"))),
            depends=sorted(map(str, KERNELS.rglob("*.h"))),
            extra_compile_args=["-O3", "-std=gnu11", "-fvisibility=hidden"],
            libraries=["m"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
            optional=True,  # without a compiler the engine runs on its NumPy reference
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
