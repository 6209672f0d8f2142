"""The guards against losing text, first with a scripted search and then with the real model."""

import asyncio
import copy
import math
import random
import re
from dataclasses import replace

import pytest

from jethro.pair import Pair
from jethro_engine.engine import start_engine
from jethro_engine.errors import UntranslatableError
from jethro_engine.families.t5_letters import fill_gaps
from jethro_engine.families.vocabulary import GAP, Frame, Vocabulary
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.query import Found
from jethro_engine.text.casing import is_in_capitals, to_capitals
from jethro_engine.text.splitting import split_in_two, split_sentences
from jethro_engine.text.translator import MAX_CHARACTERS, Translator
from jethro_engine.translation import Options
from tests.support.shared import shared


def best_text(translate):
    async def best(text):
        return (await translate(text))[0].text

    return best


@pytest.fixture
def scripted(t5_small):
    """Makes a translator whose model is a function from a text to its candidate translations."""
    vocabulary = t5_small.vocabulary

    def make(model, without_gap=None, score=0, **options):
        async def search(query):
            is_retry = query.settings.gap == math.inf or query.constraint
            script = without_gap if without_gap and is_retry else model
            candidates = script(vocabulary.decode(query.source[vocabulary.text_span]))
            return [Found((*vocabulary.encode(text), 1), score) for text in candidates]

        return best_text(Translator(t5_small, search, SearchSettings(), Options(**options)).translate)

    return make


@pytest.fixture(scope="module")
def translate(engine):
    return best_text(engine.translate)


async def test_a_model_that_copies_loses_no_character(scripted, copies_pass):
    echo = scripted(lambda text: [text])
    parts = [
        *"ab Xe 1.,!?()'\"“’—-{}~^<\\ñíÖλ東²½™▁⁇\x01\u200d😀",
        "X1",
        "X2",
        "word",
        "naïve",
        "</s>",
        "<unk>",
        "'s",
        "  ",
    ]
    for seed in range(1500):
        dice = random.Random(seed)
        text = "".join(dice.choices(parts, k=dice.randint(1, 30)))
        glue = "" if "東" in text else " "  # a Chinese sentence may end with no space, which German then gains
        assert glue.join((await echo(text)).split()) == glue.join(text.split())


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("Ask Piñera's son about λόγος.", "Ask X1's son about X2."),
        ("Keep X1 and {name} apart", "Keep X1 and X2 apart"),
        ("It is (10² m) long", "It is (X1 m) long"),
        ("Click File › Save", "Click File X1 Save"),
        ("Yes，it is（good）！", "Yes,it is(good)!"),
        ("a naïve view", "a naive view"),
        ("“Well…” he said—twice", "“Well...” he said—twice"),
        ("a ﬁne co\xadop\u2011day\xa0here", "a fine coop-day here"),
        ("a cafe\u0301 here", "a café here"),
        (f"the key is {'ab12' * 20}.", "the key is X1."),
    ],
)
async def test_what_the_model_sees(scripted, text, seen):
    texts = []
    await scripted(lambda text: texts.append(text) or [text])(text)
    assert texts[0] == seen


async def test_the_callers_placeholders_are_guarded_too(scripted):
    assert await scripted(lambda _: ["Siehe X", "Siehe X7"])("See X7") == "Siehe X7"


async def test_placeholders_follow_a_reordering(scripted):
    assert await scripted(lambda _: ["nach X2 von X1"])("from 東京 to 大阪") == "nach 大阪 von 東京"


@pytest.mark.parametrize("text", ["", "42", "* * *", "東京", "{x} <= X1", "Q", "A B C"])
async def test_text_without_a_readable_word_skips_the_model(scripted, text):
    assert await scripted(None)(text) == text


LONG = "one two three four λ five six, seven eight nine ten eleven twelve"
GOOD = "eins zwei drei vier X1 fünf sechs, sieben acht neun zehn elf zwölf"
HALVES = {"one": "eins zwei drei vier X1 fünf sechs,", "sev": "sieben acht neun zehn elf zwölf"}
BAD = {
    "empty": "",
    "no word": ". " * 20,
    "short": "eins X1 zwölf",
    "copied": LONG.replace("λ", "X1"),
    "placeholder lost": GOOD.replace("X1", "X"),
    "placeholder repeated": f"{GOOD} X1",
    "loop": GOOD.replace("acht", "so gut, so gut, so gut"),
    "gap": GOOD.replace("acht", "a東t"),
}


