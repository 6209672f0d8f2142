"""Finding one of Mozilla's models in a folder, and refusing what is damaged, ambiguous or for another pair."""

import gzip
import random
import shutil
import struct

import pytest

from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.loading.calibration import force
from jethro_engine.loading.marian_file import MarianFile
from jethro_engine.loading.mozilla_folder import MozillaFolder
from tests.engine import models
from tests.engine.mozilla import marian_binary, write_mozilla_model

WEIGHTS, VOCABULARY = "model.enzh.intgemm.alphas.bin", "vocab.enzh.spm"


@pytest.fixture
def folder(tmp_path):
    write_mozilla_model(tmp_path / "model")
    return tmp_path / "model"


def load(folder, **settings):
    return models.load(folder, folder.parent / "cache", Pair("en", "zh"), **settings)


def scores(folder):
    return force(load(folder).network, [500, 600, 0], [700], count=3).best.scores.tolist()


def test_gzipped_files_give_the_same_model_and_others_or_a_bad_shortlist_are_ignored(folder, tmp_path):
    write_mozilla_model(zipped := tmp_path / "zipped", suffix=".gz")
    for name in ("lex.50.50.enzh.s2t.bin.gz", "qualityModel.enzh.bin.gz", "metadata.json"):
        (zipped / name).write_text("of no use")
    assert scores(zipped) == scores(folder)
    shutil.copytree(folder, zipped, dirs_exist_ok=True)  # as `gunzip --keep` leaves it
    assert scores(zipped) == scores(folder)


def test_replaced_gzipped_weights_are_converted_again(tmp_path):
    write_mozilla_model(folder := tmp_path / "model", suffix=".gz")
    before = scores(folder)
    write_mozilla_model(folder, suffix=".gz", **{"transformer-ffn-activation": "swish"})
    assert scores(folder) != before


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (WEIGHTS, lambda content: content[:-1], f"{WEIGHTS} is malformed .it is cut short"),
        (WEIGHTS, lambda content: content + b"\0", "index does not match"),
        (WEIGHTS, lambda _: b"", "cut short"),
        (WEIGHTS, lambda _: b"<html>Not found</html>", "not in Marian's binary format"),
        (WEIGHTS, lambda _: struct.pack("<2Q", 1, 2**60), "cut short"),
        (WEIGHTS, lambda _: marian_binary({}), "holds no configuration"),
        (WEIGHTS, lambda content: content.replace(b"dim-emb:", b"dim-emb["), "its configuration is not"),
        (WEIGHTS, lambda content: gzip.compress(content)[:-20], "cannot be unzipped"),
        (WEIGHTS, lambda content: gzip.compress(content)[:-8] + bytes(8), "cannot be unzipped .CRC"),
        (WEIGHTS, lambda _: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (VOCABULARY, lambda content: content[:1000], "malformed"),
        (VOCABULARY, lambda _: b"", "malformed"),
    ],
)
def test_a_damaged_file_says_why(folder, name, damage, message):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(ModelError, match=message):
        load(folder)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ((0x4102, (2, 2), bytes(12)), "type 0x4102"),
        ((0x404, (100, 100), bytes(12)), "less data"),
        ((0x4101, (2, 2), bytes(4) + struct.pack("<f", 0)), "no valid scale"),
    ],
)
def test_a_malformed_tensor_is_refused(entry, message):
    with pytest.raises(ValueError, match=message):
        MarianFile(marian_binary({"W": entry}))["W"]


def test_no_damage_to_the_index_raises_anything_but_a_value_error():
    whole = marian_binary({"Wemb": (0x4101, (2, 3), bytes(6) + struct.pack("<f", 2)), "b": (0x404, (1, 3), bytes(12))})
    refused = 0
    for seed in range(2000):
        dice, damaged = random.Random(seed), bytearray(whole)
        damaged[dice.randrange(112)] = dice.randrange(256)
        try:
            dict(MarianFile(bytes(damaged)))
        except ValueError:
            refused += 1
    assert refused > 1500


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([WEIGHTS], "has no vocabulary"),
        ([VOCABULARY], "no model.*.intgemm.alphas.bin"),
        ([WEIGHTS, "srcvocab.enzh.spm"], "has srcvocab.enzh.spm, but needs"),
        ([WEIGHTS, VOCABULARY, "srcvocab.enzh.spm", "trgvocab.enzh.spm"], "needs either"),
        ([WEIGHTS, VOCABULARY, "model.zhen.intgemm.alphas.bin.gz"], "has both model.enzh.* and model.zhen"),
        ([WEIGHTS, VOCABULARY, "vocab.zhen.spm"], "has both vocab"),
        ([WEIGHTS, "vocab.ende.spm"], "vocab.ende.spm is not the vocabulary of model.enzh"),
    ],
)
def test_an_incomplete_or_ambiguous_folder_says_why(tmp_path, names, message):
    for name in names:
        (tmp_path / name).touch()
    with pytest.raises(ModelError, match=message):
        load(tmp_path)


@pytest.mark.parametrize(
    ("named", "accepted", "refused"),
    [
        ("enpt", "en-pt en-US:pt-BR", "pt-en en-es de-pt"),
        ("nben", "nb-en no-en", "nn-en"),
        ("enzh", "en-zh en:zh-Hant", "en-ja"),
        ("enzh_hant", "en:zh-Hant en:zh-TW", "en-zh zh-Hant:en"),
        ("zh_hanten", "zh-Hant:en", "zh-en en:zh-Hant"),
        ("hbsen", "sr-en hr-en", "en-hr hr-de"),
        ("student7", "en-de de-en", ""),
    ],
)
def test_a_pair_is_refused_only_where_the_names_prove_it_wrong(tmp_path, named, accepted, refused):
    for name in (f"model.{named}.intgemm.alphas.bin", "vocab.spm"):
        (tmp_path / name).touch()
    for pair in accepted.split():
        assert MozillaFolder(tmp_path, Pair.parse(pair)).read("vocab.spm") == b""
    for pair in refused.split():
        with pytest.raises(ModelError, match=f"translates .*, not {pair};"):
            MozillaFolder(tmp_path, Pair.parse(pair))


def test_a_prefix_is_refused(folder):
    with pytest.raises(ModelError, match="leave --prefix out"):
        load(folder, prefix=">>cmn<<")


def test_a_model_that_is_too_inexact_with_seven_bits_gets_eight(folder, tmp_path, monkeypatch):
    def error(cache):
        return models.load(folder, tmp_path / cache, Pair("en", "zh")).network._weights["int8 error"][0]

    with_seven = error("seven")
    monkeypatch.setattr("jethro_engine.loading.conversion._MOST_SEVEN_BIT_ERROR", 0)
    assert error("eight") < with_seven
