"""The model against `transformers`, and the kernels against the reference, through whole forward passes."""

import numpy as np
import pytest

from jethro_engine import _kernels
from jethro_engine.loading.calibration import force
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.python_batch import PythonBatch
from jethro_engine.search.query import Query
from tests.engine.models import T5_SMALL, load, write_tiny_model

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
    target = [model.network.shape.start_token, *vocabulary.encode(TARGET) * repeats]
    return vocabulary.frame(vocabulary.encode(SOURCE) * repeats), target


def predictions(model, source, target, count):
    return force(model.network, source, target[1:], count).best


def test_the_reference_matches_transformers(name, cache_folder, monkeypatch):
    monkeypatch.setenv("USE_HUB_KERNELS", "0")  # or some versions demand an optional package
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    model = load(name, cache_folder, backend="reference")
    source, target = example(model, repeats=7)  # long enough for every bucket of distances
    assert min(len(source), len(target)) > 129
    with torch.no_grad():
        peer = transformers.T5ForConditionalGeneration.from_pretrained(name, attn_implementation="eager").eval()
        theirs = peer(torch.tensor([source]), decoder_input_ids=torch.tensor([target]), output_attentions=True)
    expected = theirs.logits[0, :, : model.network.shape.vocabulary_size].log_softmax(-1).numpy()
    scores, tokens = predictions(model, source, target, count=20)
    np.testing.assert_allclose(scores, np.take_along_axis(expected, tokens, axis=1), atol=1e-3)
    assert (tokens[:, 0] == expected.argmax(axis=1)).all()
    memory = model.network.new_memory()
    model.network.encode([source], memory, nodes := memory.take(len(source)))
    for layer in (0, 1):
        attention = model.network.align(target[1:], memory, nodes, layer)
        np.testing.assert_allclose(attention, theirs.cross_attentions[layer][0].transpose(0, 1), atol=1e-3)


def test_tokens_match_transformers(t5_small):
    tokenizer = pytest.importorskip("transformers").AutoTokenizer.from_pretrained(T5_SMALL)
    assert example(t5_small)[0] == tokenizer(f"translate English to German: {SOURCE}").input_ids


@pytest.mark.parametrize("instruction_set", _kernels.instruction_sets())
def test_the_kernels_stay_close_to_the_reference(name, instruction_set, cache_folder):
    exact, fast = (load(name, cache_folder, backend=b) for b in ("reference", instruction_set))
    expected_scores, expected_tokens = predictions(exact, *example(exact), count=2)
    scores, tokens = predictions(fast, *example(fast), count=2)
    is_clear = expected_scores[:, 0] > expected_scores[:, 1] + 0.1  # a random model has many near ties
    assert (tokens == expected_tokens)[is_clear, 0].mean() > 0.95
    assert np.abs(scores - expected_scores)[:, 0].mean() < 0.05


def test_a_search_scores_its_hypotheses_as_one_forced_pass_does(t5_small):
    """Checks the sharing of nodes between hypotheses, across reorderings of the beam."""
    source, _ = example(t5_small)
    batch = PythonBatch(t5_small.network)
    batch.add("only", Query(source, SearchSettings(gap=float("inf"), local_threshold=0)))
    while not (ended := batch.step()):
        pass
    assert len(ended["only"]) == 4
    for hypothesis in ended["only"]:
        scores, tokens = predictions(t5_small, source, [0, *hypothesis.tokens[:-1]], count=4)
        assert scores[tokens == np.array(hypothesis.tokens)[:, None]].sum() == pytest.approx(hypothesis.score, abs=1e-4)


def test_the_screen_changes_few_predictions(t5_small, cache_folder):
    whole = load(T5_SMALL, cache_folder, screening=False)
    assert (t5_small.network.screens, whole.network.screens) == (True, False)
    screened, expected = (predictions(model, *example(model), count=2) for model in (t5_small, whole))
    assert (screened.tokens == expected.tokens).mean() > 0.95
    assert 0 < np.abs(screened.scores - expected.scores)[:, 0].mean() < 0.03
