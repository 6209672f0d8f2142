"""What a job gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from jethro.v1 import parser_pb2

_WARNING_KINDS = {number: name.removeprefix("WARNING_KIND_").lower() for name, number in parser_pb2.WarningKind.items()}


class JobWarning(NamedTuple):
    kind: str  # such as "untranslated"
    message: str
    line: int  # from 1; 0 for the whole document

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message


class Sentence(NamedTuple):
    source: str
    translation: str


@dataclass(frozen=True)
class Piece:
    """The next part of a translated document."""

    job_id: str
    text: str
    content: bytes  # the same, as a file would hold it
    warnings: list[JobWarning]
    sentences: list[Sentence]
    progress: float  # from 0 to 1

    @classmethod
    def from_response(cls, response: parser_pb2.TranslateResponse) -> Self:
        is_text, progress = not response.HasField("content"), response.progress
        return cls(
            response.job_id,
            response.text if is_text else response.content.decode(response.encoding),
            response.text.encode() if is_text else response.content,
            [JobWarning(_WARNING_KINDS.get(w.kind, "unspecified"), w.message, w.line) for w in response.warnings],
            [Sentence(each.source, each.translation) for each in response.sentences],
            progress.done_characters / progress.total_characters if progress.total_characters else 1.0,
        )


@dataclass(frozen=True)
class Result:
    """A whole translated document."""

    job_id: str
    text: str
    content: bytes
    warnings: list[JobWarning]
    sentences: list[Sentence]

    @classmethod
    def from_pieces(cls, pieces: Sequence[Piece]) -> Self:
        return cls(
            pieces[0].job_id,
            "".join(piece.text for piece in pieces),
            b"".join(piece.content for piece in pieces),
            [warning for piece in pieces for warning in piece.warnings],
            [sentence for piece in pieces for sentence in piece.sentences],
        )
