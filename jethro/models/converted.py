"""The names of the files that the engine converts models into. Caches in use hold these names, so they never change."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from jethro.models.hub import default_model
from jethro.pair import Pair

_PAIR_IN_NAME = re.compile(r"-([a-z]{2,3})-([a-z]{2,3})-[0-9a-f]{12}-\w+\.safetensors$")


def converted_path(
    cache: Path, identity: str, pair: Pair, layout: str, revision: str | None = None, prefix: str | None = None
) -> Path:
    """`identity` is a hub name or a resolved folder. A screen suits one target language, so each pair has a file."""
    digest = hashlib.sha256(ascii((identity, revision, prefix)).encode()).hexdigest()[:12]
    return cache / "models" / f"{_readable(identity)}-{pair}-{digest}-{layout}.safetensors"


def converted_defaults(cache: Path) -> dict[Pair, list[Path]]:
    """Each pair whose hub default has been converted, with its file in each layout."""
    found: dict[Pair, list[Path]] = {}
    with suppress(OSError):  # a cache that cannot be read holds nothing
        for path in sorted((cache / "models").iterdir()):
            if match := _PAIR_IN_NAME.search(path.name):
                pair, layout = Pair(*match.groups()), path.stem.rpartition("-")[2]
                if path == converted_path(cache, default_model(pair), pair, layout):
                    found.setdefault(pair, []).append(path)
    return found


def converted_downloads(cache: Path, name: str) -> list[Path]:
    """All that was converted from the downloaded folder of this name, wherever the cache was at the time."""
    return list((cache / "models").glob(f"{_readable(name)}-*.safetensors"))


def _readable(identity: str) -> str:
    return re.sub(r"[^\w-]", "-", Path(identity).name)[:40]
