"""Mozilla's family on made-up models, for the shapes and vocabularies that the real test weights lack."""

import numpy as np
import pytest

from jethro.pair import Pair
from jethro_engine import _kernels
from jethro_engine.errors import ModelError
from jethro_engine.families.vocabulary import GAP
from jethro_engine.loading.calibration import force
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.constraints import Constraint
from jethro_engine.search.python_batch import PythonBatch
from jethro_engine.search.query import Query
from jethro_engine.words import whole_phrase
from tests.engine.models import load
from tests.engine.mozilla import CHINESE, LATIN, forward, write_mozilla_model

EN_ZH = Pair("en", "zh")
SOURCE, TARGET = "The storm ☃ of 2012 destroyed 40 houses.", "飓风在2012年摧毁了40栋房子。"


def example(model):
    return model.vocabulary.frame(model.vocabulary.encode(SOURCE)), model.vocabulary.target.encode(TARGET)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mozilla")
    write_mozilla_model(folder, vocabularies=(LATIN, CHINESE))
    return load(folder, folder / "cache", EN_ZH)


@pytest.mark.parametrize(
    ("shape", "vocabularies"), [("tiny", [LATIN]), ("base-memory", [LATIN, CHINESE]), ("base", [CHINESE])]
)
def test_every_backend_follows_the_published_arithmetic(shape, vocabularies, tmp_path):
    config, tensors = write_mozilla_model(tmp_path, shape, vocabularies)
    exact = load(tmp_path, tmp_path / "cache", EN_ZH, backend="reference")
    source, target = example(exact)
    logits, attention = forward(config, tensors, source, target)
    logits[:, [*range(1, 7 + 0x20), 7 + 0x7F]] = -np.inf  # <unk>, five symbols, and the bytes of control characters
    expected = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

    scores, tokens = force(exact.network, source, target, count=20).best
    np.testing.assert_allclose(scores, -np.sort(-expected, axis=1)[:, :20], atol=1e-3)
    np.testing.assert_allclose(scores, np.take_along_axis(expected, tokens, axis=1), atol=1e-3)
    memory = exact.network.new_memory()
    exact.network.encode([source], memory, nodes := memory.take(len(source)))
    np.testing.assert_allclose(exact.network.soft_alignment(target, memory, nodes), attention[:-1, 0], atol=1e-4)

    for instruction_set in _kernels.instruction_sets():
        fast = load(tmp_path, tmp_path / "cache", EN_ZH, backend=instruction_set).network
        scores, tokens = force(fast, source, target, count=3).best
        assert np.abs(scores - np.take_along_axis(expected, tokens, axis=1)).mean() < 0.1


def test_the_cells_follow_their_hypotheses_when_beams_are_reordered(small):
    source, _ = example(small)
    batch, settings = PythonBatch(small.network), SearchSettings().unpruned()
    batch.add("other", Query(source[3:], settings))
    batch.step()
    beam = batch.add("watched", Query(source, settings)).beam
    for _ in range(12):
        batch.step()
    assert len(beam.live) > 1
    for hypothesis in beam.live:
        scores, tokens = force(small.network, source, hypothesis.tokens[:-1], count=4).best
        assert scores[tokens == np.array(hypothesis.tokens)[:, None]].sum() == pytest.approx(hypothesis.score, abs=1e-4)


def test_bytes_are_decoded_as_characters(small):
    vocabulary, snowman = small.vocabulary, small.vocabulary.target.encode("☃")
    assert vocabulary.target.spell_each(snowman) == [" ", "", "", "☃"]
    assert vocabulary.decode(vocabulary.target.encode(f"{TARGET} Œuvres ☃😀")) == f"{TARGET} Œuvres ☃😀"
    assert vocabulary.decode([*snowman[:-1], 0]) == vocabulary.decode(snowman[-1:]) == GAP


def test_calibration_draws_neither_bytes_nor_symbols(small):
    """SentencePiece scores both as if they were certain, so they would crowd out every word."""
    assert sum(np.exp(list(small.vocabulary.source.frequencies().values()))) < 1.01
    assert small.vocabulary.source.likelihood("Ω") < small.vocabulary.source.likelihood("the")


def test_a_source_token_hints_at_the_same_piece_of_the_other_vocabulary(small):
    source, target = (pieces.encode("X1☃") for pieces in (small.vocabulary.source, small.vocabulary.target))
    assert source != target
    assert set(small.network.hints(source)) == {*target, small.network.shape.end_token}


@pytest.mark.parametrize("phrases", [["飓风"], ["☃ Œuvres"], ["X12", "鑫"]])
def test_a_constraint_spells_its_phrases_in_bytes_and_single_digits(small, phrases):
    constraint, tokens = Constraint(phrases, small.vocabulary), ()
    while (before := constraint.progress(tokens)).missing:
        tokens += (before.wanted[0],)
        assert constraint.progress(tokens).missing < before.missing
    assert all(whole_phrase(phrase).search(small.vocabulary.decode(tokens)) for phrase in phrases)


def test_a_constraint_puts_no_space_into_chinese(small):
    target = small.vocabulary.target
    assert Constraint(["房子"], small.vocabulary).progress(tuple(target.encode("好"))).wanted == [target.ids["房"]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dec-cell": "gru"}, "dec-cell is 'gru'"),
        ({"transformer-decoder-autoreg": "self-attention"}, "autoreg is 'self-attention'"),
        ({"transformer-preprocess": "n"}, "preprocess is 'n'"),
        ({"transformer-ffn-activation": "gelu"}, "ffn-activation"),
        ({"tied-embeddings-all": False}, "tied-embeddings is False"),
        ({"transformer-heads": 0}, "transformer-heads"),
        ({"transformer-heads": 5}, "multiple of its transformer-heads"),
        ({"dim-vocabs": [32000, 32000]}, r"vocabularies have \(1000, 1000\) pieces"),
        ({"dec-depth": 3}, "lack decoder_l3"),
        ({"dec-depth": 1}, "more layers"),
        ({"transformer-dim-ffn": 64}, "encoder_l1_ffn_W1 has shape"),
    ],
)
def test_another_architecture_is_refused(tmp_path, changes, message):
    write_mozilla_model(tmp_path, **changes)
    with pytest.raises(ModelError, match=message):
        load(tmp_path, tmp_path / "cache", EN_ZH)
