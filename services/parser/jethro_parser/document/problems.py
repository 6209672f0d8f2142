"""Why some of a document's text stays as it was. Each problem reaches the caller as a warning."""

from typing import NamedTuple

from jethro.v1.common_pb2 import WarningReason


class Problem(NamedTuple):
    reason: WarningReason.ValueType
    message: str  # it quotes nothing from the document


class Notice(NamedTuple):
    """Text that a reader knowingly leaves untranslated. With no range, it is about the whole document."""

    problem: Problem
    start: int = 0  # in the source
    end: int = 0
    key: str = ""  # of the string that it is about, in a message catalogue


class UnsoundError(Exception):
    """A writer's refusal of a translation. Only a passage with a `slot` can be refused."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem
