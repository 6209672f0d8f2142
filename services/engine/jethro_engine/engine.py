"""A model, its threads and the guards around them, put together."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from jethro.wire.description import Description
from jethro_engine.model import Model
from jethro_engine.search import SearchSettings
from jethro_engine.translator import Translator
from jethro_engine.workers import Workers

DEFAULT_BATCH_SIZE = 32


@dataclass(frozen=True)
class Engine:
    description: Description
    translate: Callable[[str], Awaitable[str]]


@contextmanager
def start_engine(
    model: Model, settings: SearchSettings, threads: int, batch_size: int = DEFAULT_BATCH_SIZE
) -> Iterator[Engine]:
    with closing(Workers(model.network, threads, batch_size)) as workers:
        translator = Translator(model.vocabulary, model.pair.target, workers.search, settings)
        yield Engine(Description(model.name, *model.pair, workers.slots), translator.translate)