@pytest.mark.parametrize("flaw", BAD)
async def test_a_bad_hypothesis_gives_way_to_the_next_and_then_to_halves(scripted, flaw):
    assert await scripted(lambda _: [BAD[flaw], GOOD])(LONG) == GOOD.replace("X1", "λ")
    halves = scripted(lambda seen: [BAD[flaw]] if "one" in seen and "twelve" in seen else [HALVES[seen[:3]]])
    assert await halves(LONG) == GOOD.replace("X1", "λ")


@pytest.mark.parametrize("found", [[], [BAD["placeholder lost"]], [BAD["gap"]]])
async def test_a_wider_search_comes_before_halves(scripted, found):
    assert await scripted(lambda _: found, without_gap=lambda _: [GOOD])(LONG) == GOOD.replace("X1", "λ")


async def test_a_long_number_keeps_its_digits_in_any_format(scripted):
    assert await scripted(lambda _: ["366 Schafe", "366.120 Schafe"])("366120 sheep") == "366.120 Schafe"
    assert await scripted(lambda _: ["tausend in den 90ern"])("1,000 in the 1990s") == "tausend in den 90ern"
    stubborn = scripted(lambda seen: ["X1 Schafe" if "X1" in seen else "366 Schafe"])
    assert await stubborn("366120 sheep") == "366120 Schafe"


async def test_a_round_number_keeps_its_zeros_or_is_spelt_out(scripted):
    for good in ("8.000.000.000 Leute", "8 Milliarden Leute"):
        assert await scripted(lambda _, good=good: ["8.000.000 Leute", good])("8,000,000,000 people") == good


def test_capitals_in_other_scripts():
    assert not is_in_capitals("他说NATO将在明天开会。", "zh")
    assert to_capitals("bilgi için", "FOR INFORMATION", "tr") == "BİLGİ İÇİN"


async def test_a_fragment_is_not_rounded_off(scripted):
    assert await scripted(lambda _: ["Reise nach England", "Reise nach"], score=-9)("journey to") == "Reise nach"
    assert await scripted(lambda _: ["Danke für Ihre freundliche Hilfe", "Danke"])("Thanks") == "Danke"


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("DON'T ASK NATO IN BERLIN, I SAID", "Don't ask NATO in Berlin, I said"),
        ("WALK X1 FOR 5 km TO THE B52", "Walk X1 for 5 km to the B52"),
        ("ASK PIÑERA", "Ask X1"),
        ("THE US TOLD US", "The US told us"),
        ("EU", "EU"),
    ],
)
async def test_capitals_are_taken_off_and_put_back(scripted, copies_pass, text, seen):
    texts = []
    assert await scripted(lambda text: texts.append(text) or [text])(text) == text
    assert texts[0] == seen


async def test_a_first_half_gains_no_full_stop(scripted):
    translate = scripted(lambda seen: {"go home,": ["geh heim."], "then eat": ["dann iss"]}.get(seen, []))
    assert await translate("go home, then eat") == "geh heim, dann iss"


async def test_a_short_text_may_not_vanish_either(scripted):
    assert await scripted(lambda _: ["", "...", "Ja"])("Yes") == "Ja"


async def test_a_long_text_is_translated_whole_in_parts_that_fit(scripted, copies_pass, t5_small):
    def model(seen):
        assert len(t5_small.vocabulary.encode(seen)) <= t5_small.thresholds.most_tokens
        return [seen]

    text = " ".join(f"word{number}" for number in range(2000))
    assert await scripted(model)(text) == text
    with pytest.raises(UntranslatableError, match="characters"):
        await scripted(model)("a " * MAX_CHARACTERS)


def test_sentence_ends_split_and_abbreviations_do_not():
    assert split_sentences("Is it? “Yes, it works.” So", "en") == ["Is it?", " ", "“Yes, it works.”", " ", "So"]
    whole = "Mr. Smith, i.e. Prof. J. Smith of the U.S. Navy, vs. Jones; ‘Oh!’ said he."
    assert split_sentences(whole, "en") == [whole]
    assert split_sentences("IT IS SHUT. I AM 30. GO.", "en")[::2] == ["IT IS SHUT.", "I AM 30.", "GO."]
    assert split_sentences("今天下雨。我在家。", "zh") == ["今天下雨。", "", "我在家。"]


