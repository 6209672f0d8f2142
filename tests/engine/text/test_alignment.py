"""Word alignments and alternatives, through masking, splitting and recasing."""

import random
import re

import numpy as np
import pytest

from jethro.moses_protocol.aligned_words import aligned_words
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.query import Found
from jethro_engine.text.markup import parse_markup
from jethro_engine.text.translator import Translator
from jethro_engine.translation import Options, Translation


def linked_words(text, translation):
    source, target = aligned_words(re.sub("<[^>]*>", "", text)), aligned_words(translation.text)
    return {f"{source[s].strip('.,')}={target[t].strip('.,')}" for s, t in translation.links}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He has bought a red car yesterday.", "bought=gekauft red=rotes car=Auto yesterday=gestern"),
        ("We pay for health insurance.", "health=Krankenversicherung insurance=Krankenversicherung"),
        ("The dog sleeps.   Mr Piñera lives in 東京.", "dog=Hund Piñera=Piñera lives=lebt 東=東 京=京"),
        ("PLEASE CLOSE THE WINDOW.", "CLOSE=SCHLIESSEN WINDOW=FENSTER"),
        (
            'Open the <n translation="Meine Seite">big user panel</n> now.',
            "Open=Öffnen big=Meine panel=Seite now=jetzt",
        ),
        ("42 +  7", "42=42 +=+ 7=7"),
    ],
)
async def test_the_real_model_links_words_to_their_translations(engine, text, expected):
    (translation,) = await engine.translate(text, Options(aligned=True, by_characters=True, has_markup=True))
    assert set(expected.split()) <= linked_words(text, translation)
    assert {target for _, target in translation.links} == set(range(len(aligned_words(translation.text))))
    assert await engine.translate(text, Options(has_markup=True)) == [translation._replace(links=frozenset())]


async def test_indices_survive_every_rewriting(t5_small):
    """The model copies, attending to what it copies, and fails on long input. Each word carries its own number."""
    vocabulary = t5_small.vocabulary

    async def search(query):
        tokens = query.source[vocabulary.text_span.start :]
        attention = np.eye(len(query.source), dtype=np.float32)[vocabulary.text_span.start :]
        return [Found(tuple(tokens), 0, attention)] if len(tokens) < 14 else []

    forms = ["ab{}", "AB{}", "λ{}", "(ab{0})", "ab{0}\u200bcd{0}", "ab{}?", "ab{0}—cd{0}", "\xad ab{}"]
    forms += ['<n translation="zu{0} da{0}">ab{0}</n>', '<n translation="λ{0}">ab{0} cd{0} ef{0}</n>,']
    for seed in range(300):
        dice = random.Random(seed)
        text = "".join(
            dice.choice(forms).format(n) + dice.choice([" ", "\n ", "\xa0"]) for n in range(dice.randint(1, 12))
        )
        translator = Translator(
            t5_small, search, SearchSettings(), Options(aligned=True, by_characters=True, has_markup=True)
        )
        (translation,) = await translator.translate(text)
        source, target = (
            [re.findall(r"\d+", word)[:1] for word in each.split()]
            for each in (re.sub("<[^>]*>", "", text), translation.text)
        )
        assert [source[s] for s, _ in translation.links] == [target[t] for _, t in translation.links], text
        assert {t for _, t in translation.links} == set(range(len(target))), text


async def test_alternatives_are_distinct_ranked_and_each_aligned(engine):
    text = "The house is wonderful. The workers of these two cities have set up a union."
    translations = await engine.translate(text, Options(count=12, distinct=True, aligned=True, by_characters=True))
    ranks = [each.score / each.length for each in translations]
    assert ranks == sorted(ranks, reverse=True)
    assert len({each.text for each in translations}) == 12
    assert all("house=Haus" in linked_words(text, each) for each in translations)


async def test_the_lattice_gives_more_alternatives_than_the_beam_has_places(engine):
    text = "According to some sources, the workers of these two cities have already set up an independent union."
    assert len(await engine.translate(text, Options(beam_size=3, count=8, distinct=True))) > 3


@pytest.mark.parametrize(("words", "link_count"), [(3, 9), (2000, 2000)])
def test_a_forced_span_links_each_word_to_each_unless_it_is_long(words, link_count):
    marked = parse_markup(f'<n translation="{"casa " * words}">{"house " * words}</n>')
    forced = Translation(marked.text.strip(), frozenset({(0, 0)}))
    for translation in (forced, marked.unforce(forced)):
        links = marked.restore(translation).links
        assert len(links) == link_count
        assert {source for source, _ in links} == {target for _, target in links} == set(range(words))
