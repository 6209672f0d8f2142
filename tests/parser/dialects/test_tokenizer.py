import random

import pytest
from sacremoses import MosesTokenizer

from jethro.pair import Pair
from jethro_parser.dialects.moses import MosesDialect
from jethro_parser.dialects.moses.tokenizer import Tokenizer

PIECES = [
    *"the de Casa über слово 中文 한국 ไม้ हिन्दी Mr No Sr pp z.B U.S A 1 25 000 ٣ ² ½ Ⅳ DOT MULTI DOTMULTI".split(),
    *"...,,,,-`_'\"“”’«()¿?!:;%$€&<|@/…\u0301\u200d\u200b😀",
    *" " * 24,
    *"\xa0\u202f\u3000\u2028\x85\t\0\x1f\x7f",
]


@pytest.mark.parametrize("language", ["en", "es", "fr", "de", "cs", "zh"])
def test_the_short_cut_gives_the_tokens_of_sacremoses(language):
    tokenizer, chance = Tokenizer(language), random.Random(language)
    for _ in range(2000):
        text = "".join(chance.choices(PIECES, k=chance.randint(0, 12)))
        assert tokenizer.tokenize(text) == tokenizer.tokenize_in_passes(text), ascii(text)


def test_an_ordinary_sentence_takes_the_short_cut(monkeypatch):
    monkeypatch.delattr(Tokenizer, "tokenize_in_passes")
    tokens = Tokenizer("en").tokenize('Mr. Li paid $1,200.50 for No. 5, etc. and said "no." No.')
    assert " ".join(tokens) == 'Mr. Li paid $ 1,200.50 for No. 5 , etc. and said " no . " No .'


@pytest.mark.parametrize("language", ["de", "en", "fi", "fr", "ru"])
def test_the_short_cuts_escape_and_detokenise_as_sacremoses_does(language):
    dialect, draw = MosesDialect(Pair("es", language), cased=True), random.Random(1)
    tokens = [*"a ssa Übel мир 1 25 , , , . . ! : ' 's l' ( ) $ & | [ 中".split(), '"']
    for _ in range(3000):
        words = draw.choices(tokens[: draw.choice([11, len(tokens)])], k=draw.randint(1, 7))
        text = " ".join(words)
        assert dialect.tokenizer.escape(text) == MosesTokenizer.escape_xml(MosesTokenizer, text)
        expected = dialect.detokenizer.detokenize(words, unescape=False)
        assert dialect.detokenize(text).replace("\0", " ") == expected
