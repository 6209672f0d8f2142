"""The sizes and the architecture of a network, which a family reads from a model's configuration."""

import math
from dataclasses import dataclass
from typing import Literal

_MOST_TOKENS = 1 << 22  # the largest vocabularies have a sixteenth of this


@dataclass(frozen=True)
class Shape:
    vocabulary_size: int  # of the target
    width: int
    heads: int
    head_size: int
    encoder_hidden_width: int
    decoder_hidden_width: int
    activation: Literal["relu", "swish", "gated-gelu"]
    encoder_layers: int
    decoder_layers: int
    norm: Literal["rms", "layer"]
    norm_place: Literal["before", "after"]  # before a block, or after its result has been added to its input
    epsilon: float
    start_token: int
    end_token: int
    decoder_history: Literal["attention", "ssru"] = "attention"  # how the decoder sees its earlier tokens
    has_guided_alignment: bool = False  # the last layer's first head was trained to attend to the aligned word
    has_even_activations: bool = False  # no unit dwarfs the others, so a product's input needs only 7 bits
    dense_sides: tuple[str, ...] = ()  # where so many units may fire after a ReLU that skipping the rest is slower
    embeds_outputs: bool = False  # `embeddings` are the output layer's rows, to be multiplied by the root of the width

    def __post_init__(self) -> None:
        """Raise `ValueError` for values with which a model would load, and then never end or give only NaN."""
        if not (type(self.end_token) is int and 0 <= self.end_token < self.vocabulary_size <= _MOST_TOKENS):
            raise ValueError("its end token or the size of its vocabulary is out of range")
        if not (type(self.start_token) is int and 0 <= self.start_token <= self.vocabulary_size):  # Mozilla's is extra
            raise ValueError("its start token is out of range")
        if not 0 <= self.epsilon <= 1:
            raise ValueError("its epsilon is out of range")

    def skips_zeros(self, side: str) -> bool:
        """Whether the encoder's or the decoder's feed-forward blocks end in a sparse product."""
        return self.activation == "relu" and side not in self.dense_sides

    @property
    def attention_width(self) -> int:
        return self.heads * self.head_size

    @property
    def sketch_width(self) -> int:
        """The screen's width: a quarter of the model's, in sixteens. An eighth misses ten times more on t5-small."""
        return math.ceil(self.width / 64) * 16
