"""Each instruction set against the NumPy reference, on seeded random shapes."""

import sys
import threading
from functools import partial

import numpy as np
import pytest

from jethro_engine import _kernels
from jethro_engine.backend import Norm, Spans
from jethro_engine.int8 import Int8Backend
from jethro_engine.reference import ReferenceBackend

reference = ReferenceBackend()


@pytest.fixture(params=["avx2", "portable"])
def backend(request):
    if request.param not in _kernels.instruction_sets():
        pytest.skip(f"this processor lacks {request.param}")
    return Int8Backend(request.param)


@pytest.fixture(params=range(8))
def random(request):
    return np.random.default_rng(request.param)


def floats(random, *shape):
    return random.standard_normal(shape, np.float32)


def ints(*values):
    return np.array(values, np.int32)


def sizes(random):
    """Rows, on both sides of a tile's and a block's size; then two widths."""
    return random.choice([1, 2, 3, 4, 5, 191, 193, 400]), *16 * random.integers(1, 14, 2)


def assert_close(actual, expected, share):
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= share * np.abs(expected).max()


def test_linear(backend, random):
    rows, inputs, outputs = sizes(random)
    x, weights = 30 * floats(random, rows, inputs), floats(random, outputs, inputs)
    norm = Norm(floats(random, inputs), 1e-6)
    assert_close(backend.linear(x, norm, backend.pack_dense(weights)), reference.linear(x, norm, weights), 0.03)


@pytest.mark.parametrize(("operation", "pack"), [("add_linear", "pack_dense"), ("add_rectified", "pack_sparse")])
def test_adding_to_a_slice_leaves_its_neighbours(backend, random, operation, pack):
    rows, inputs, outputs = sizes(random)
    x, weights = floats(random, rows, inputs + 16)[:, 16:], floats(random, outputs, inputs)
    expected = 5 * floats(random, rows, outputs + 2)
    actual = expected.copy()
    getattr(backend, operation)(x, getattr(backend, pack)(weights), actual[:, 1:-1])
    getattr(reference, operation)(x, weights, expected[:, 1:-1])
    assert_close(actual, expected, 0.03)
    assert (actual[:, [0, -1]] == expected[:, [0, -1]]).all()


def test_no_weights_overflow_sixteen_bits(backend):
    """Every pattern of signs over eight inputs, against the largest bytes."""
    signs = np.array(list(np.ndindex(*[3] * 8)), np.float32)[:-1] - 1
    weights, x = np.tile(signs, 4), np.ones((1, 32), np.float32)
    out = np.zeros((1, len(weights)), np.float32)
    backend.add_linear(x, backend.pack_dense(weights), out)
    assert_close(out, x @ weights.T, 0.02)


def test_zeros_give_zeros(backend):
    zeros = np.zeros((16, 16), np.float32)
    assert not backend.linear(zeros, Norm(zeros[0] + 1, 1e-6), backend.pack_dense(zeros)).any()


def test_a_row_does_not_depend_on_its_neighbours(backend, random):
    x, dense, norm = floats(random, 200, 64), backend.pack_dense(floats(random, 32, 64)), Norm(floats(random, 64), 0)
    alone = np.vstack([backend.linear(row[None], norm, dense) for row in x])
    assert (backend.linear(x, norm, dense) == alone).all()


@pytest.mark.parametrize("spread", [0.1, 5])
def test_predict_ranks_the_logits_of_linear(backend, random, spread):
    rows, inputs, _ = sizes(random)
    size, count = int(random.integers(5, 900)), int(random.integers(1, 6))
    x, norm = floats(random, rows, inputs), Norm(floats(random, inputs), 1e-6)
    dense = backend.pack_dense(spread * floats(random, size + 3, inputs))
    logits = backend.linear(x, norm, dense)[:, :size].astype(float)
    expected = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    scores, tokens = backend.predict(x, norm, dense, size, count)
    assert (tokens == np.argsort(-expected, axis=1, kind="stable")[:, :count]).all()
    np.testing.assert_allclose(scores, np.take_along_axis(expected, tokens, axis=1), atol=1e-4)


@pytest.mark.parametrize("head_size", [16, 64, 80])
def test_attend(backend, random, head_size):
    heads, rows, node_count = int(random.integers(1, 5)), 7, 40
    queries, keys_and_values = floats(random, rows, heads * head_size) / 4, floats(random, 40, 2 * heads * head_size)
    starts = random.integers(0, 20, rows, np.int32)
    lengths = random.integers(1, 31, rows, np.int32)
    spans = Spans(
        random.integers(0, node_count, 50, np.int32), starts, lengths, random.integers(0, lengths, None, np.int32)
    )
    bias = floats(random, heads, 9) if random.random() < 0.7 else None
    nodes = random.permutation(node_count).astype(np.int32)

    def attend(on):
        memory = on.new_memory(node_count, heads * head_size)
        on.remember(keys_and_values, memory, nodes)
        return on.attend(queries, memory, spans, heads, bias)

    assert_close(attend(backend), attend(reference), 0.015)


