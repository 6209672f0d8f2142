"""A model, its threads and the guards around them, put together."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial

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
    translate_with_beam: Callable[[str, int], Awaitable[str]]


@contextmanager
def start_engine(
    model: Model, settings: SearchSettings, threads: int, batch_size: int = DEFAULT_BATCH_SIZE
) -> Iterator[Engine]:
    with closing(Workers(model.network, threads, batch_size)) as workers:
        translator = partial(Translator, model.vocabulary, model.pair.target, workers.search)

        def translate_with_beam(text: str, beam_size: int) -> Awaitable[str]:
            # The gap grows with the beam, or it would prune the new places empty.
            gap = settings.gap * beam_size / settings.beam_size
            return translator(replace(settings, beam_size=beam_size, gap=gap)).translate(text)

        description = Description(model.name, *model.pair, workers.slots)
        yield Engine(description, translator(settings).translate, translate_with_beam)
