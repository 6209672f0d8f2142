"""From a model's name to a network and a vocabulary that are ready to use."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import structlog

from jethro.pair import Pair
from jethro_engine import t5
from jethro_engine.backend import Backend
from jethro_engine.cache import Tensors, load_or_convert
from jethro_engine.checkpoint import CONFIG, VOCABULARY, WEIGHTS, Checkpoint, find_checkpoint
from jethro_engine.errors import ModelError
from jethro_engine.network import Network
from jethro_engine.reference import ReferenceBackend
from jethro_engine.tensors import read_tensors
from jethro_engine.vocabulary import Vocabulary

DEFAULT_MODELS = {Pair("en", target): "google-t5/t5-small" for target in ("de", "fr", "ro")}
BACKENDS = ("auto", "avx2", "portable", "reference")

_CONVERSION_VERSION = 1  # raise it whenever conversion, or a backend's packing, gives other bytes

log = structlog.get_logger()


@dataclass(frozen=True)
class Model:
    name: str
    pair: Pair
    network: Network
    vocabulary: Vocabulary


def default_model(pair: Pair) -> str:
    if pair not in DEFAULT_MODELS:
        raise ModelError(
            f"{pair} has no default model (only {', '.join(map(str, DEFAULT_MODELS))} do); "
            "name a T5 model that translates it, or use a Moses server"
        )
    return DEFAULT_MODELS[pair]


def choose_backend(name: str = "auto") -> Backend:
    if name == "reference":
        return ReferenceBackend()
    try:
        from jethro_engine import _kernels, int8
    except ImportError:
        advice = "install a C compiler and Python's headers, then install jethro again"
        if name != "auto":
            raise ModelError(f"the compiled kernels are missing; {advice}") from None
        log.warning(f"the compiled kernels are missing, so translation will be slow; {advice}")
        return ReferenceBackend()
    if getattr(_kernels, "VERSION", None) != int8.KERNELS_VERSION:  # an editable install, after a pull
        raise ModelError("the compiled kernels are out of date; run `python setup.py build_ext --inplace --force`")
    if name not in ("auto", *_kernels.instruction_sets()):
        raise ModelError(f"this processor lacks {name}; use --backend auto")
    return int8.Int8Backend(None if name == "auto" else name)


def load_model(name: str, pair: Pair, backend: Backend, cache_folder: Path, prefix: str | None = None) -> Model:
    """`prefix` replaces the words with which the model's configuration asks for the pair."""
    try:
        checkpoint = find_checkpoint(name)
        tensors = load_or_convert(
            cache_folder / "models" / _entry_name(checkpoint, backend),
            f"{_CONVERSION_VERSION} {checkpoint.fingerprint()}",
            lambda: _convert(checkpoint, backend),
        )
        config = t5.Config.parse(json.loads(tensors[CONFIG].tobytes()))
        if prefix is None and (prefix := config.prefixes.get(pair)) is None:
            pairs = ", ".join(map(str, config.prefixes)) or "no pair"
            raise ModelError(f"its configuration lists {pairs}, not {pair}; name another model, or give --prefix")
    except (ModelError, OSError) as error:
        raise ModelError(f"cannot use the model {name}: {error}") from None
    vocabulary = Vocabulary(tensors[VOCABULARY].tobytes(), prefix)
    return Model(name, pair, t5.T5(config, tensors, len(vocabulary), backend), vocabulary)


def _entry_name(checkpoint: Checkpoint, backend: Backend) -> str:
    readable = re.sub(r"[^\w-]", "-", Path(checkpoint.identity).name)[:40]
    digest = hashlib.sha256(checkpoint.identity.encode(errors="replace")).hexdigest()[:12]
    return f"{readable}-{digest}-{backend.layout}.safetensors"


def _convert(checkpoint: Checkpoint, backend: Backend) -> Tensors:
    """The result holds all that a later start needs. Small files come first, so an unusable model fails early."""
    log.info("fetching and converting the model, for the first start only", model=checkpoint.identity)
    try:
        config_bytes = checkpoint.fetch(CONFIG).read_bytes()
        config = t5.Config.parse(json.loads(config_bytes))
        pieces = checkpoint.fetch(VOCABULARY).read_bytes()
        size = len(Vocabulary(pieces, prefix=""))
        weights = dict(t5.convert(config, read_tensors(checkpoint.fetch(WEIGHTS)), size, backend))
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise ModelError(f"its files are malformed ({type(error).__name__}: {error}); get them again") from None
    return {**weights, CONFIG: np.frombuffer(config_bytes, np.uint8), VOCABULARY: np.frombuffer(pieces, np.uint8)}
