"""From a model's name to a network and a vocabulary that are ready to use."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np
import structlog

from jethro.pair import Pair
from jethro.settings.models import StoreSettings
from jethro.settings.options import setting
from jethro_engine.errors import ModelError
from jethro_engine.families.base import Family, Files, Weights
from jethro_engine.families.marian import Marian
from jethro_engine.families.t5 import T5
from jethro_engine.families.vocabulary import Vocabulary
from jethro_engine.loading.cache import Tensors, load_or_convert
from jethro_engine.loading.checkpoint import Checkpoint, find_checkpoint, read_weights
from jethro_engine.loading.conversion import INT8_ERROR, MOST_INT8_ERROR, convert
from jethro_engine.network.backend import BACKENDS, choose_backend
from jethro_engine.network.transformer import Network
from jethro_engine.text.plausibility import Thresholds

_FAMILIES: dict[str, Callable[[Files, Pair, str | None], Family]] = {"t5": T5, "marian": Marian}
_T5_PAIRS = [Pair("en", target) for target in ("de", "fr", "ro")]
_CONVERSION_VERSION = 2  # raise it whenever conversion, or a backend's packing, gives other bytes

log = structlog.get_logger()


@dataclass(frozen=True)
class ModelSettings(StoreSettings):
    model: str | None = setting(None, str, "NAME", "A T5 or Marian model's folder or hub name. Default: the pair's.")
    revision: str | None = setting(None, str, "COMMIT", "The hub model's commit, tag or branch. Default: main.")
    prefix: str | None = setting(
        None, str, None, "The words, or Marian's token, that ask for this pair. Default: the model's own."
    )
    backend: str = setting("auto", click.Choice(BACKENDS), None, "What does the arithmetic.")
    screening: bool = setting(True, click.BOOL, None, "Score only the tokens that a cheap estimate singles out.")


@dataclass(frozen=True)
class Model:
    name: str
    pair: Pair
    network: Network
    vocabulary: Vocabulary
    limits: Thresholds


def default_model(pair: Pair) -> str:
    return "google-t5/t5-small" if pair in _T5_PAIRS else f"Helsinki-NLP/opus-mt-{pair}"


def load_model(pair: Pair, settings: ModelSettings) -> Model:
    name, backend = settings.model or default_model(pair), choose_backend(settings.backend)

    def fetch_and_convert() -> Tensors:
        """The result holds all that a later start needs. Small files come first, so an unusable model fails early."""
        log.info("fetching and converting the model, for the first start only", model=name)
        files = Files(lambda file: path.read_bytes() if (path := checkpoint.fetch(file)) else None)
        try:
            family = _read_family(files, pair, settings.prefix)
            tensors = convert(family, Weights(read_weights(checkpoint)), backend)
        except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError, ZeroDivisionError) as error:
            raise ModelError(f"its files are malformed ({type(error).__name__}: {error}); get them again") from None
        return tensors | {file: np.frombuffer(content, np.uint8) for file, content in files.read.items()}

    try:
        checkpoint = find_checkpoint(name, settings.revision)
        path = _entry_path(checkpoint, pair, settings, backend.layout)
        tensors = load_or_convert(path, f"{_CONVERSION_VERSION} {checkpoint.fingerprint()}", fetch_and_convert)
    except (ModelError, OSError) as error:
        role = "the model" if settings.model else f"{pair}'s default model,"
        raise ModelError(f"cannot use {role} {name}: {error}") from None
    if INT8_ERROR in tensors and (int8_error := float(tensors[INT8_ERROR][0])) > MOST_INT8_ERROR:
        if settings.backend == "auto":
            log.warning("the model saturates in int8, so it runs in float32, far more slowly", error=int8_error)
            return load_model(pair, replace(settings, backend="reference"))
        log.warning("the model saturates in int8, so translations will be poor; use --backend auto", error=int8_error)
    family = _read_family(
        Files(lambda file: tensors[file].tobytes() if file in tensors else None), pair, settings.prefix
    )
    network = Network(family.shape, tensors, backend, settings.screening)
    return Model(name, pair, network, family.vocabulary, family.limits)


def _read_family(files: Files, pair: Pair, prefix: str | None) -> Family:
    if (kind := files.json_of("config.json").get("model_type")) not in _FAMILIES:
        raise ModelError(f"its model_type is {kind!r}; name a T5 or Marian model")
    return _FAMILIES[kind](files, pair, prefix)


def _entry_path(checkpoint: Checkpoint, pair: Pair, settings: ModelSettings, layout: str) -> Path:
    """A screen suits one target language, so each pair has its own entry."""
    readable = re.sub(r"[^\w-]", "-", Path(checkpoint.identity).name)[:40]
    digest = hashlib.sha256(ascii((checkpoint.identity, settings.revision, settings.prefix)).encode()).hexdigest()[:12]
    return settings.folder / "models" / f"{readable}-{pair}-{digest}-{layout}.safetensors"
