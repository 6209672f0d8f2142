"""The store of models, as the source of a `ModelPool`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from jethro.models.store import ModelStore, StoreError
from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.loading.model import Model, ModelSettings, load_model


class StoreSource:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._store = ModelStore(settings)
        self._is_starting = True

    def pairs(self) -> list[Pair]:
        """The first list uses no network if it can, since `jethro translate` starts an engine for each command."""
        is_starting, self._is_starting = self._is_starting, False
        with _as_model_error():
            return self._store.known_pairs() if is_starting else self._store.pairs()

    def fetch(self, pair: Pair) -> str:
        with _as_model_error():
            return self._store.fetch(pair)

    def load(self, pair: Pair, name: str) -> Model:
        """A download is named after its folder, whose name holds the hash of its weights."""
        model = load_model(pair, replace(self._settings, model=name))
        return replace(model, name=Path(name).name if Path(name).is_absolute() else name)


@contextmanager
def _as_model_error() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise ModelError(str(error)) from None
