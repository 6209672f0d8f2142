"""The compiled kernels. `backend.Backend` says what each computes; a bad shape or index is a ValueError."""

from jethro_engine.backend import Floats, Ints, Packed

VERSION: int

def instruction_sets() -> list[str]:
    """Those that this processor has, fastest first."""

def linear(
    instruction_set: str, x: Floats, dense: Packed, gain: Floats | None, epsilon: float, out: Floats, add: bool, /
) -> None: ...
def predict(
    instruction_set: str,
    x: Floats,
    dense: Packed,
    gain: Floats | None,
    epsilon: float,
    vocabulary_size: int,
    scores: Floats,
    tokens: Ints,
    /,
) -> None: ...
def add_rectified(instruction_set: str, x: Floats, sparse: Packed, out: Floats, /) -> None: ...
def remember(instruction_set: str, x: Floats, memory: Packed, nodes: Ints, /) -> None: ...
def attend(
    instruction_set: str,
    queries: Floats,
    memory: Packed,
    nodes: Ints,
    starts: Ints,
    lengths: Ints,
    positions: Ints,
    heads: int,
    bias: Floats | None,
    out: Floats,
    weights: Floats | None,
    /,
) -> None: ...
