import asyncio
import weakref
from contextlib import closing

import pytest

from jethro.pair import Pair
from jethro_engine import model_pool
from jethro_engine.errors import NotLoadedError
from jethro_engine.loading.model import ModelSettings
from jethro_engine.model_pool import ModelPool
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.workers import Workers
from jethro_engine.store_source import StoreSource
from tests.support.catalog import serving_catalog
from tests.support.many_pairs import MODEL_BYTES, StandInSource
from tests.support.mozilla import PAIRS, mozilla_model


@pytest.fixture
def make_pool():
    with closing(Workers(1, 4, SearchSettings().beam_size)) as workers:
        yield lambda source, max_models: ModelPool(source, workers, SearchSettings(), (max_models + 0.5) * MODEL_BYTES)


async def touch(pool, pair):
    with pool.use(pair, (await pool.load(pair, None)).name):
        pass


def loaded(pool):
    return sorted(pair for pair, status in pool.offer().models.items() if status.state == "loaded")


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.001)


async def test_the_least_recently_used_is_dropped(make_pool):
    pool = make_pool(source := StandInSource(), max_models=2)
    for pair in ("en-de", "en-fr", "en-de", "en-it"):
        await touch(pool, pair)
    assert (loaded(pool), source.fetched) == (["en-de", "en-it"], ["en-de", "en-fr", "en-it"])


async def test_an_idle_model_goes_before_a_busy_one(make_pool, monkeypatch):
    monkeypatch.setattr(model_pool, "TURN_SECONDS", 0)
    pool = make_pool(StandInSource(), max_models=2)
    with pool.use("en-de", (await pool.load("en-de", None)).name):
        await touch(pool, "en-fr")
        await touch(pool, "en-it")
    assert loaded(pool) == ["en-de", "en-it"]


async def test_a_busy_model_finishes_its_sentences_before_it_gives_way(make_pool, monkeypatch):
    monkeypatch.setattr(model_pool, "TURN_SECONDS", 0.01)
    pool = make_pool(StandInSource(), max_models=1)
    with pool.use("en-de", (await pool.load("en-de", None)).name):
        await pool.load("en-fr", 0)
        await until(lambda: not loaded(pool))
        assert (await pool.load("en-fr", 0.05)).state == "loading"
        with pytest.raises(NotLoadedError), pool.use("en-de", "en-de-v1"):
            pass
    assert (await pool.load("en-fr", None)).state == "loaded"


async def test_one_load_serves_all_callers_and_only_under_its_own_name(make_pool):
    pool = make_pool(source := StandInSource(), max_models=0)  # a model larger than the limit still runs, alone
    assert {status.name for status in await asyncio.gather(*(pool.load("en-de", None) for _ in range(5)))} == {
        "en-de-v1"
    }
    assert source.loaded == ["en-de-v1"]
    with pytest.raises(NotLoadedError), pool.use("en-de", "en-de-v0"):
        pass
    assert (await pool.load("de-fr", None)).problem == "the engine has no model for de-fr"


async def test_the_pairs_are_listed_again(make_pool, monkeypatch):
    monkeypatch.setattr(model_pool, "RELIST_SECONDS", 0.001)
    pool = make_pool(source := StandInSource(), max_models=1)
    source.pairs = lambda: [Pair("de", "fr")]
    following = asyncio.create_task(pool.follow_source())
    await until(lambda: pool.offer().pairs == ["de-fr"])
    following.cancel()
    assert (await pool.load("de-fr", None)).state == "loaded"


async def test_a_real_model_that_is_dropped_leaves_memory(make_pool, tmp_path):
    with serving_catalog({pair: mozilla_model(pair) for pair in PAIRS}) as url:
        pool = make_pool(StoreSource(ModelSettings(tmp_path, url)), max_models=-0.5)
        with pool.use("pt-en", (await pool.load("pt-en", None)).name) as engine:
            assert (await engine.translate("Eu tenho um gato."))[0].text == "I have a cat."
            parts = [weakref.ref(part) for part in (engine.model.network, engine.model.vocabulary)]
        del engine
        await pool.load("en-pt", None)
    assert [part() for part in parts] == [None, None]
