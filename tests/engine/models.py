"""Models for tests: the real default, and a tiny random one that needs no download."""

import io
import json

import numpy as np
import sentencepiece

from jethro.pair import Pair
from jethro_engine.loading.model import ModelSettings, load_model
from jethro_engine.loading.safetensors_file import write_tensors

T5_SMALL = "google-t5/t5-small"
EN_DE = Pair("en", "de")

# No two sizes are equal, so that mixing any two up fails.
TINY_CONFIG = {
    "model_type": "t5",
    "d_model": 80,
    "d_kv": 16,
    "num_heads": 3,
    "d_ff": 112,
    "num_layers": 1,
    "num_decoder_layers": 2,
    "vocab_size": 37,
    "relative_attention_num_buckets": 8,
    "relative_attention_max_distance": 11,
    "decoder_start_token_id": 0,
    "task_specific_params": {"translation_en_to_de": {"prefix": "go: "}},
}


def load(name, cache_folder, pair=EN_DE, **settings):
    return load_model(pair, ModelSettings(model=str(name), cache_dir=cache_folder, **settings))


def write_tiny_model(folder, **changes):
    config = TINY_CONFIG | changes
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "spiece.model").write_bytes(_train_vocabulary(config["vocab_size"]))
    random = np.random.default_rng(0)
    with (folder / "model.safetensors").open("wb") as file:
        write_tensors(file, {f"{name}.weight": _draw(random, name, shape) for name, shape in _shapes(config)})
    return folder


def _train_vocabulary(size):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["go: the quick brown fox jumps over the lazy dog.", "the dog goes over there"] * 5),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        minloglevel=2,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
    )
    return model.getvalue()


def _draw(random, name, shape):
    if name.endswith("norm"):
        return random.uniform(0.5, 1.5, shape).astype(np.float32)
    spread = 1 if name == "shared" or name.endswith("bias") else shape[1] ** -0.5
    return random.normal(0, spread / 2 if name.endswith(".q") else spread, shape).astype(np.float32)


def _shapes(config):
    width, inner, hidden = config["d_model"], config["d_kv"] * config["num_heads"], config["d_ff"]
    yield "shared", (config["vocab_size"], width)
    if not config.get("tie_word_embeddings", True):
        yield "lm_head", (config["vocab_size"], width)
    for side, layers, attentions in (
        ("encoder", config["num_layers"], ["SelfAttention"]),
        ("decoder", config["num_decoder_layers"], ["SelfAttention", "EncDecAttention"]),
    ):
        yield f"{side}.final_layer_norm", (width,)
        bias_shape = config["relative_attention_num_buckets"], config["num_heads"]
        yield f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias", bias_shape
        for block in range(layers):
            for index, kind in enumerate([*attentions, "DenseReluDense"]):
                layer = f"{side}.block.{block}.layer.{index}"
                yield f"{layer}.layer_norm", (width,)
                if kind in attentions:
                    inputs, output, size = "qkv", "o", inner
                else:
                    inputs, output, size = ["wi_0", "wi_1"] if "feed_forward_proj" in config else ["wi"], "wo", hidden
                yield from ((f"{layer}.{kind}.{name}", (size, width)) for name in inputs)
                yield f"{layer}.{kind}.{output}", (width, size)
