"""The Marian family, as the OPUS-MT models are published: configuration, vocabulary and conversion."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any, Literal

import numpy as np
import structlog

from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.families.base import Files, Named, OutputLayer, Weights
from jethro_engine.families.vocabulary import Pieces, Vocabulary
from jethro_engine.network.backend import Backend
from jethro_engine.network.operations import Floats
from jethro_engine.network.transformer import Shape
from jethro_engine.text.plausibility import Thresholds

_ACTIVATIONS: dict[str, Literal["relu", "swish"]] = {"relu": "relu", "silu": "swish", "swish": "swish"}
_LEAST_POSITIONS = 256  # room for the longest translation of the longest part that the engine sends
_FORBIDDEN = -1e4  # a bias that no logit makes up for
_LANGUAGE_TOKEN = re.compile(r">>\w+<<")

# Newer models name a target language by ISO 639-3.
_LONG_CODES = dict(
    code.split(":")
    for code in """af:afr ar:ara be:bel bg:bul bn:ben bs:bos_Latn ca:cat cs:ces cy:cym da:dan de:deu el:ell en:eng
    es:spa et:est eu:eus fa:pes fi:fin fr:fra ga:gle gl:glg he:heb hi:hin hr:hrv hu:hun hy:hye id:ind is:isl it:ita
    ja:jpn ko:kor lt:lit lv:lav mk:mkd mr:mar ms:zsm_Latn mt:mlt nb:nob nl:nld nn:nno no:nob pl:pol pt:por ro:ron
    ru:rus sk:slk sl:slv sq:sqi sr:srp_Cyrl sv:swe sw:swh ta:tam th:tha tr:tur uk:ukr ur:urd vi:vie
    zh:cmn_Hans""".split()
)

log = structlog.get_logger()


class Marian:
    # Not set from real output, and so loose enough to refuse only what no model would write for a translation.
    limits = Thresholds(least_mean_score=-2.5, least_length=0.3)

    def __init__(self, files: Files, pair: Pair, prefix: str | None) -> None:
        self._config = config = files.json_of("config.json")
        _check_architecture(config)
        tokenizer = files.json_of("tokenizer_config.json", is_optional=True)
        source_ids = files.json_of("vocab.json")
        target_ids = files.json_of("target_vocab.json") if tokenizer.get("separate_vocabs") else source_ids
        self._is_shared = config.get("share_encoder_decoder_embeddings", True)
        self.shape = Shape(
            vocabulary_size=config["vocab_size"] if self._is_shared else config["decoder_vocab_size"],
            width=config["d_model"],
            heads=config["decoder_attention_heads"],
            head_size=config["d_model"] // config["decoder_attention_heads"],
            encoder_hidden_width=config["encoder_ffn_dim"],
            decoder_hidden_width=config["decoder_ffn_dim"],
            activation=_ACTIVATIONS[config["activation_function"]],
            encoder_layers=config["encoder_layers"],
            decoder_layers=config["decoder_layers"],
            epsilon=1e-5,
            start_token=config["decoder_start_token_id"],
            end_token=config.get("eos_token_id", 0),
        )
        if max(source_ids.values()) >= config["vocab_size"] or max(target_ids.values()) >= self.shape.vocabulary_size:
            raise ModelError("its vocabulary is larger than its configuration says; get its files again")
        source, target = (
            Pieces(files.bytes_of("source.spm"), source_ids),
            Pieces(files.bytes_of("target.spm"), target_ids),
        )
        if prefix is None:
            _check_pair(tokenizer, pair)
        self.vocabulary = Vocabulary(source, target, [source_ids[each] for each in _prefix(source_ids, pair, prefix)])

        generation = config | files.json_of("generation_config.json", is_optional=True)
        listed = {words[0] for words in generation.get("bad_words_ids") or () if len(words) == 1}
        # Marian's own decoder never writes the unknown token either.
        special = {token for piece, token in target_ids.items() if re.fullmatch(r"<pad>|<unk>|>>\w+<<", piece)}
        unspelt = set(range(self.shape.vocabulary_size)) - set(target_ids.values())
        self.forbidden_tokens = sorted((listed | special | unspelt) - {self.shape.end_token})

    def convert(self, weights: Weights, backend: Backend) -> Named:
        shape, width = self.shape, self.shape.width

        def layer(module: str, outputs: int, inputs: int, factor: float = 1) -> tuple[Floats, Floats]:
            matrix, bias = weights.take(f"{module}.weight", outputs, inputs), weights.take(f"{module}.bias", outputs)
            return matrix * np.float32(factor), bias * np.float32(factor)

        def projection(name: str, module: str, parts: str) -> Named:
            factors = {"q": shape.head_size**-0.5, "k": 1, "v": 1}  # `Attend` does not scale
            matrices, biases = zip(*(layer(f"{module}.{p}_proj", width, width, factors[p]) for p in parts), strict=True)
            yield f"{name}.in", backend.pack_dense(np.vstack(matrices), np.hstack(biases))

        def norm(name: str, module: str) -> Named:
            yield f"{name}.gain", weights.take(f"{module}.weight", width)
            yield f"{name}.shift", weights.take(f"{module}.bias", width)

        def attention(name: str, module: str, parts: str) -> Named:
            yield from projection(name, module, parts)
            yield f"{name}.out", backend.pack_dense(*layer(f"{module}.out_proj", width, width))
            yield from norm(name, f"{module}_layer_norm")

        def feed_forward(name: str, module: str, hidden: int) -> Named:
            yield f"{name}.in", backend.pack_dense(*layer(f"{module}.fc1", hidden, width))
            matrix, bias = layer(f"{module}.fc2", width, hidden)
            if shape.activation == "relu":
                yield from {f"{name}.out": backend.pack_sparse(matrix), f"{name}.bias": bias}.items()
            else:
                yield f"{name}.out", backend.pack_dense(matrix, bias)
            yield from norm(name, f"{module}.final_layer_norm")

        for index in range(shape.encoder_layers):
            name, module = f"encoder.{index}", f"model.encoder.layers.{index}"
            yield from attention(f"{name}.self", f"{module}.self_attn", "qkv")
            yield from feed_forward(f"{name}.feed", module, shape.encoder_hidden_width)
        for index in range(shape.decoder_layers):
            name, module = f"decoder.{index}", f"model.decoder.layers.{index}"
            yield from attention(f"{name}.self", f"{module}.self_attn", "qkv")
            yield from attention(f"{name}.cross", f"{module}.encoder_attn", "q")
            yield from projection(f"{name}.source", f"{module}.encoder_attn", "kv")
            yield from feed_forward(f"{name}.feed", module, shape.decoder_hidden_width)
        scale = np.float32(math.sqrt(width) if self._config.get("scale_embedding") else 1)
        yield "embeddings", backend.pack_embeddings(self._target_table(weights) * scale)
        if not self._is_shared:
            table = weights.take("model.encoder.embed_tokens.weight", self._config["vocab_size"], width)
            yield "encoder.embeddings", backend.pack_embeddings(table * scale)
        yield "positions", _sinusoids(_LEAST_POSITIONS, width)

    def output_layer(self, weights: Weights) -> OutputLayer:
        size = self.shape.vocabulary_size
        is_tied = self._config.get("tie_word_embeddings", True)
        table = self._target_table(weights) if is_tied else weights.take("lm_head.weight", size, self.shape.width)
        if "lm_head.weight" in weights and not np.array_equal(table, weights.take("lm_head.weight", *table.shape)):
            log.warning("the model's lm_head differs from its embeddings; it is ignored, as tie_word_embeddings says")
        bias = weights.take("final_logits_bias", 1, size)[0].copy()
        bias[self.forbidden_tokens] = _FORBIDDEN
        return OutputLayer(table, bias, gain=None)

    def _target_table(self, weights: Weights) -> Floats:
        """A checkpoint may keep tied tensors under any one of their names."""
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
    if config.get("max_position_embeddings", 1024) < _LEAST_POSITIONS:
        raise ModelError(f"it reads fewer than {_LEAST_POSITIONS} positions; name another model")


def _check_pair(tokenizer: Mapping[str, Any], pair: Pair) -> None:
    """A longer code may name a group of languages, so only two letters prove a mismatch."""
    listed = str(tokenizer.get("source_lang")), str(tokenizer.get("target_lang"))
    if any(len(theirs) == len(ours) == 2 and theirs != ours for theirs, ours in zip(listed, pair, strict=True)):
        raise ModelError(f"it translates {'-'.join(listed)}, not {pair}; name another model")


def _prefix(pieces: Collection[str], pair: Pair, prefix: str | None) -> list[str]:
    """A model with several target languages is told which by a token."""
    tokens = sorted(filter(_LANGUAGE_TOKEN.fullmatch, pieces))
    codes = pair.target, _LONG_CODES.get(pair.target)
    chosen = [f">>{code}<<" for code in codes if f">>{code}<<" in tokens][:1] if prefix is None else prefix.split()
    if prefix is None and len(tokens) == 1 and not chosen:
        return tokens
    if len(chosen) > 1 or not set(chosen) <= set(tokens) or (tokens and not chosen and prefix is None):
        listed = " ".join(tokens[:30]) + (" and more in vocab.json" if tokens[30:] else "")
        raise ModelError(
            f"it needs a token for the target language; give --prefix one of {listed}"
            if tokens
            else "it has one target language; leave --prefix out"
        )
    return chosen


def _sinusoids(count: int, width: int) -> Floats:
    """Marian puts all the sines first, and then the cosines."""
    angles = np.arange(count)[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