X = np.ones((2, 32), np.float32)
NORM = Norm(np.ones(32, np.float32), 0)
DENSE = Int8Backend().pack_dense(np.ones((16, 32), np.float32))
SPARSE = Int8Backend().pack_sparse(np.ones((16, 32), np.float32))
MEMORY = np.zeros((3, 32), np.uint32)
SPANS = Spans(ints(0, 1, 2), ints(0, 1), ints(1, 2), ints(0, 1))
BAD_CALLS = {
    "float64": lambda b: b.linear(X.astype(float), NORM, DENSE),
    "vector": lambda b: b.linear(X[0], NORM, DENSE),
    "transposed": lambda b: b.linear(np.ones((32, 2), np.float32).T, NORM, DENSE),
    "narrow input": lambda b: b.linear(X[:, :16], Norm(NORM.gain[:16], 0), DENSE),
    "short gain": lambda b: b.linear(X, Norm(NORM.gain[:16], 0), DENSE),
    "few output rows": lambda b: b.add_linear(X, DENSE, X[:1, :16].copy()),
    "wide output": lambda b: b.add_linear(X, DENSE, X.copy()),
    "read-only output": lambda b: b.add_linear(X, DENSE, np.broadcast_to(X[0, :16], (2, 16))),
    "few sparse rows": lambda b: b.add_rectified(X, SPARSE[:16], X[:, :16].copy()),
    "wide sparse output": lambda b: b.add_rectified(X, SPARSE, X.copy()),
    "large vocabulary": lambda b: b.predict(X, NORM, DENSE, 17, 1),
    "no tokens": lambda b: b.predict(X, NORM, DENSE, 16, 0),
    "many tokens": lambda b: b.predict(X, NORM, DENSE, 3, 4),
    "node too high": lambda b: b.remember(np.tile(X, 2), MEMORY, ints(0, 3)),
    "negative node": lambda b: b.remember(np.tile(X, 2), MEMORY, ints(0, -1)),
    "few nodes": lambda b: b.remember(np.tile(X, 2), MEMORY, ints(0)),
    "narrow node": lambda b: b.remember(np.tile(X, 4), MEMORY, ints(0, 1)),
    "attended node": lambda b: b.attend(X, MEMORY[:2], SPANS, 2, None),
    "long span": lambda b: b.attend(X, MEMORY, SPANS._replace(lengths=ints(1, 3)), 2, None),
    "empty span": lambda b: b.attend(X, MEMORY, SPANS._replace(lengths=ints(1, 0)), 2, None),
    "negative start": lambda b: b.attend(X, MEMORY, SPANS._replace(starts=ints(-1, 0)), 2, None),
    "no heads": lambda b: b.attend(X, MEMORY, SPANS, 0, None),
    "small heads": lambda b: b.attend(X, MEMORY, SPANS, 4, None),
    "few biases": lambda b: b.attend(X, MEMORY, SPANS, 2, np.ones((1, 3), np.float32)),
    "even biases": lambda b: b.attend(X, MEMORY, SPANS, 2, np.ones((2, 4), np.float32)),
    "instruction set": lambda _: Int8Backend("mmx").linear(X, NORM, DENSE),
}


def test_the_arguments_that_bad_calls_start_from_are_good():
    backend = Int8Backend()
    assert backend.linear(X, NORM, DENSE) == pytest.approx(32, rel=0.02)
    assert not backend.attend(X, MEMORY, SPANS, 2, np.ones((2, 3), np.float32)).any()


def test_other_threads_run_during_a_kernel(backend, request):
    x, out = np.ones((5000, 32), np.float32), np.zeros((5000, 16), np.float32)
    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1000)  # so that the GIL changes hands only when it is released
    go = threading.Event()
    other = threading.Thread(target=go.wait)
    other.start()
    go.set()
    for _ in range(5000):
        if not other.is_alive():
            break
        backend.add_linear(x, DENSE, out)
    assert not other.is_alive()


@pytest.mark.parametrize("name", BAD_CALLS)
def test_bad_arguments_are_refused(name):
    with pytest.raises(ValueError, match=r"\w"):
        BAD_CALLS[name](Int8Backend())
