"""The sizes and the architecture of a network, which a family reads from a model's configuration."""

import math
from dataclasses import dataclass
from typing import Literal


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
    embeds_outputs: bool = False  # `embeddings` are the output layer's rows, to be multiplied by the root of the width

    @property
    def attention_width(self) -> int:
        return self.heads * self.head_size

    @property
    def sketch_width(self) -> int:
        """The screen's width: a quarter of the model's, in sixteens. An eighth misses ten times more on t5-small."""
        return math.ceil(self.width / 64) * 16
