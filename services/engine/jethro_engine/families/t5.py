"""The T5 family: its configuration, its vocabulary, and the conversion of its checkpoints."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from jethro.languages.tags import primary_language
from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.families.base import Files, Named, OutputLayer, Thresholds, Weights
from jethro_engine.families.vocabulary import Frame, Pieces, Vocabulary
from jethro_engine.network.backend import Backend
from jethro_engine.network.operations import Floats
from jethro_engine.network.shape import Shape

# Set from what t5-small makes of news, a book, reviews, chat and interface strings, in German and French.
_THRESHOLDS = Thresholds(
    least_mean_score=-0.8, least_length=0.4, doubtful_mean_score=-0.6, least_attention=0.16, ignored_attention=0.07
)
# Its vocabulary spends more tokens on these languages than on English.
_LONGER_TARGETS = ("de", "fr", "ro")
_MOST_DISTANCE = 1 << 16  # a table has a row for each; published models have 128


class T5:
    """A T5 model. Options that its configuration omits take the defaults of `transformers`."""

    is_greedy = False

    def __init__(self, files: Files, pair: Pair, prefix: str | None) -> None:
        self._config = config = files.json_of("config.json")
        if (activation := config.get("feed_forward_proj", "relu")) not in ("relu", "gated-gelu"):
            raise ModelError(f"its feed_forward_proj is {activation!r}; name a model with relu or gated-gelu")
        pieces = Pieces(files.bytes_of("spiece.model"))
        if len(pieces.ids) > config["vocab_size"]:
            raise ModelError("its vocabulary is larger than its configuration says; get its files again")
        self.shape = Shape(
            vocabulary_size=len(pieces.ids),  # later rows are sentinels for pre-training, which no translation may hold
            width=config["d_model"],
            heads=config["num_heads"],
            head_size=config["d_kv"],
            encoder_hidden_width=config["d_ff"],
            decoder_hidden_width=config["d_ff"],
            activation=activation,
            encoder_layers=config["num_layers"],
            decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
            norm="rms",
            norm_place="before",
            epsilon=config.get("layer_norm_epsilon", 1e-6),
            start_token=config.get("decoder_start_token_id") or 0,
            end_token=config.get("eos_token_id", 1),
        )
        words = (_listed_prefix(config, pair) if prefix is None else prefix).split()
        task = [token for word in words for token in pieces.encode(word)]
        self.vocabulary = Vocabulary(pieces, pieces, Frame(before=task, after=[pieces.ids["</s>"]]))
        is_longer = primary_language(pair.target) in _LONGER_TARGETS
        self.thresholds = _THRESHOLDS._replace(least_length=0.8, doubtful_length=0.75) if is_longer else _THRESHOLDS

    def convert(self, weights: Weights, backend: Backend) -> Named:
        shape, width, inner = self.shape, self.shape.width, self.shape.attention_width

        def projection(name: str, norm: str, module: str, parts: list[str], size: int) -> Named:
            yield f"{name}.gain", weights.take(f"{norm}.weight", width)
            stacked = np.vstack([weights.take(f"{module}.{part}.weight", size, width) for part in parts])
            yield f"{name}.in", backend.pack_dense(stacked)

        def attention(name: str, layer: str, kind: str, parts: list[str]) -> Named:
            yield from projection(name, f"{layer}.layer_norm", f"{layer}.{kind}", parts, inner)
            yield f"{name}.out", backend.pack_dense(weights.take(f"{layer}.{kind}.o.weight", width, inner))

        def feed_forward(name: str, layer: str) -> Named:
            is_relu, module, hidden = shape.activation == "relu", f"{layer}.DenseReluDense", shape.encoder_hidden_width
            yield from projection(name, f"{layer}.layer_norm", module, ["wi"] if is_relu else ["wi_0", "wi_1"], hidden)
            out = weights.take(f"{module}.wo.weight", width, hidden)
            yield f"{name}.out", backend.pack_sparse(out) if is_relu else backend.pack_dense(out)

        for index in range(shape.encoder_layers):
            name, layer = f"encoder.{index}", f"encoder.block.{index}.layer"
            yield from attention(f"{name}.self", f"{layer}.0", "SelfAttention", ["q", "k", "v"])
            yield from feed_forward(f"{name}.feed", f"{layer}.1")
        for index in range(shape.decoder_layers):
            name, layer = f"decoder.{index}", f"decoder.block.{index}.layer"
            yield from attention(f"{name}.self", f"{layer}.0", "SelfAttention", ["q", "k", "v"])
            yield from attention(f"{name}.cross", f"{layer}.1", "EncDecAttention", ["q"])
            cross = f"{layer}.1.EncDecAttention"
            yield from projection(f"{name}.source", "encoder.final_layer_norm", cross, ["k", "v"], inner)
            yield from feed_forward(f"{name}.feed", f"{layer}.2")
        count = self._config.get("relative_attention_num_buckets", 32)
        reach = self._config.get("relative_attention_max_distance", 128)
        if not 0 < reach <= _MOST_DISTANCE:
            raise ValueError("its relative_attention_max_distance is out of range")
        for side in ("encoder", "decoder"):
            name = f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
            yield f"{side}.bias", _bias_by_distance(weights.take(name, count, shape.heads), reach, side == "encoder")
        yield "embeddings", backend.pack_embeddings(self._table(weights, "shared.weight"))

    def output_layer(self, weights: Weights) -> OutputLayer:
        table = self._table(weights, "lm_head.weight" if "lm_head.weight" in weights else "shared.weight")
        gain = weights.take("decoder.final_layer_norm.weight", self.shape.width)
        if self._config.get("scale_decoder_outputs", self._config.get("tie_word_embeddings", True)):
            table = table * np.float32(self.shape.width**-0.5)
        # The last gain is very uneven. Sharing it with the weights halves the error of quantising.
        share = np.sqrt(np.maximum(np.abs(gain), 1e-6))
        return OutputLayer(table * share, np.zeros(len(table), np.float32), (gain / share).astype(np.float32))

    def _table(self, weights: Weights, name: str) -> Floats:
        return weights.take(name, self._config["vocab_size"], self.shape.width)[: self.shape.vocabulary_size]


def _listed_prefix(config: Mapping[str, Any], pair: Pair) -> str:
    """The task prefix that the configuration gives for the pair, such as "translate English to German:"."""
    prefixes = {
        Pair.of(*match.groups()): str(task.get("prefix", ""))
        for name, task in (config.get("task_specific_params") or {}).items()
        if (match := re.fullmatch(r"translation_([a-z]{2,3})_to_([a-z]{2,3})", name))
    }
    languages = Pair(*map(primary_language, pair))
    if languages not in prefixes:
        pairs = ", ".join(map(str, prefixes)) or "no pair"
        raise ModelError(f"its configuration lists {pairs}, not {pair}; name another model, or give --prefix")
    return prefixes[languages]


def _bias_by_distance(buckets: Floats, reach: int, looks_ahead: bool) -> Floats:
    """Spread `[buckets, heads]` over the distances from -reach to reach: exact when near, logarithmic when far."""
    offsets = np.arange(-reach, reach + 1)
    count = len(buckets) // 2 if looks_ahead else len(buckets)
    distances, exact = np.abs(offsets), count // 2
    growth = np.log(np.maximum(distances, exact) / exact) / math.log(reach / exact)
    far = exact + (growth * (count - exact) + 1e-6).astype(int)  # 1e-6 keeps exact powers in the upper bucket
    indices = np.where(distances < exact, distances, np.minimum(far, count - 1))
    if looks_ahead:
        indices += count * (offsets > 0)
    return np.ascontiguousarray(buckets[indices].T)
