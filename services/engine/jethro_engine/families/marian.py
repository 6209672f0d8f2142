"""The Marian family, as the OPUS-MT models are published: configuration, vocabulary and conversion."""

import math
import re
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import structlog

from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.families.base import Files, Named, OutputLayer, Thresholds, Weights
from jethro_engine.families.marian_blocks import FORBIDDEN, POSITIONS, Affine, MarianBlocks, sinusoids
from jethro_engine.families.opus_languages import check_pair, target_tokens
from jethro_engine.families.vocabulary import Frame, Pieces, Vocabulary
from jethro_engine.network.backend import Backend
from jethro_engine.network.operations import Floats
from jethro_engine.network.shape import Shape

_ACTIVATIONS: dict[str, Literal["relu", "swish"]] = {"relu": "relu", "silu": "swish", "swish": "swish"}

log = structlog.get_logger()


class Marian:
    # Not set from real output, and so loose enough to refuse only what no model would write for a translation.
    thresholds = Thresholds(least_mean_score=-2.5, least_length=0.3)

    is_greedy = False

    def __init__(self, files: Files, pair: Pair, prefix: str | None) -> None:
        self._config = config = files.json_of("config.json")
        _check_architecture(config)
        tokenizer = files.json_of("tokenizer_config.json", is_optional=True)
        source_ids = files.json_of("vocab.json")
        target_ids = files.json_of("target_vocab.json") if tokenizer.get("separate_vocabs") else source_ids
        self._is_shared = config.get("share_encoder_decoder_embeddings", True)
        target_size = config["vocab_size"] if self._is_shared else config["decoder_vocab_size"]
        if max(source_ids.values()) >= config["vocab_size"] or max(target_ids.values()) >= target_size:
            raise ModelError("its vocabulary is larger than its configuration says; get its files again")
        self.shape = Shape(
            vocabulary_size=target_size,
            width=config["d_model"],
            heads=config["decoder_attention_heads"],
            head_size=config["d_model"] // config["decoder_attention_heads"],
            encoder_hidden_width=config["encoder_ffn_dim"],
            decoder_hidden_width=config["decoder_ffn_dim"],
            activation=_ACTIVATIONS[config["activation_function"]],
            encoder_layers=config["encoder_layers"],
            decoder_layers=config["decoder_layers"],
            norm="layer",
            norm_place="after",
            epsilon=1e-5,
            start_token=config["decoder_start_token_id"],
            end_token=config.get("eos_token_id", 0),
        )
        source, target = (
            Pieces(files.bytes_of("source.spm"), source_ids),
            Pieces(files.bytes_of("target.spm"), target_ids),
        )
        if prefix is None:
            check_pair(tokenizer, pair)
        language = [source_ids[each] for each in target_tokens(source_ids, tokenizer, pair, prefix)]
        self.vocabulary = Vocabulary(source, target, Frame(before=language, after=[source_ids["</s>"]]))

        generation = config | files.json_of("generation_config.json", is_optional=True)
        listed = {words[0] for words in generation.get("bad_words_ids") or () if len(words) == 1}
        # Marian's own decoder never writes the unknown token either.
        special = {token for piece, token in target_ids.items() if re.fullmatch(r"<pad>|<unk>|>>\w+<<", piece)}
        unspelt = set(range(self.shape.vocabulary_size)) - set(target_ids.values())
        self.forbidden_tokens = sorted((listed | special | unspelt) - {self.shape.end_token})

    def convert(self, weights: Weights, backend: Backend) -> Named:
        shape, width, blocks = self.shape, self.shape.width, MarianBlocks(self.shape, backend)

        def layer(module: str, outputs: int, *inputs: int) -> Affine:
            return Affine(weights.take(f"{module}.weight", outputs, *inputs), weights.take(f"{module}.bias", outputs))

        def projections(module: str, parts: str) -> dict[str, Affine]:
            return {part: layer(f"{module}.{part}_proj", width, width) for part in parts}

        def attention(name: str, module: str, parts: str) -> Named:
            out, norm = layer(f"{module}.out_proj", width, width), layer(f"{module}_layer_norm", width)
            return blocks.attention(name, projections(module, parts), out, norm)

        def feed_forward(name: str, module: str, hidden: int) -> Named:
            layers = layer(f"{module}.fc1", hidden, width), layer(f"{module}.fc2", width, hidden)
            return blocks.feed_forward(name, *layers, layer(f"{module}.final_layer_norm", width))

        for index in range(shape.encoder_layers):
            name, module = f"encoder.{index}", f"model.encoder.layers.{index}"
            yield from attention(f"{name}.self", f"{module}.self_attn", "qkv")
            yield from feed_forward(f"{name}.feed", module, shape.encoder_hidden_width)
        for index in range(shape.decoder_layers):
            name, module = f"decoder.{index}", f"model.decoder.layers.{index}"
            yield from attention(f"{name}.self", f"{module}.self_attn", "qkv")
            yield from attention(f"{name}.cross", f"{module}.encoder_attn", "q")
            yield from blocks.projection(f"{name}.source", projections(f"{module}.encoder_attn", "kv"))
            yield from feed_forward(f"{name}.feed", module, shape.decoder_hidden_width)
        scale = np.float32(math.sqrt(width) if self._config.get("scale_embedding") else 1)
        yield "embeddings", backend.pack_embeddings(self._target_table(weights) * scale)
        if not self._is_shared:
            table = weights.take("model.encoder.embed_tokens.weight", self._config["vocab_size"], width)
            yield "encoder.embeddings", backend.pack_embeddings(table * scale)
        yield "positions", sinusoids(np.arange(0, width, 2) / width)  # as `transformers` has them

    def output_layer(self, weights: Weights) -> OutputLayer:
        size = self.shape.vocabulary_size
        is_tied = self._config.get("tie_word_embeddings", True)
        table = self._target_table(weights) if is_tied else weights.take("lm_head.weight", size, self.shape.width)
        if "lm_head.weight" in weights and not np.array_equal(table, weights.take("lm_head.weight", *table.shape)):
            log.warning("the model's lm_head differs from its embeddings; it is ignored, as tie_word_embeddings says")
        bias = weights.take("final_logits_bias", 1, size)[0].copy()
        bias[self.forbidden_tokens] = FORBIDDEN
        return OutputLayer(table, bias, gain=None)

    def _target_table(self, weights: Weights) -> Floats:
        """The target embeddings. A checkpoint may keep tied tensors under any one of their names."""
        names = ["model.decoder.embed_tokens.weight", "lm_head.weight"]
        if self._is_shared:
            names = ["model.shared.weight", "model.encoder.embed_tokens.weight", *names]
        name = next((name for name in names if name in weights), names[0])
        return weights.take(name, self.shape.vocabulary_size, self.shape.width)


def _check_architecture(config: Mapping[str, Any]) -> None:
    if (activation := config.get("activation_function")) not in _ACTIVATIONS:
        raise ModelError(f"its activation_function is {activation!r}; name a model with swish or relu")
    if config["encoder_attention_heads"] != config["decoder_attention_heads"]:
        raise ModelError("its encoder and decoder have different numbers of heads; name another model")
    if config.get("max_position_embeddings", 1024) < POSITIONS:
        raise ModelError(f"it reads fewer than {POSITIONS} positions; name another model")
