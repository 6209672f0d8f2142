"""Finding, converting and caching a model."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from structlog.testing import capture_logs

import jethro_engine
from jethro.models.hub import default_model
from jethro.pair import Pair
from jethro_engine import _kernels
from jethro_engine.errors import ModelError
from jethro_engine.loading import conversion
from jethro_engine.loading.cache import load_or_convert
from jethro_engine.loading.calibration import force
from jethro_engine.loading.safetensors_file import read_tensors, write_tensors
from jethro_engine.network.backend import choose_backend
from jethro_engine.network.blocks import TAKES_SEVEN_BITS
from tests.engine import models
from tests.engine.models import EN_DE, TINY_CONFIG

WEIGHTS = {"odd": np.arange(3, dtype=np.uint8), "weights": np.arange(64, dtype=np.float32).reshape(4, 16)}


def count_conversions(path, fingerprint="one"):
    calls = []
    tensors = load_or_convert(path, fingerprint, lambda: calls.append(1) or dict(WEIGHTS))
    np.testing.assert_equal(tensors, WEIGHTS)
    return len(calls)


def test_an_entry_is_made_once_for_each_fingerprint(tmp_path):
    path = tmp_path / "new" / "entry.safetensors"
    assert [count_conversions(path, fingerprint) for fingerprint in "aabb"] == [1, 0, 1, 0]


def test_no_damage_to_an_entry_changes_the_weights(tmp_path):
    path = tmp_path / "entry.safetensors"
    count_conversions(path)
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*flipped, *(whole[:length] for length in range(0, len(whole), 7))]:
        path.write_bytes(damaged)
        count_conversions(path)


def test_concurrent_starts_convert_once(tmp_path):
    barrier = threading.Barrier(6)

    def start(_):
        barrier.wait()
        return count_conversions(tmp_path / "entry.safetensors")

    with ThreadPoolExecutor(barrier.parties) as pool:
        assert sum(pool.map(start, range(barrier.parties))) == 1


@pytest.mark.parametrize("obstacle", ["folder", "entry"])
def test_an_unwritable_cache_is_a_warning(tmp_path, obstacle):
    path = tmp_path / "cache" / "entry.safetensors"
    if obstacle == "folder":
        path.parent.touch()
    else:
        path.mkdir(parents=True)
    with capture_logs() as logs:
        assert count_conversions(path) == 1
    assert "JETHRO_CACHE_DIR" in logs[0]["event"]
    assert not list(tmp_path.rglob("*.part"))


def test_the_safetensors_library_agrees_both_ways(tmp_path):
    torch, library = pytest.importorskip("torch"), pytest.importorskip("safetensors.torch")
    with (tmp_path / "ours").open("wb") as file:
        write_tensors(file, WEIGHTS)
    np.testing.assert_equal({name: t.numpy() for name, t in library.load_file(tmp_path / "ours").items()}, WEIGHTS)
    assert read_tensors(tmp_path / "ours")["weights"].ctypes.data % 64 == 0
    theirs = {str(kind): torch.tensor([[1.5, -3]], dtype=kind) for kind in (torch.bfloat16, torch.half, torch.float)}
    library.save_file(theirs, tmp_path / "theirs", metadata={"format": "pt"})
    assert [tensor.tolist() for tensor in read_tensors(tmp_path / "theirs").values()] == [[[1.5, -3]]] * 3


def load(folder, pair=EN_DE, **settings):
    return models.load(folder, folder.parent / "cache", pair, **settings)


def test_a_changed_folder_is_converted_again_in_place(tiny_folder):
    config = tiny_folder / "config.json"
    load(tiny_folder)
    before = config.stat()
    config.write_text(config.read_text().replace("en_to_de", "en_to_fr"))
    os.utime(config, ns=(before.st_atime_ns, before.st_mtime_ns))  # as `cp -p` would
    with pytest.raises(ModelError, match="lists en-fr, not en-de"):
        load(tiny_folder)
    config.write_text(json.dumps(TINY_CONFIG | {"layer_norm_epsilon": 1e-5}))
    assert load(tiny_folder).network.shape.epsilon == 1e-5
    assert len(list(tiny_folder.parent.glob("cache/models/*.safetensors"))) == 1


def test_a_prefix_asks_for_a_pair_that_the_configuration_lacks(tiny_folder):
    with pytest.raises(ModelError, match="lists en-de, not de-en"):
        load(tiny_folder, Pair("de", "en"))
    vocabulary = load(tiny_folder, Pair("de", "en"), prefix="the dog").vocabulary
    assert vocabulary.decode(vocabulary.frame([])) == "the dog"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", {"model_type": "bert"}, "model_type is 'bert'"),
        ("config.json", TINY_CONFIG | {"feed_forward_proj": "silu"}, "feed_forward_proj"),
        ("config.json", TINY_CONFIG | {"d_kv": 12, "num_heads": 4}, "--backend reference"),
        ("config.json", TINY_CONFIG | {"num_layers": 2}, "lack encoder.block.1"),
        ("config.json", TINY_CONFIG | {"num_heads": 2}, "shape"),
        ("config.json", TINY_CONFIG | {"d_model": 64}, "shape"),
        ("config.json", TINY_CONFIG | {"vocab_size": 30}, "vocabulary"),
        ("config.json", TINY_CONFIG | {"eos_token_id": -1}, "end token"),
        ("config.json", TINY_CONFIG | {"eos_token_id": None}, "end token"),
        ("config.json", TINY_CONFIG | {"decoder_start_token_id": 1 << 32}, "start token"),
        ("config.json", TINY_CONFIG | {"layer_norm_epsilon": -1}, "epsilon"),
        ("config.json", TINY_CONFIG | {"relative_attention_max_distance": 1 << 32}, "max_distance"),
        ("config.json", [], "malformed"),
        ("config.json", None, "has no config.json"),
        ("spiece.model", "nonsense", "malformed"),
        ("spiece.model", None, "has no spiece.model"),
        ("model.safetensors", "nonsense", "malformed"),
        ("model.safetensors", None, "has no model.safetensors"),
    ],
)
def test_an_unusable_model_says_why(tiny_folder, file, content, message):
    (tiny_folder / file).unlink()
    if content is not None:
        (tiny_folder / file).write_text(json.dumps(content))
    with pytest.raises(ModelError, match=message):
        load(tiny_folder)


@contextmanager
def editing_weights(folder):
    tensors = {name: tensor.copy() for name, tensor in read_tensors(folder / "model.safetensors").items()}
    yield tensors
    with (folder / "model.safetensors").open("wb") as file:
        write_tensors(file, tensors)


def test_weights_that_are_not_numbers_are_refused(tiny_folder):
    with editing_weights(tiny_folder) as tensors:
        tensors["shared.weight"][3, 3] = np.nan
    with pytest.raises(ModelError, match="not finite"):
        load(tiny_folder)


def test_a_model_that_saturates_falls_back_with_a_warning_at_every_start(tiny_folder):
    assert load(tiny_folder).network.backend.layout == "int8"
    with editing_weights(tiny_folder) as tensors:  # the same function, with one activation far above the rest
        for name, tensor in tensors.items():
            if name.endswith(".layer_norm.weight"):
                tensor[0] *= 1e4
            elif name.endswith((".q.weight", ".wi.weight", "SelfAttention.k.weight", "SelfAttention.v.weight")):
                tensor[:, 0] /= 1e4
    for backend, layout in (("auto", "float32"), ("auto", "float32"), ("portable", "int8")):
        with capture_logs() as logs:
            assert load(tiny_folder, backend=backend).network.backend.layout == layout
        assert any("saturates" in log["event"] and log["log_level"] == "warning" for log in logs)


def test_seven_bits_are_taken_only_where_they_add_little_error(tiny_folder, tmp_path, monkeypatch):
    def convert(most_added):
        monkeypatch.setattr(conversion, "_MOST_ADDED_ERROR", most_added)
        network = models.load(tiny_folder, tmp_path / str(most_added)).network
        return network, force(network, [5, 6, 7, 1], [8, 9], 4).best.scores

    monkeypatch.setattr(conversion, "_MOST_SEVEN_BIT_ERROR", 1)
    (seven, coarse), (eight, fine) = convert(1), convert(-1)
    assert (TAKES_SEVEN_BITS in seven._weights, TAKES_SEVEN_BITS in eight._weights) == (True, False)
    assert not np.array_equal(coarse, fine)


def test_each_pair_has_a_default():
    names = [default_model(Pair.parse(pair)) for pair in ("en-de", "en-ro", "de-en")]
    assert names == ["google-t5/t5-small", "google-t5/t5-small", "Helsinki-NLP/opus-mt-de-en"]


def test_each_revision_is_fetched_and_cached_by_itself(tiny_folder, monkeypatch):
    asked = []

    def download(name, file, revision):
        asked.append(revision)
        return tiny_folder / file

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    for revision in ("one", "two", "one"):
        models.load("some/model", tiny_folder.parent / "cache", revision=revision)
    assert asked == ["one"] * 3 + ["two"] * 3
    with pytest.raises(ModelError, match="folder, which has no revisions"):
        load(tiny_folder, revision="one")


def test_kernels_from_other_source_are_refused(monkeypatch):
    monkeypatch.setattr(_kernels, "VERSION", 0)
    with pytest.raises(ModelError, match="out of date"):
        choose_backend()


def test_without_the_kernels_the_reference_runs_with_a_warning(monkeypatch):
    monkeypatch.delattr(jethro_engine, "_kernels", raising=False)
    monkeypatch.setitem(sys.modules, "jethro_engine._kernels", None)
    with capture_logs() as logs:
        assert choose_backend().name == "reference"
    assert "slow" in logs[0]["event"]
    with pytest.raises(ModelError, match="compiler"):
        choose_backend("portable")
