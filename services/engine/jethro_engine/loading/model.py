"""From a model's name to a network and a vocabulary that are ready to use."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np
import structlog

from jethro.models.converted import converted_path
from jethro.models.hub import default_model
from jethro.models.store import ModelStore, StoreError
from jethro.pair import Pair
from jethro.serving.heap import trim_heap
from jethro.settings.models import StoreSettings
from jethro.settings.options import setting
from jethro_engine.errors import ModelError
from jethro_engine.families.base import Family, Files, Thresholds, Weights
from jethro_engine.families.marian import Marian
from jethro_engine.families.mozilla import Mozilla
from jethro_engine.families.t5 import T5
from jethro_engine.families.vocabulary import Vocabulary
from jethro_engine.loading.cache import Tensors, load_or_convert
from jethro_engine.loading.checkpoint import Checkpoint, find_checkpoint
from jethro_engine.loading.conversion import INT8_ERROR, MOST_INT8_ERROR, convert
from jethro_engine.loading.mozilla_folder import DownloadedFolder, MozillaFolder
from jethro_engine.network.backend import BACKENDS, choose_backend
from jethro_engine.network.transformer import Network

_FAMILIES: dict[str, Callable[[Files, Pair, str | None], Family]] = {"t5": T5, "marian": Marian}
_CONVERSION_VERSION = 2  # raise it when a stored conversion would no longer run correctly; hub models then need the hub

log = structlog.get_logger()


@dataclass(frozen=True)
class ModelSettings(StoreSettings):
    model: str | None = setting(None, str, "NAME", "A model's folder, or its hub name. Default: the pair's.")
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
    thresholds: Thresholds
    is_greedy: bool = False


def load_model(pair: Pair, settings: ModelSettings) -> Model:
    """With no model named, the store chooses. But a revision or a prefix is meant for the hub's default."""
    if settings.model or settings.revision or settings.prefix is not None:
        if settings.catalog_only and not settings.model:
            raise ModelError("--revision and --prefix mean the hub's default, which --catalog-only forbids")
        return _load_named(settings.model or default_model(pair), pair, settings)
    store = ModelStore(settings)
    try:
        route = store.route(pair)
        nearest = route[0] if len(route) == 1 else pair  # this engine holds one model, so it cannot take two steps
        name = store.fetch(nearest)
    except StoreError as error:
        raise ModelError(str(error)) from None
    return replace(load_fetched(name, nearest, settings), pair=pair)


def load_fetched(name: str, pair: Pair, settings: ModelSettings) -> Model:
    """Load what the store has fetched. A download is named after its folder, whose name holds its weights' hash."""
    if not Path(name).is_absolute():
        return _load_named(name, pair, settings)
    return replace(_load_named(name, pair, settings, is_download=True), name=Path(name).name)


def _load_named(name: str, pair: Pair, settings: ModelSettings, is_download: bool = False) -> Model:
    backend = choose_backend(settings.backend)

    def fetch_and_convert() -> Tensors:
        """Return the weights and the small files. Those are read first, so that an unusable model fails early."""
        log.info("fetching and converting the model, for the first start only", model=name)
        files = Files(checkpoint.read)
        try:
            family = _read_family(checkpoint, files, pair, settings.prefix)
            shortlist = checkpoint.read_shortlist(family.vocabulary) if isinstance(checkpoint, MozillaFolder) else None
            tensors = convert(family, Weights(checkpoint.read_weights()), backend, shortlist)
        except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise ModelError(f"its files are malformed ({type(error).__name__}: {error}); get them again") from None
        return tensors | {file: np.frombuffer(content, np.uint8) for file, content in files.read.items()}

    try:
        checkpoint = (
            DownloadedFolder(Path(name), pair) if is_download else find_checkpoint(name, pair, settings.revision)
        )
        path = converted_path(
            settings.folder, checkpoint.identity, pair, backend.layout, settings.revision, settings.prefix
        )
        tensors = load_or_convert(path, f"{_CONVERSION_VERSION} {checkpoint.fingerprint()}", fetch_and_convert)
    except (ModelError, OSError) as error:
        role = "the model" if settings.model else f"{pair}'s default model,"
        raise ModelError(f"cannot use {role} {name}: {error}") from None
    if INT8_ERROR in tensors and (int8_error := float(tensors[INT8_ERROR][0])) > MOST_INT8_ERROR:
        if settings.backend == "auto":
            log.warning("the model saturates in int8, so it runs in float32, far more slowly", error=int8_error)
            return _load_named(name, pair, replace(settings, backend="reference"), is_download)
        log.warning("the model saturates in int8, so translations will be poor; use --backend auto", error=int8_error)
    stored = Files(lambda file: tensors[file].tobytes() if file in tensors else None)
    family = _read_family(checkpoint, stored, pair, settings.prefix)
    network = Network(family.shape, tensors, backend, settings.screening)
    trim_heap()
    return Model(name, pair, network, family.vocabulary, family.thresholds, family.is_greedy)


def _read_family(checkpoint: Checkpoint, files: Files, pair: Pair, prefix: str | None) -> Family:
    if isinstance(checkpoint, MozillaFolder):
        return Mozilla(files, pair, prefix)
    if (kind := files.json_of("config.json").get("model_type")) not in _FAMILIES:
        raise ModelError(f"its model_type is {kind!r}; name a T5, Marian or Mozilla model")
    return _FAMILIES[kind](files, pair, prefix)
