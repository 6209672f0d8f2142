"""The Marian family against `transformers`, on random weights, since the published ones may be out of reach."""

import json
import os
import pickle
import shutil

import numpy as np
import pytest
import sentencepiece

from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.loading.calibration import force
from jethro_engine.loading.pytorch_file import read_pytorch_file
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.python_batch import PythonBatch
from jethro_engine.search.query import Query
from jethro_engine.text.masking import mask
from tests.engine.models import load

os.environ.setdefault("USE_HUB_KERNELS", "0")  # or some versions of transformers demand an optional package
torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

from tests.engine.marian import SOURCES, TARGETS, write_marian_model  # noqa: E402 (needs the two above)

SMALL = {
    "d_model": 48,
    "encoder_ffn_dim": 80,
    "decoder_ffn_dim": 112,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "vocab_size": 200,
}
SMALL |= {"encoder_attention_heads": 3, "decoder_attention_heads": 3}
VARIANTS = {
    "as published": {},
    "relu": SMALL | {"activation_function": "relu", "scale_embedding": False},
    "two vocabularies": SMALL | {"share_encoder_decoder_embeddings": False, "decoder_vocab_size": 150},
}


@pytest.fixture(scope="module")
def small_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marian")
    write_marian_model(folder, languages=["deu", "nld"], **SMALL)
    return folder


@pytest.fixture
def small(small_template, tmp_path):
    return shutil.copytree(small_template, tmp_path / "small")


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("variant", VARIANTS)
def test_logits_match_transformers(variant, tmp_path):
    peer = write_marian_model(tmp_path, **VARIANTS[variant])
    exact = load(tmp_path, tmp_path / "cache", backend="reference")
    vocabulary, start = exact.vocabulary, peer.config.decoder_start_token_id
    source = vocabulary.frame(vocabulary.encode(SOURCES[0]))
    target = [token for word in TARGETS[0].split() for token in vocabulary.target.encode(word)]
    with torch.no_grad():
        logits = peer(input_ids=torch.tensor([source]), decoder_input_ids=torch.tensor([[start, *target]])).logits[0]
    forbidden = [start, vocabulary.target.ids["<unk>"]]
    assert set(logits.topk(2).indices[0].tolist()) == set(forbidden)  # so that forbidding them shows
    logits[:, forbidden] = -torch.inf
    expected = logits.log_softmax(-1).numpy()
    scores, tokens = force(exact.network, source, target, count=20).best
    np.testing.assert_allclose(scores, np.take_along_axis(expected, tokens, axis=1), atol=1e-3)
    assert (tokens[:, 0] == expected.argmax(axis=1)).all()

    fast = load(tmp_path, tmp_path / "cache", screening=False).network
    scores, tokens = force(fast, source, target, count=3).best
    assert fast.backend.layout == "int8"
    assert np.abs(scores - np.take_along_axis(expected, tokens, axis=1)).mean() < 0.1
    shutil.rmtree(tmp_path)


def test_tokens_match_transformers(small):
    tokenizer, vocabulary = transformers.MarianTokenizer.from_pretrained(small), load(small, small / "cache").vocabulary
    for source, target in zip(SOURCES, TARGETS, strict=True):
        theirs = tokenizer(f">>deu<< {source}", text_target=target)
        assert vocabulary.frame(vocabulary.encode(source)) == theirs.input_ids
        assert [token for word in target.split() for token in vocabulary.target.encode(word)] == theirs.labels[:-1]
        assert vocabulary.decode(theirs.labels) == target


def test_a_piece_that_the_table_lacks_is_spelt_out(small):
    ids = json.loads((small / "vocab.json").read_text())
    piece = max(
        sentencepiece.SentencePieceProcessor(str(small / "source.spm")).encode(SOURCES[0], out_type=str), key=len
    )
    ids["<unused>"] = ids.pop(piece)
    (small / "vocab.json").write_text(json.dumps(ids))
    vocabulary = load(small, small / "cache").vocabulary
    assert vocabulary.decode(vocabulary.encode(SOURCES[0])) == SOURCES[0]


