"""The WMT data and the model that the engine's benchmarks share. JETHRO_SHARED names the data's folder."""

import os
from pathlib import Path

from jethro.pair import Pair
from jethro.serving.logs import configure_logs
from jethro_engine.cache import default_cache_folder
from jethro_engine.model import Model, choose_backend, default_model, load_model

SHARED = Path(os.environ.get("JETHRO_SHARED", Path(__file__).parents[2] / "shared"))
PAIR = Pair("en", "de")
MODEL = default_model(PAIR)


def sentence_pairs(data: str, every: int = 1) -> list[tuple[str, str]]:
    sides = ((SHARED / "data/wmt" / f"{data}.{side}").read_text("utf-8").rstrip("\n").split("\n") for side in PAIR)
    return list(zip(*sides, strict=True))[::every]


def load(name: str = MODEL, backend: str = "auto") -> Model:
    configure_logs("benchmark", "warning")
    return load_model(name, PAIR, choose_backend(backend), default_cache_folder())
