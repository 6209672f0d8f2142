"""The T5 family: its configuration, the conversion of its checkpoints, and its forward pass."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from jethro.pair import Pair
from jethro_engine.backend import Backend, Floats, Ints, Norm, Packed, Spans
from jethro_engine.errors import ModelError
from jethro_engine.memory import Memory
from jethro_engine.network import Step


@dataclass(frozen=True)
class Config:
    vocabulary_size: int
    width: int
    heads: int
    head_size: int
    feed_forward_width: int
    is_gated: bool
    encoder_layers: int
    decoder_layers: int
    epsilon: float
    buckets: int
    max_distance: int
    scales_output: bool
    start_token: int
    end_token: int
    prefixes: dict[Pair, str]  # the words that ask for each translation

    @classmethod
    def parse(cls, config: Mapping[str, Any]) -> Self:
        """Read config.json, with the defaults of `transformers`."""
        if (family := config.get("model_type")) != "t5":
            raise ModelError(f"its model_type is {family!r}; name a T5 model")
        if (activation := config.get("feed_forward_proj", "relu")) not in ("relu", "gated-gelu"):
            raise ModelError(f"its feed_forward_proj is {activation!r}; name a model with relu or gated-gelu")
        return cls(
            vocabulary_size=config["vocab_size"],
            width=config["d_model"],
            heads=config["num_heads"],
            head_size=config["d_kv"],
            feed_forward_width=config["d_ff"],
            is_gated=activation == "gated-gelu",
            encoder_layers=config["num_layers"],
            decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
            epsilon=config.get("layer_norm_epsilon", 1e-6),
            buckets=config.get("relative_attention_num_buckets", 32),
            max_distance=config.get("relative_attention_max_distance", 128),
            scales_output=config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)),
            start_token=config.get("decoder_start_token_id") or 0,
            end_token=config.get("eos_token_id", 1),
            prefixes={
                Pair.of(*match.groups()): task.get("prefix", "")
                for name, task in (config.get("task_specific_params") or {}).items()
                if (match := re.fullmatch(r"translation_([a-z]{2,3})_to_([a-z]{2,3})", name))
            },
        )

    @property
    def attention_width(self) -> int:
        return self.heads * self.head_size


class T5:
    """Holds no sentence's state, so threads share one."""

    def __init__(self, config: Config, weights: Mapping[str, Packed], vocabulary_size: int, backend: Backend) -> None:
        self._config = config
        self._weights = weights
        self._vocabulary_size = vocabulary_size
        self._backend = backend
        self.start_token = config.start_token
        self.end_token = config.end_token

    def new_memory(self) -> Memory:
        return Memory(self._backend, self._config.decoder_layers, self._config.attention_width)

    def encode(self, tokens: Ints, memory: Memory, nodes: Ints) -> None:
        x = self._weights["embeddings"][tokens]
        positions = np.arange(len(x), dtype=np.int32)
        spans = Spans(positions, np.zeros_like(positions), np.full_like(positions, len(x)), positions)
        scratch = self._backend.new_memory(len(x), self._config.attention_width)
        for index in range(self._config.encoder_layers):
            self._attend_to_self(f"encoder.{index}.self", x, scratch, positions, spans, self._weights["encoder.bias"])
            self._feed_forward(f"encoder.{index}.feed", x)
        for index, layer_memory in enumerate(memory.layers):
            self._backend.remember(self._project(f"decoder.{index}.source", x), layer_memory, nodes)

    def decode(self, step: Step, memory: Memory, count: int) -> tuple[Floats, Ints]:
        x = self._weights["embeddings"][step.tokens]
        bias = self._weights["decoder.bias"]
        for index, layer_memory in enumerate(memory.layers):
            self._attend_to_self(f"decoder.{index}.self", x, layer_memory, step.nodes, step.target, bias)
            self._attend_to_source(f"decoder.{index}.cross", x, layer_memory, step.source)
            self._feed_forward(f"decoder.{index}.feed", x)
        size = self._vocabulary_size
        return self._backend.predict(x, self._norm("output"), self._weights["output.in"], size, min(count, size))

    def align(self, target: Ints, memory: Memory, source_nodes: Ints, layer: int = 0) -> Floats:
        x = self._weights["embeddings"][np.insert(target, 0, self.start_token)]
        positions = np.arange(len(x), dtype=np.int32)
        zeros = np.zeros_like(positions)
        own, source = (
            Spans(positions, zeros, positions + 1, positions),
            Spans(source_nodes, zeros, zeros + len(source_nodes), zeros),
        )
        scratch = self._backend.new_memory(len(x), self._config.attention_width)
        for index in range(layer + 1):
            self._attend_to_self(f"decoder.{index}.self", x, scratch, positions, own, self._weights["decoder.bias"])
            if index < layer:
                self._attend_to_source(f"decoder.{index}.cross", x, memory.layers[index], source)
                self._feed_forward(f"decoder.{index}.feed", x)
        queries = self._project(f"decoder.{layer}.cross", x)
        return self._backend.weigh(queries, memory.layers[layer], source, self._config.heads)

    def _attend_to_self(self, name: str, x: Floats, memory: Packed, nodes: Ints, spans: Spans, bias: Floats) -> None:
        projected, width = self._project(name, x), self._config.attention_width
        self._backend.remember(projected[:, width:], memory, nodes)
        mixed = self._backend.attend(projected[:, :width], memory, spans, self._config.heads, bias)
        self._backend.add_linear(mixed, self._weights[f"{name}.out"], x)

    def _attend_to_source(self, name: str, x: Floats, memory: Packed, spans: Spans) -> None:
        mixed = self._backend.attend(self._project(name, x), memory, spans, self._config.heads, None)
        self._backend.add_linear(mixed, self._weights[f"{name}.out"], x)

    def _feed_forward(self, name: str, x: Floats) -> None:
        hidden, out = self._project(name, x), self._weights[f"{name}.out"]
        if self._config.is_gated:
            gates, values = np.hsplit(hidden, 2)
            self._backend.add_linear(_gelu(gates) * values, out, x)
        else:
            self._backend.add_rectified(hidden, out, x)

    def _project(self, name: str, x: Floats) -> Floats:
        return self._backend.linear(x, self._norm(name), self._weights[f"{name}.in"])

    def _norm(self, name: str) -> Norm:
        return Norm(self._weights[f"{name}.gain"], self._config.epsilon)


