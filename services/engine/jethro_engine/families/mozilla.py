"""The family of Mozilla's Firefox Translations models: Marian Transformers whose decoder has an SSRU.

The SSRU (simpler simple recurrent unit) takes the place of self-attention. See Kim et al., "From Research to
Production and Back: Ludicrously Fast Neural Machine Translation" (2019).
"""

from typing import Annotated, Literal

import msgspec
import numpy as np

from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.families.base import Files, Named, OutputLayer, Thresholds, Weights
from jethro_engine.families.marian_blocks import FORBIDDEN, Affine, MarianBlocks, sinusoids
from jethro_engine.families.vocabulary import Frame, Pieces, Vocabulary
from jethro_engine.network.backend import Backend
from jethro_engine.network.shape import Shape

_TINY_WIDTH = 256
_Size = Annotated[int, msgspec.Meta(gt=0)]

# The options that change the arithmetic, and the value that `Network` implements. Older files lack some.
_FIXED_OPTIONS = {
    "type": "transformer",
    "dec-cell": "ssru",
    "output-omit-bias": False,
    "right-left": False,
    "transformer-decoder-autoreg": "rnn",
    "transformer-decoder-dim-ffn": 0,
    "transformer-decoder-ffn-depth": 0,
    "transformer-ffn-depth": 2,
    "transformer-no-projection": False,
    "transformer-postprocess": "dan",
    "transformer-postprocess-emb": "d",
    "transformer-postprocess-top": "",
    "transformer-preprocess": "",
    "transformer-rnn-projection": False,
    "transformer-tied-layers": [],
    "transformer-train-position-embeddings": False,
}


class _Config(msgspec.Struct, rename="kebab"):
    dim_vocabs: tuple[_Size, _Size]
    dim_emb: _Size
    enc_depth: _Size
    dec_depth: _Size
    transformer_heads: _Size
    transformer_dim_ffn: _Size
    transformer_ffn_activation: Literal["relu", "swish"]
    transformer_guided_alignment_layer: Literal["last"]
    tied_embeddings_all: bool


class Mozilla:
    is_greedy = True  # the students learnt from their teacher's beam search, and have little doubt left
    # Set from what the Portuguese models make of five kinds of text, with a margin for other pairs.
    thresholds = Thresholds(
        least_mean_score=-1.0,
        least_length=0.4,
        most_tokens=128,
        doubtful_mean_score=-0.7,
        doubtful_length=0.65,
        least_attention=0.3,
        ignored_attention=0.25,
    )

    def __init__(self, files: Files, _pair: Pair, prefix: str | None) -> None:
        if prefix:
            raise ModelError("it has one target language; leave --prefix out")
        self._config = config = _read_config(files.bytes_of("model.yml"))
        if files.has("vocab.spm"):
            source = target = Pieces(files.bytes_of("vocab.spm"))
        else:
            source, target = Pieces(files.bytes_of("srcvocab.spm")), Pieces(files.bytes_of("trgvocab.spm"))
        if (sizes := (len(source.ids), len(target.ids))) != config.dim_vocabs:
            raise ModelError(
                f"its vocabularies have {sizes} pieces, and its weights {config.dim_vocabs}; get its files again"
            )
        self.vocabulary = Vocabulary(source, target, Frame(before=(), after=[source.ids["</s>"]]))
        self.shape = Shape(
            vocabulary_size=len(target.ids),
            width=config.dim_emb,
            heads=config.transformer_heads,
            head_size=config.dim_emb // config.transformer_heads,
            encoder_hidden_width=config.transformer_dim_ffn,
            decoder_hidden_width=config.transformer_dim_ffn,
            activation=config.transformer_ffn_activation,
            encoder_layers=config.enc_depth,
            decoder_layers=config.dec_depth,
            norm="layer",
            norm_place="after",
            epsilon=1e-6,
            start_token=len(target.ids),  # the decoder starts from zeros, which `convert` adds as one more embedding
            end_token=target.ids["</s>"],
            decoder_history="ssru",
            has_guided_alignment=True,
            has_even_activations=True,
            # A fifth of a tiny model's encoder units fire, and a third of its decoder's. For others, that is unknown.
            dense_sides=("decoder",) if config.dim_emb == _TINY_WIDTH else ("encoder", "decoder"),
            embeds_outputs=True,
        )

    def convert(self, weights: Weights, backend: Backend) -> Named:
        shape, width, blocks = self.shape, self.shape.width, MarianBlocks(self.shape, backend)

        def layer(module: str, part: str, inputs: int = width, outputs: int = width) -> Affine:
            matrix = weights.take(f"{module}_W{part}", inputs, outputs)
            return Affine(matrix.T, weights.take(f"{module}_b{part}", 1, outputs)[0])

        def norm(module: str) -> Affine:
            return Affine(*(weights.take(f"{module}_ln_{part}", 1, width)[0] for part in ("scale", "bias")))

        def attention(name: str, module: str, parts: str) -> Named:
            layers = {part: layer(module, part) for part in parts}
            return blocks.attention(name, layers, layer(module, "o"), norm(f"{module}_Wo"))

        def feed_forward(name: str, module: str) -> Named:
            hidden = shape.encoder_hidden_width
            layers = layer(module, "1", outputs=hidden), layer(module, "2", inputs=hidden)
            return blocks.feed_forward(name, *layers, norm(f"{module}_ffn"))

        def ssru(name: str, module: str) -> Named:
            inputs = Affine(weights.take(f"{module}_W", width, width).T, np.zeros(width, np.float32))
            yield from blocks.projection(name, {"inputs": inputs, "gates": layer(module, "f")})
            yield from blocks.norm(name, norm(f"{module}_ffn"))

        beyond = f"encoder_l{shape.encoder_layers + 1}_ffn_W1", f"decoder_l{shape.decoder_layers + 1}_ffn_W1"
        if any(name in weights for name in beyond):
            raise ModelError("its weights have more layers than its configuration says; get its files again")
        for index in range(shape.encoder_layers):
            name, module = f"encoder.{index}", f"encoder_l{index + 1}"
            yield from attention(f"{name}.self", f"{module}_self", "qkv")
            yield from feed_forward(f"{name}.feed", f"{module}_ffn")
        for index in range(shape.decoder_layers):
            name, module = f"decoder.{index}", f"decoder_l{index + 1}"
            yield from ssru(f"{name}.self", f"{module}_rnn")
            yield from attention(f"{name}.cross", f"{module}_context", "q")
            yield from blocks.projection(f"{name}.source", {part: layer(f"{module}_context", part) for part in "kv"})
            yield from feed_forward(f"{name}.feed", f"{module}_ffn")
        yield from self._embeddings(weights, backend)

    def output_layer(self, weights: Weights) -> OutputLayer:
        target = self.vocabulary.target
        controls = (token for token, byte in target.bytes.items() if byte < 0x20 or byte == 0x7F)
        bias = weights.take("decoder_ff_logit_out_b", 1, self.shape.vocabulary_size)[0].copy()
        bias[[target.ids["<unk>"], *target.symbols, *controls]] = FORBIDDEN
        table = "Wemb" if self._config.tied_embeddings_all else "decoder_Wemb"
        return OutputLayer(weights.take(table, self.shape.vocabulary_size, self.shape.width), bias, gain=None)

    def _embeddings(self, weights: Weights, backend: Backend) -> Named:
        source, target, width = self.vocabulary.source, self.vocabulary.target, self.shape.width
        table, bias, _ = self.output_layer(weights)
        yield "embeddings", backend.pack_outputs(np.pad(table, ((0, 1), (0, 0))), np.pad(bias, (0, 1)))
        if not self._config.tied_embeddings_all:
            yield "encoder.embeddings", backend.pack_outputs(weights.take("encoder_Wemb", len(source.ids), width))
        if source is not target:
            yield "copies", np.array([target.ids.get(piece, self.shape.end_token) for piece in source.ids], np.int64)
        yield "positions", sinusoids(np.linspace(0, 1, width // 2))


def _read_config(text: bytes) -> _Config:
    try:
        options = msgspec.yaml.decode(text, type=dict[str, object])
        config = msgspec.convert(options, _Config)
    except msgspec.DecodeError as error:
        raise ModelError(f"its configuration is not that of one of Mozilla's models ({error})") from None
    fixed = _FIXED_OPTIONS if config.tied_embeddings_all else _FIXED_OPTIONS | {"tied-embeddings": True}
    for option, value in fixed.items():
        if options.get(option, value) != value:
            raise ModelError(f"its {option} is {options[option]!r}; name a model in which that is {value!r}")
    if config.dim_emb % config.transformer_heads:
        raise ModelError("its dim-emb is not a multiple of its transformer-heads; get its files again")
    return config
