"""OPUS-MT's codes for languages, and the tokens that ask for one."""

import json

import pytest

from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.families.base import Files
from jethro_engine.families.marian import Marian
from jethro_engine.families.opus_languages import check_pair, target_tokens
from tests.support.shared import shared

CODES = """af:afr ar:ara be:bel bg:bul bn:ben bs:bos_Latn ca:cat cs:ces cy:cym da:dan de:deu el:ell en:eng es:spa
et:est eu:eus fa:pes fi:fin fr:fra ga:gle gl:glg he:heb hi:hin hr:hrv hu:hun hy:hye id:ind is:isl it:ita ja:jpn ko:kor
lt:lit lv:lav mk:mkd mr:mar ms:zsm_Latn mt:mlt nb:nob nl:nld nn:nno no:nob pl:pol pt:por ro:ron ru:rus sk:slk sl:slv
sq:sqi sr:srp_Cyrl sv:swe sw:swh ta:tam th:tha tr:tur uk:ukr ur:urd vi:vie zh:cmn_Hans
zh-Hant:cmn_Hant zh-TW:cmn_Hant sr-Latn:srp_Latn pt-BR:pob pt-PT:por yue:yue"""


def test_each_language_finds_its_token_among_all():
    codes = dict(each.split(":") for each in CODES.split())
    tokens = {f">>{code}<<" for code in [*codes.values(), "cmn", "jpn_Hira", "kor_Hang", "bel_Latn", "arz"]}
    chosen = {tag: target_tokens(tokens, {}, Pair("la", tag), None) for tag in codes}
    assert chosen == {tag: [f">>{code}<<"] for tag, code in codes.items()}


def test_opus_mt_zh_en_gets_no_token_and_is_refused_for_japanese():
    folder = shared("data/vocabularies/opus-mt-zh-en")
    assert ">>eng<<" in json.loads((folder / "vocab.json").read_text())
    files = Files(lambda name: (folder / name).read_bytes())
    for pair in ("zh-en", "zh-Hant:en-GB"):
        assert Marian(files, Pair.parse(pair), None).vocabulary.frame([]) == [0]
    for pair in ("ja-en", "en-zh"):
        with pytest.raises(ModelError, match=f"translates zho-eng, not {pair}"):
            Marian(files, Pair.parse(pair), None)


@pytest.mark.parametrize(
    ("source", "accepted", "refused"),
    [("zho", "yue", "ko"), ("jap", "ja", "zh"), ("no", "nn", "sv"), ("fr", "fr-CA", "es")],
)
def test_a_code_covers_its_own_varieties(source, accepted, refused):
    check_pair({"source_lang": source}, Pair(accepted, "en"))
    with pytest.raises(ModelError, match="translates"):
        check_pair({"source_lang": source}, Pair(refused, "en"))


@pytest.mark.parametrize("group", ["mul", "roa", "ROMANCE", "es+pt", "hbs", "sh", None])
def test_a_code_for_a_group_refuses_nothing(group):
    assert check_pair({"source_lang": group, "target_lang": "en"}, Pair("hr", "en")) is None
