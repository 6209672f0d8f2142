"""The compiled kernels."""

from typing import Self

from jethro_engine.network.operations import Ints, Operation, Scored
from jethro_engine.network.transformer import Step

VERSION: int

def instruction_sets() -> list[str]:
    """Those that this processor has, fastest first."""

def run(instruction_set: str, operations: tuple[Operation, ...], /) -> None:
    """Run all, without the GIL. A bad shape or index in any is a ValueError, and then none has run."""

class Sentence:
    """One sentence's search. Hypotheses are numbered from 1 in the order of `tree`; 0 is the empty one."""

    def __new__(cls, settings: tuple[float, ...], source_nodes: Ints, hints: Ints, /) -> Self:
        """`settings` has the fields of `Settings`, in kernels/search/beam.h."""

    def live_count(self) -> int: ...
    def finished(self) -> list[tuple[tuple[int, ...], float, int]]:
        """The tokens, score and number of each hypothesis that ended, best first."""

    def tree(self) -> list[tuple[int, int, float, int]]:
        """Each hypothesis's parent, last token and score, and the one that absorbed it or else -1."""

    def target_nodes(self) -> list[int]:
        """The nodes that `decode` has given it."""

def decode(
    instruction_set: str,
    decoder: tuple[Operation, ...],
    step: Step,
    best: Scored,
    sentences: tuple[Sentence, ...],
    free_nodes: Ints,
    seconds: float,
    /,
) -> int:
    """Fill `step`, run `decoder` and extend the sentences from `best`, again and again, without the GIL.

    Stop once all have ended, the free nodes run out, or the thread has worked for `seconds`. Return how many nodes
    were taken, from the end.
    """