def test_in_a_script_without_spaces_only_unknown_characters_are_hidden(small):
    vocabulary = load(small, small / "cache").vocabulary
    masked = mask("今天下雨" * 20 + "鑫5我在家", vocabulary, {}, "zh")
    assert (masked.text, masked.placeholders) == ("今天下雨" * 20 + "X1 5我在家", {"X1": "鑫"})


def test_the_target_language_token(small):
    def prefix(pair, **settings):
        vocabulary = load(small, small / "cache", Pair.parse(pair), **settings).vocabulary
        return vocabulary.decode(vocabulary.frame([]))

    assert [prefix("en-de"), prefix("en-nld"), prefix("en-af", prefix=">>nld<<")] == [">>deu<<", ">>nld<<", ">>nld<<"]
    for settings in ({}, {"prefix": ">>fra<<"}):
        with pytest.raises(ModelError, match="--prefix one of >>deu<< >>nld<<"):
            prefix("en-fr", **settings)


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("config.json", {"activation_function": "gelu"}, "activation_function is 'gelu'"),
        ("config.json", {"encoder_attention_heads": 1}, "numbers of heads"),
        ("config.json", {"max_position_embeddings": 128}, "positions"),
        ("config.json", {"vocab_size": 100}, "vocabulary is larger"),
        ("tokenizer_config.json", {"source_lang": "es", "target_lang": "en"}, "translates es-en, not en-de"),
    ],
)
def test_an_unusable_model_says_why(small, file, changes, message):
    edit_json(small / file, **changes)
    with pytest.raises(ModelError, match=message):
        load(small, small / "cache")


def test_a_folder_is_searched_as_transformers_searches_it(tmp_path):
    peer = write_marian_model(tmp_path, **SMALL)
    model = load(tmp_path, tmp_path / "cache", backend="reference")
    source = model.vocabulary.frame(model.vocabulary.encode(SOURCES[0]))
    forbidden = [[peer.config.pad_token_id], [model.vocabulary.target.ids["<unk>"]]]
    theirs = peer.generate(
        torch.tensor([source]), num_beams=1, max_length=12, bad_words_ids=forbidden, forced_eos_token_id=None
    )
    batch = PythonBatch(model.network)
    beam = batch.add("only", Query(source, SearchSettings(beam_size=1))).beam
    for _ in theirs[0, 1:]:
        batch.step()
    assert list((beam.live or beam.finished)[0].tokens) == theirs[0, 1:].tolist()


@pytest.mark.parametrize("is_archive", [True, False])
def test_both_formats_of_pytorch_are_read(tmp_path, is_archive):
    base = torch.arange(24.0).reshape(4, 6)
    saved = {"base": base, "view": base[1:, 2:].T, "half": base.half(), "bf16": base.bfloat16(), "ids": base.long()}
    saved |= {"parameter": torch.nn.Parameter(base + 1)}
    torch.save(saved, path := tmp_path / "weights.bin", _use_new_zipfile_serialization=is_archive)
    assert {name: array.tolist() for name, array in read_pytorch_file(path).items()} == {
        name: tensor.tolist() for name, tensor in saved.items()
    }
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="not a PyTorch checkpoint"):
        read_pytorch_file(path)


@pytest.mark.parametrize("form", ["archive", "old", "bare"])
def test_a_pickle_cannot_call_anything(tmp_path, form):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    path = tmp_path / "weights.bin"
    if form == "bare":
        path.write_bytes(pickle.dumps(Trap()))
    else:
        torch.save({"weight": torch.ones(1), "trap": Trap()}, path, _use_new_zipfile_serialization=form == "archive")
    with pytest.raises(ModelError, match="mkdir, which is no plain tensor"):
        read_pytorch_file(path)
    assert not (tmp_path / "sprung").exists()
