"""Prints constraints.txt with each dependency that users install held to its floor in pyproject.toml.

`make test-floors` installs that. It runs before anything is installed, so it needs only the standard library.
"""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
_EXTRAS_FOR_CONTRIBUTORS = ("dev", "fuzz", "hooks", "peers")


def floors(project):
    extras = [each for name, each in project["optional-dependencies"].items() if name not in _EXTRAS_FOR_CONTRIBUTORS]
    for requirement in (each for group in (project["dependencies"], *extras) for each in group):
        if not (match := re.match(r"([\w.-]+)(?:\[.*\])?[>=]=([\w.]+)", requirement)):
            raise ValueError(f"{requirement!r} in pyproject.toml has no floor")
        yield match.groups()


def lowest_versions():
    pins = (line.split("==") for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#")
    # These pin one another exactly, so they follow the floors of the two that Jethro names.
    pins = [(name, version) for name, version in pins if not name.startswith("opentelemetry-")]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return {name.lower().replace("_", "-"): version for name, version in (*pins, *floors(project))}


if __name__ == "__main__":
    print(*(f"{name}=={version}" for name, version in lowest_versions().items()), sep="\n")
