"""The model against `transformers`, and the kernels against the reference, through whole forward passes."""

import numpy as np
import pytest

from jethro_engine import _kernels
from jethro_engine.backend import Spans
from jethro_engine.batch import Batch, Query
from jethro_engine.model import choose_backend, load_model
from jethro_engine.network import Step
from jethro_engine.search import SearchSettings
from tests.engine.models import EN_DE, T5_SMALL, write_tiny_model

SOURCE = "The committee, which met on Tuesday, said that it would publish its report before the end of the year."
TARGET = "Der Ausschuss, der am Dienstag tagte, will seinen Bericht noch vor Ende des Jahres veröffentlichen."
VARIANTS = {"relu": {}, "gated": {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}}


@pytest.fixture(scope="module", params=[*VARIANTS, T5_SMALL])
def name(request, tmp_path_factory):
    if request.param == T5_SMALL:
        return T5_SMALL
    return str(write_tiny_model(tmp_path_factory.mktemp("variant"), **VARIANTS[request.param]))


def example(model, repeats=1):
    vocabulary = model.vocabulary
    target = [model.network.start_token, *vocabulary.encode(TARGET) * repeats]
    return vocabulary.frame(vocabulary.encode(SOURCE) * repeats), target


def force(model, source, target, count):
    """The predictions after every prefix of `target`, in one step."""
    memory, positions = model.network.new_memory(), np.arange(len(target), dtype=np.int32)
    source_nodes, nodes = (np.array(memory.take(len(tokens)), np.int32) for tokens in (source, target))
    model.network.encode(np.array(source, np.int32), memory, source_nodes)
    zeros = np.zeros_like(positions)
    own, other = Spans(nodes, zeros, positions + 1, positions), Spans(source_nodes, zeros, zeros + len(source), zeros)
    return model.network.decode(Step(np.array(target, np.int32), nodes, own, other), memory, count)


def test_the_reference_matches_transformers(name, cache_folder, monkeypatch):
    monkeypatch.setenv("USE_HUB_KERNELS", "0")  # or some versions demand an optional package
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    model = load_model(name, EN_DE, choose_backend("reference"), cache_folder)
    source, target = example(model, repeats=7)  # long enough for every bucket of distances
    assert min(len(source), len(target)) > 129
    with torch.no_grad():
        peer = transformers.T5ForConditionalGeneration.from_pretrained(name).eval()
        logits = peer(input_ids=torch.tensor([source]), decoder_input_ids=torch.tensor([target])).logits[0]
    expected = logits[:, : len(model.vocabulary)].log_softmax(-1).numpy()
    scores, tokens = force(model, source, target, count=20)
    np.testing.assert_allclose(scores, np.take_along_axis(expected, tokens, axis=1), atol=1e-3)
    assert (tokens[:, 0] == expected.argmax(axis=1)).all()


def test_tokens_match_transformers(t5_small):
    tokenizer = pytest.importorskip("transformers").AutoTokenizer.from_pretrained(T5_SMALL)
    assert example(t5_small)[0] == tokenizer(f"translate English to German: {SOURCE}").input_ids


@pytest.mark.parametrize("instruction_set", _kernels.instruction_sets())
def test_the_kernels_stay_close_to_the_reference(name, instruction_set, cache_folder):
    exact, fast = (load_model(name, EN_DE, choose_backend(b), cache_folder) for b in ("reference", instruction_set))
    expected_scores, expected_tokens = force(exact, *example(exact), count=1)
    scores, tokens = force(fast, *example(fast), count=1)
    assert (tokens == expected_tokens).mean() > 0.9
    assert np.abs(scores - expected_scores).mean() < 0.05


def test_a_search_scores_its_hypotheses_as_one_forced_pass_does(t5_small):
    """Checks the sharing of nodes between hypotheses, across reorderings of the beam."""
    source, _ = example(t5_small)
    batch = Batch(t5_small.network)
    batch.add("only", Query(source, SearchSettings(gap=float("inf"), local_threshold=0)))
    while not (ended := batch.step()):
        pass
    assert len(ended["only"]) == 4
    for hypothesis in ended["only"]:
        scores, tokens = force(t5_small, source, [0, *hypothesis.tokens[:-1]], count=4)
        assert scores[tokens == np.array(hypothesis.tokens)[:, None]].sum() == pytest.approx(hypothesis.score, abs=1e-4)
