from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro.languages.sentences import sentence_ends
from jethro.languages.words import line_edges, word_edges

CASES = """
de    Es stammt aus dem 19. Jahrhundert.| Es waren 19.| Dann kam er am 3. 10. 1990 zur 2. Liga.
de-AT Das war 2018.| Peter kam mit Hr. Maier.| „Kommst du?“, fragte Anna.
hu    A 3. emeleten lakik.| A XIX. században, 2018. szeptember 3-án.| II. Erzsébet és a 2. Hadsereg.
cs    Přijel 1. října s kpt. Novákem.| Bylo jich 19.| Všichni odešli.
pl    To był 2. dzień.| Potem wyszedł.
fi    Hän tuli 3. päivänä.| Se oli hyvä.
tr    Bu 2. Dünya Savaşı idi.| Doç. Kaya geldi.
sv    Det var en man.| Han kom kl. 5 med t.ex. Anna.
nb    Han kom 17. mai.| Det var bra.
ro    Dl. Popescu stă pe str. Mare.| El vine.
fr    M. Dupont et Mme. Roux sont là.| C'est le plan B.| Il pleut.| « Tu viens ? » demanda Anne.
es    Vio a Mr. Bean en EE. UU. ayer.| Luego salió.
es    Se va....| ¡Eh!| ¿Desandaré lo andado?...| ¿Qué haré?| Pero... ¿y tú?
nl    Dhr. Jansen kwam.| Mevr. Smit niet.
ja    すごい！|とうとう来た。|「はい。」|はやく来て。
pt-BR A St. Martin fica na Av. Paulista.| Ela fechou.
ru    Церковь Св. Мартина стоит 3 млрд. евро, т.е. Много.| «Почему?» — спросил он.| Никто не знал.
en    They fired Ms. Brown at 7 p.m. ET today.| She left.
en    We open at 9 a.m. AEST or 8 a.m. X1 today.| We close at 5 p.m.| Come early.
en    "Are you coming?" Anna asked.| "No!" Mr. Lee said quietly.| "Why?"| Nobody knew.
en    "It rains."| Anna said nothing.| "Why?"| Tom said, "Because."
en    it was late.| we went home.
ko    "비가 온다."라고 말했다.| "올 거니?" 하고 물었다.| “그렇다.” 그가 말했다.| 2018. 9. 30. 발표했다.
ja    「雨だ。」と言った。|「本当？」|彼は黙った。|来る？と聞いた。|2018年だった。|Yahoo!ニュースを読む。
zh    你来吗?|我等你!|“你来吗？”他问。|他看了《你好！李焕英》。|3.5很大。
zh-Hant 他說：「好。」|然後走了。|"好。"|"不好。"
th    ดร. สมชายมาในปี พ.ศ. 2561 เวลา 11.00 น. วันนี้มาไหม?| “มา!” เขาตอบ
ar    قال د. أحمد ذلك.| هل أنت هنا؟| "هل ستأتي؟" سألت آنا.
hi    डॉ. शर्मा आए।| वह गए।
el    Τι κάνεις;| Καλά.
hy    Բարեւ։| Ինչպես ես
"""


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_sentences_end_at_the_bars(case):
    language, marked = case.split(maxsplit=1)
    text = marked.replace("|", "")
    edges = [0, *sentence_ends(text, language), len(text)]
    assert "|".join(text[start:end] for start, end in pairwise(edges)) == marked


@given(st.text('aA3 .?!。"”」（）雨とก\n…»'), st.sampled_from(["en", "de", "ja", "th", "ko", "xx"]))
def test_every_sentence_holds_something(text, language):
    ends = sentence_ends(text, language)
    assert not ends or all(text[start:end].strip() for start, end in pairwise([0, *ends, len(text)]))


def test_a_byte_that_was_not_utf_8_counts_as_one_character():
    assert sentence_ends("It is \udcff here. Come in.", "en") == [13]
    assert word_edges("我\udcff家") == {0, 1, 2, 3}
    assert max(line_edges("我\udcff家")) == 3


@pytest.mark.parametrize("space", "\x85\xa0\u1680\u2003\u2028\u202f\u3000", ids=ord)
@pytest.mark.parametrize("language", ["en", "fr", "ru"])
def test_any_space_before_a_stop_is_like_the_usual_one(language, space):
    text = "Take plan B . It is the safest one . We leave now."
    assert sentence_ends(text.replace(" .", f"{space}."), language) == sentence_ends(text, language) != []