def _gelu(x: Floats) -> Floats:
    activated: Floats = 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return activated


def convert(
    config: Config, checkpoint: Mapping[str, Floats], vocabulary_size: int, backend: Backend
) -> Iterator[tuple[str, Packed]]:
    """Name and pack a checkpoint's tensors for `T5`. Each block has a norm's `gain`, then `in` and `out` weights."""
    if any(size % backend.alignment for size in (config.width, config.head_size, config.feed_forward_width)):
        raise ModelError(f"its sizes are not multiples of {backend.alignment}; use --backend reference")
    if vocabulary_size > config.vocabulary_size:
        raise ModelError("its vocabulary is larger than its configuration says; get its files again")
    width = config.width

    def tensor(name: str, *shape: int) -> Floats:
        if f"{name}.weight" not in checkpoint:
            raise ModelError(f"its weights lack {name}; name a whole encoder-decoder model")
        weights = np.asarray(checkpoint[f"{name}.weight"], np.float32)
        if weights.shape != shape:
            raise ModelError(f"{name} has shape {weights.shape}, not the configured {shape}; get its files again")
        if not np.isfinite(weights).all():
            raise ModelError(f"{name} holds numbers that are not finite; get its files again")
        return weights

    def projection(name: str, norm: str, module: str, parts: list[str], size: int) -> Iterator[tuple[str, Packed]]:
        yield f"{name}.gain", tensor(norm, width)
        yield f"{name}.in", backend.pack_dense(np.vstack([tensor(f"{module}.{part}", size, width) for part in parts]))

    def attention(name: str, layer: str, kind: str, parts: list[str]) -> Iterator[tuple[str, Packed]]:
        yield from projection(name, f"{layer}.layer_norm", f"{layer}.{kind}", parts, config.attention_width)
        yield f"{name}.out", backend.pack_dense(tensor(f"{layer}.{kind}.o", width, config.attention_width))

    def feed_forward(name: str, layer: str) -> Iterator[tuple[str, Packed]]:
        parts, pack = (["wi_0", "wi_1"], backend.pack_dense) if config.is_gated else (["wi"], backend.pack_sparse)
        yield from projection(name, f"{layer}.layer_norm", f"{layer}.DenseReluDense", parts, config.feed_forward_width)
        yield f"{name}.out", pack(tensor(f"{layer}.DenseReluDense.wo", width, config.feed_forward_width))

    for index in range(config.encoder_layers):
        name, layer = f"encoder.{index}", f"encoder.block.{index}.layer"
        yield from attention(f"{name}.self", f"{layer}.0", "SelfAttention", ["q", "k", "v"])
        yield from feed_forward(f"{name}.feed", f"{layer}.1")
    for index in range(config.decoder_layers):
        name, layer = f"decoder.{index}", f"decoder.block.{index}.layer"
        yield from attention(f"{name}.self", f"{layer}.0", "SelfAttention", ["q", "k", "v"])
        yield from attention(f"{name}.cross", f"{layer}.1", "EncDecAttention", ["q"])
        cross = f"{layer}.1.EncDecAttention"
        yield from projection(f"{name}.source", "encoder.final_layer_norm", cross, ["k", "v"], config.attention_width)
        yield from feed_forward(f"{name}.feed", f"{layer}.2")
    for side in ("encoder", "decoder"):
        buckets = tensor(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias", config.buckets, config.heads)
        yield f"{side}.bias", _bias_by_distance(buckets, config.max_distance, looks_ahead=side == "encoder")

    # Rows past the vocabulary are sentinels for pre-training, which no translation may hold.
    yield "embeddings", tensor("shared", config.vocabulary_size, width)[:vocabulary_size]
    output = tensor("lm_head" if "lm_head.weight" in checkpoint else "shared", config.vocabulary_size, width)[
        :vocabulary_size
    ]
    gain = tensor("decoder.final_layer_norm", width)
    # The last gain is very uneven. Sharing it with the weights halves the error of quantising.
    share = np.sqrt(np.maximum(np.abs(gain), 1e-6))
    yield "output.gain", gain / share * (width**-0.5 if config.scales_output else 1)
    yield "output.in", backend.pack_dense(output * share)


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
