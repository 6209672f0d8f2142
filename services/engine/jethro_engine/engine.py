"""A model, its threads and the guards around them, put together."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from jethro.moses_protocol.description import Description
from jethro_engine.loading.model import Model
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.query import Search
from jethro_engine.search.workers import Workers
from jethro_engine.text.translator import Translator
from jethro_engine.translation import Options, Translation

DEFAULT_BATCH_SIZE = 32
_DEFAULTS = Options()


@dataclass(frozen=True)
class Engine:
    description: Description
    settings: SearchSettings
    search: Search
    model: Model

    async def translate(self, text: str, options: Options = _DEFAULTS) -> list[Translation]:
        """Return one translation or more, best first. Only a blank text gives an empty one."""
        return await Translator(self.model, self.search, self.settings, options).translate(text)


@contextmanager
def start_engine(
    model: Model, settings: SearchSettings, threads: int, batch_size: int = DEFAULT_BATCH_SIZE
) -> Iterator[Engine]:
    with closing(Workers(model.network, threads, batch_size, settings.beam_size)) as workers:
        yield Engine(Description(model.name, *model.pair, workers.slots), settings, workers.search, model)