def test_halving_prefers_a_clause_near_the_middle():
    assert split_in_two("one two three; four, five six seven") == ["one two three;", " ", "four, five six seven"]
    assert split_in_two("so, two three four five six seven") == ["so, two three four", " ", "five six seven"]
    assert split_in_two("word") is None
    assert split_in_two("今天下雨，我在家。") == ["今天下雨，", "", "我在家。"]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Änderung Ärzte Ältere Äste Äpfel Öl Öffnung Österreich Ökonom Örtlich EU-Öl ÄNDERUNG"),
        ("fr", "À Noël, Ça Êtes Âgé Israël cœur d'œuvre œil naïf Taïwan égoïste coïncide aiguë"),
        ("ro", "Şi Ştiu Şoferii Ţara Ţările"),
    ],
)
def test_gaps_are_filled(language, text):
    assert fill_gaps(re.sub("[ÄÖÀÇÊÂœëïŞŢ]", GAP, text), language) == text


@pytest.mark.parametrize(("language", "text"), [("de", f"Pi{GAP}era"), ("de", f"a {GAP} b"), ("it", f"{GAP}nderung")])
def test_other_gaps_are_not_guessed(language, text):
    assert fill_gaps(text, language) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The house is wonderful.", ["Das Haus ist wunderbar."]),
        ("Doctors in Austria worry the public.", ["Ärzte", "Österreich", "Öffentlichkeit"]),
        ("Use {name} in the folder C:\\Users\\bob.", ["{name}", "Ordner", "C:\\Users\\bob"]),
        ("The value of a^2 is < 5, or ~3 m².", ["Wert", "a^2", "< 5", "~3", "m²"]),
        ("Mr Piñera says that λόγος is a word, and lives in 東京.", ["Piñera", "λόγος", "Wort", "東京"]),
        ("Hello. How are you? The weather is nice today.", ["Hallo", "?", "Wetter"]),
        # Unguarded, the model answers this with a hotel review.
        ("I walked back to my rooms a disconsolate figure.", ["Ich", "Zimmer"]),
    ],
)
async def test_the_real_model_keeps_what_it_cannot_spell(translate, text, expected):
    translation = await translate(text)
    assert [part for part in expected if part not in translation] == []


async def test_the_real_model_recovers_from_a_loop(translate):
    text = " ".join(["ha"] * 40)
    assert 20 <= len((await translate(text)).split()) <= 80


async def test_french(t5_small):
    """With the German screen off, since fitting one for French would take longer than the rest of the test."""
    network = copy.copy(t5_small.network)
    network.screens = False
    pieces, prefix = t5_small.vocabulary.source, t5_small.vocabulary.encode("translate English to French:")
    model = replace(
        t5_small, pair=Pair("en", "fr"), network=network, vocabulary=Vocabulary(pieces, pieces, Frame(prefix, [1]))
    )
    with start_engine(model, SearchSettings(), threads=1) as engine:
        assert "cœur" in await best_text(engine.translate)("The heart of the problem is money.")


async def test_capitals_translate_like_ordinary_text(translate):
    for text in ("Please close the window before you leave.", "I don't think NATO will meet in Berlin.", "Warning"):
        assert await translate(text.upper()) == (await translate(text)).upper()


@pytest.mark.parametrize("text", ["Thanks.", "journey to", "OK", "Home", "by"])
async def test_the_real_model_adds_nothing_to_tiny_input(translate, text):
    assert len((await translate(text)).split()) <= len(text.split()) + (text == "Thanks.")


async def test_news_quality(translate):
    sacrebleu = pytest.importorskip("sacrebleu")
    sources, references = (
        shared(f"data/wmt/newstest2013.{side}").read_text().split("\n")[:3000:30] for side in ("en", "de")
    )
    translations = await asyncio.gather(*map(translate, sources))
    assert sacrebleu.corpus_bleu(translations, [references]).score > 22
