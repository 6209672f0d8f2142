"""What the search needs of a model family."""

from typing import NamedTuple, Protocol

from jethro_engine.backend import Floats, Ints, Spans
from jethro_engine.memory import Memory


class Step(NamedTuple):
    """One row for each live hypothesis."""

    tokens: Ints  # its last token
    nodes: Ints  # where that token's keys and values go
    target: Spans  # its own tokens, the last included
    source: Spans  # its sentence's tokens


class Network(Protocol):
    @property
    def start_token(self) -> int: ...

    @property
    def end_token(self) -> int: ...

    def new_memory(self) -> Memory: ...

    def encode(self, tokens: Ints, memory: Memory, nodes: Ints) -> None:
        """Read one sentence, and leave in `nodes` what the decoder will attend to."""

    def decode(self, step: Step, memory: Memory, count: int) -> tuple[Floats, Ints]:
        """Return the log-probabilities and ids of each row's `count` likeliest next tokens, best first."""

    def align(self, target: Ints, memory: Memory, source_nodes: Ints, layer: int = 0) -> Floats:
        """Return a layer's attention, `[1 + target, heads, source]`, as it reads the start token and then `target`."""
