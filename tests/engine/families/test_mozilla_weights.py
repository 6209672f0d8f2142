"""Mozilla's real English-Portuguese models, through the whole engine."""

import asyncio
import math
import shutil
import xml.etree.ElementTree as ET
from dataclasses import replace

import pytest
import sacrebleu

from jethro.pair import Pair
from jethro_engine.api.lattice_svg import draw
from jethro_engine.engine import start_engine
from jethro_engine.loading.calibration import disagreement, draw_samples
from jethro_engine.loading.conversion import SCREEN_SAMPLES
from jethro_engine.network.transformer import Network
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.lattice import Lattice
from jethro_engine.search.python_batch import PythonBatch
from jethro_engine.search.query import Query
from jethro_engine.translation import Options
from tests.engine.models import load
from tests.support.mozilla import mozilla_model
from tests.support.shared import shared


def start(pair, cache_folder, **settings):
    return start_engine(load(mozilla_model(pair), cache_folder, Pair.parse(pair), **settings), SearchSettings(), 1)


@pytest.fixture(scope="module")
def en_pt(cache_folder):
    with start("en-pt", cache_folder) as engine:
        yield engine


@pytest.mark.parametrize(("pair", "floor"), [("en-pt", 36.5), ("pt-en", 36)])
async def test_news_quality(pair, floor, cache_folder):
    """The floors are about a point under what the engine scores on these 200 lines."""
    sources, references = (
        shared(f"data/wmt/ntrex.{side}").read_text().split("\n")[:1997:10] for side in pair.split("-")
    )
    with start(pair, cache_folder) as engine:
        assert engine.model.network.screens
        translations = await asyncio.gather(*map(engine.translate, sources))
    assert sacrebleu.corpus_bleu([each[0].text for each in translations], [references]).score > floor


def test_the_screens_check_does_not_depend_on_the_luck_of_its_samples(en_pt):
    network = en_pt.model.network
    weights = {name: tensor for name, tensor in network._weights.items() if name != "screen.shortlist"}
    screened, whole = (Network(network.shape, weights, network.backend, screens) for screens in (True, False))
    draws = (draw_samples(whole, en_pt.model.vocabulary, SCREEN_SAMPLES, seed) for seed in range(2, 6))
    errors = [disagreement(whole, screened, samples) for samples in draws]
    assert 0.005 < min(errors) <= max(errors) < 0.02


def test_the_shortlist_holds_the_translations_of_a_sentences_words(en_pt):
    vocabulary = en_pt.model.vocabulary
    hints = set(map(vocabulary.spell, en_pt.model.network.hints(vocabulary.encode("The dog sleeps")).tolist()))
    assert {" cão", " cachorro", " dog", " de"} <= hints
    assert " gato" not in hints


def test_a_shortlist_for_the_other_direction_is_left_out(tmp_path):
    folder = shutil.copytree(mozilla_model("en-pt"), tmp_path / "model", ignore=shutil.ignore_patterns("lex.*"))
    shutil.copy(mozilla_model("pt-en") / "lex.50.50.pten.s2t.bin", folder)
    network = load(folder, tmp_path, Pair("en", "pt")).network
    assert network.screens
    assert network.hints([500]).tolist() == [0, 500]


async def test_the_default_search_is_greedy_and_a_beam_that_is_asked_for_holds(en_pt):
    places = []

    def search(query):
        places.append((query.settings.places, query.settings.gap))
        return en_pt.search(query)

    for options in (Options(), Options(beam_size=4), Options(count=2)):
        await replace(en_pt, search=search).translate("The dog sleeps.", options)
    assert places[:3] == [(1, 0.5), (4, 0.5), (4, math.inf)]
    with start_engine(en_pt.model, SearchSettings(beam_size=3), threads=1) as engine:
        assert engine.settings.places == 3


@pytest.mark.parametrize("backend", ["auto", "portable", "reference"])
async def test_every_backend_translates(backend, cache_folder):
    with start("en-pt", cache_folder, backend=backend) as engine:
        assert (await engine.translate("The shop opens at 9:30."))[0].text == "A loja abre às 9:30."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He bought a red car yesterday.", "bought=comprou red=vermelho car=carro yesterday=ontem"),
        ("The dog sleeps.  The old λόγος is a word.", "dog=cão λόγος=λόγος word=palavra"),
        ("X1 CLOSED THE BIG WINDOW OF X2.", "X1=X1 CLOSED=FECHOU BIG=GRANDE WINDOW=JANELA X2=X2"),
    ],
)
async def test_words_are_linked_to_their_translations(en_pt, text, expected):
    [translation] = await en_pt.translate(text, Options(aligned=True))
    source, target = ([word.strip(".") for word in each.split()] for each in (text, translation.text))
    assert set(expected.split()) <= {f"{source[s]}={target[t]}" for s, t in translation.links}


@pytest.mark.parametrize("term", ["Minha Página", "dashboard", "painel ☃"])
async def test_a_forced_term_is_written(en_pt, term):
    [translation] = await en_pt.translate(f'Open the <n translation="{term}">panel</n> now.', Options(has_markup=True))
    assert translation.text.startswith("Abra ")
    assert translation.text.endswith(f" {term} agora.")


async def test_alternatives_come_from_a_lattice_that_can_be_drawn(en_pt):
    text = "According to some sources, the workers of these two cities have already set up an independent union."
    translations = await en_pt.translate(text, Options(beam_size=3, count=8, distinct=True))
    assert len({each.text for each in translations}) > 3
    vocabulary, batch = en_pt.model.vocabulary, PythonBatch(en_pt.model.network)
    beam = batch.add(text, Query(vocabulary.frame(vocabulary.encode(text)), SearchSettings().unpruned())).beam
    while beam.live:
        batch.step()
    assert "trabalhadores" in "".join(
        ET.fromstring(draw(Lattice(beam.finished, beam.merges), vocabulary.spell)).itertext()
    )


async def test_the_guards_keep_what_the_model_would_lose(en_pt):
    [translation] = await en_pt.translate("Mr Þórsson paid 36612045 for 10² m of 東京 silk ☃. " + "Yes! " * 3)
    assert [part for part in ("Þórsson", "36612045", "10²", "東京", "☃", "seda") if part not in translation.text] == []
    assert translation.text.count("Sim!") == 3


async def test_portuguese_ordinals_are_translated(cache_folder):
    with start("pt-en", cache_folder) as engine:
        [translation] = await engine.translate("Ficou em 3º lugar na 25ª edição.")
    assert {"3rd", "25th"} <= set(translation.text.split())
