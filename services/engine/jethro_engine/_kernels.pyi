"""The compiled kernels."""

from jethro_engine.network.operations import Operation

VERSION: int

def instruction_sets() -> list[str]:
    """Those that this processor has, fastest first."""

def run(instruction_set: str, operations: tuple[Operation, ...], /) -> None:
    """Run all, without the GIL. A bad shape or index in any is a ValueError, and then none has run."""
