import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro.models.catalog import parse_catalog
from jethro.pair import Pair

MODEL = {"path": "models/a/model.bin.gz", "uncompressedSize": 9, "uncompressedHash": "a" * 64}
VOCAB = {"path": "models/a/vocab.spm.gz"}


def entry(architecture="tiny", status="Release", **files):
    return {"architecture": architecture, "releaseStatus": status, "files": {"model": MODEL, "vocab": VOCAB} | files}


def parse(models):
    return parse_catalog(json.dumps({"baseUrl": "", "models": models}))


@pytest.mark.parametrize(
    ("offers", "best"),
    [
        ([("tiny", "Release"), ("base", "Release"), ("base-memory", "Release")], "base"),
        ([("base-memory", "Release Android"), ("base", "Release Desktop")], "base"),
        ([("base", None), ("base-memory", "Nightly"), ("tiny", "Release")], "tiny"),
        ([("tiny", "Nightly"), ("base-memory", None)], "base-memory"),
    ],
)
def test_a_released_model_wins_and_then_the_best_architecture(offers, best):
    assert parse({"en-de": [entry(*offer) for offer in offers]}).entries[Pair("en", "de")].architecture == best


def test_two_released_models_beat_one_that_is_not():
    catalog = parse({"pt-en": [entry()], "en-de": [entry()], "pt-de": [entry(status=None)]})
    assert set(map(str, catalog.entries)) == {"pt-en", "en-de"}


def test_mozillas_codes_become_tags():
    catalog = parse({key: [entry()] for key in ("en-zh_hant", "zh-en", "hbs-en", "en-pt_br", "ca_valencia-en")})
    assert list(map(str, catalog.entries)) == ["en:zh-Hant", "zh-en", "hbs-en", "en:pt-BR", "ca-valencia:en"]


BAD_PATHS = "../x.gz a/../../x.gz /etc/x.gz file:///x.gz //host/x.gz a\\..\\x.gz a/./x.gz a\0.gz".split()
BAD_ENTRIES = [
    *(entry(vocab={"path": path}) for path in (*BAD_PATHS, "")),
    *(entry(model=MODEL | {"path": path}) for path in BAD_PATHS),
    *(entry(model=MODEL | {"uncompressedSize": size}) for size in (None, 0, "9", 2**40)),
    *(entry(model=MODEL | {"uncompressedHash": text}) for text in (None, "abc", "../" + "a" * 61, "a" * 64 + "\n")),
    entry(architecture="huge"),
    entry(architecture="\x1b[2J\n"),
    entry(vocab=None),
    entry(vocab=None, srcVocab=VOCAB),
    entry() | {"license": "\x1b[2J"},
    {},
    "tiny",
    None,
]


@pytest.mark.parametrize("bad", BAD_ENTRIES)
def test_a_bad_entry_spoils_only_itself(bad):
    catalog = parse({"en-de": [bad, entry("base-memory")], "en-fr": [bad]})
    assert {str(pair): each.architecture for pair, each in catalog.entries.items()} == {"en-de": "base-memory"}
    assert [each.partition(":")[0] for each in catalog.skipped] == ["'en-de'", "'en-fr'"]
    assert all(each.isprintable() for each in catalog.skipped)


@pytest.mark.parametrize("key", ["ende", "../x-en", "en-de-fr", "en-", "en-d\ne"])
def test_a_key_that_is_no_pair_is_skipped(key):
    catalog = parse({key: [entry()]})
    assert (catalog.entries, len(catalog.skipped)) == ({}, 1)


@pytest.mark.parametrize("text", ["", "<html>", "[]", "{}", '{"models": []}', '{"models": {"a": ' + "[" * 100_000])
def test_other_text_is_no_catalogue(text):
    with pytest.raises(ValueError, match=r"JSON|truncated|Expected|missing|recursion"):
        parse_catalog(text)


KEYS = st.sampled_from([*entry(), *MODEL, "model", "vocab", "srcVocab", "trgVocab"])
VALUES = st.recursive(
    st.sampled_from([None, 1, -1.5, True, "tiny", "..", MODEL, VOCAB, entry(), entry()["files"]]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(VALUES)
def test_any_entry_is_either_taken_or_reported(value):
    catalog = parse({"en-de": [value]})
    assert len(catalog.entries) + len(catalog.skipped) == 1
