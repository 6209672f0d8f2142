"""What a job gives back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, NoReturn, Self

from jethro.errors import JethroError
from jethro.pair import Pair
from jethro.v1 import common_pb2, parser_pb2

_WARNING_KINDS = {number: name.removeprefix("WARNING_KIND_").lower() for name, number in parser_pb2.WarningKind.items()}
_REASONS = {number: name.removeprefix("WARNING_REASON_").lower() for name, number in common_pb2.WarningReason.items()}


class _WarningTuple(NamedTuple):
    kind: str  # such as "untranslated"
    message: str
    line: int  # from 1; 0 for the whole document


class JobWarning(_WarningTuple):
    """Something that did not stop the job. It unpacks to `kind, message, line`; the rest are attributes only."""

    reason: str = "unspecified"  # such as "invented"
    start: int = 0  # with `end`, the bounds of the slice of the source that it is about
    end: int = 0
    key: str = ""  # of the string that it is about, in a message catalogue

    @classmethod
    def from_message(cls, message: parser_pb2.Warning) -> Self:
        warning = cls(_WARNING_KINDS.get(message.kind, "unspecified"), message.message, message.line)
        warning.reason = _REASONS.get(message.reason, "unspecified")
        warning.start, warning.end, warning.key = message.start, message.end, message.key
        return warning

    def __str__(self) -> str:
        message = f"key {self.key!r}: {self.message}" if self.key else self.message
        return f"line {self.line}: {message}" if self.line else message


class DetectedLanguage(NamedTuple):
    language: str
    confidence: float  # from 0 to 1


@dataclass(frozen=True, slots=True)
class Alternative:
    translation: str
    score: float  # the model's, on a log scale; higher is better


@dataclass(frozen=True, slots=True)
class WordLink:
    """A word of `Sentence.source` and one that it became in `Sentence.translation`, as the bounds of slices."""

    source_start: int
    source_end: int
    translation_start: int
    translation_end: int


@dataclass(frozen=True)
class Sentence:
    """A sentence and its translation, as plain text in any format. It unpacks to `source, translation`."""

    source: str
    translation: str
    alternatives: list[Alternative] = field(default_factory=list)
    alignment: list[WordLink] = field(default_factory=list)

    def __iter__(self) -> Iterator[str]:
        return iter((self.source, self.translation))

    @classmethod
    def from_message(cls, message: parser_pb2.Sentence) -> Self:
        return cls(
            message.source,
            message.translation,
            [Alternative(each.translation, each.score) for each in message.alternatives],
            [WordLink(k.source_start, k.source_end, k.translation_start, k.translation_end) for k in message.alignment],
        )


@dataclass(frozen=True)
class Piece:
    """The next part of a translated document."""

    job_id: str
    text: str  # empty for DOCX
    content: bytes  # the same, as a file would hold it
    warnings: list[JobWarning]
    sentences: list[Sentence]
    progress: float  # from 0 to 1
    source: str = ""  # the language translated from, as it is served
    route: list[Pair] = field(default_factory=list)  # two pairs if it goes through English; none if it needs no engine

    @classmethod
    def from_response(cls, response: parser_pb2.TranslateResponse) -> Self:
        is_text, progress = not response.HasField("content"), response.progress
        return cls(
            response.job_id,
            response.content.decode(response.encoding) if response.encoding else response.text,
            response.text.encode() if is_text else response.content,
            list(map(JobWarning.from_message, response.warnings)),
            list(map(Sentence.from_message, response.sentences)),
            progress.done_characters / progress.total_characters if progress.total_characters else 1.0,
            response.source,
            _pairs(response.route),
        )


@dataclass(frozen=True)
class Result:
    """A whole translated document, or one text of a batch."""

    job_id: str
    text: str
    content: bytes
    warnings: list[JobWarning]
    sentences: list[Sentence]
    source: str = ""  # these two are as in `Piece`
    route: list[Pair] = field(default_factory=list)
    error: JethroError | None = None  # only in a batch; see `FailedResult`

    @staticmethod
    def from_message(job_id: str, message: parser_pb2.TextResult) -> "Result":
        if message.HasField("failure"):
            return FailedResult(job_id, message.index, JethroError.from_failure(message.failure))
        return Result(
            job_id,
            text := message.text,
            text.encode(),
            list(map(JobWarning.from_message, message.warnings)),
            list(map(Sentence.from_message, message.sentences)),
            message.source,
            _pairs(message.route),
        )

    @classmethod
    def from_pieces(cls, pieces: Sequence[Piece]) -> Self:
        return cls(
            pieces[0].job_id,
            "".join(piece.text for piece in pieces),
            b"".join(piece.content for piece in pieces),
            [warning for piece in pieces for warning in piece.warnings],
            [sentence for piece in pieces for sentence in piece.sentences],
            pieces[-1].source,
            pieces[-1].route,
        )


class FailedResult(Result):
    """A text of a batch that could not be translated.

    It has no translation, so reading `text` or `content` raises its `error`: an empty string could pass unnoticed.
    """

    error: JethroError

    def __init__(self, job_id: str, index: int, error: JethroError) -> None:
        error = JethroError(error.code, f"text {index}: {error.message}")
        vars(self).update(job_id=job_id, warnings=[], sentences=[], source="", route=[], error=error)

    @property
    def text(self) -> NoReturn:
        raise self.error

    @property
    def content(self) -> NoReturn:
        raise self.error

    def __repr__(self) -> str:
        return f"FailedResult(job_id={self.job_id!r}, error={self.error!r})"

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = object.__hash__


class NamedGlossary(NamedTuple):
    """A glossary that the server holds, which a job can use by its `glossary_name`."""

    name: str
    pairs: list[Pair]
    any_pair: bool  # whether it serves every other pair too
    terms: int


def join_results(parts: Iterable[parser_pb2.TextResult]) -> list[parser_pb2.TextResult]:
    """One result for each text, since a very large one comes in parts."""
    results: list[parser_pb2.TextResult] = []
    for _, group in groupby(parts, attrgetter("index")):
        result, *rest = group
        if rest:
            text = "".join(each.text for each in (result, *rest))
            for part in rest:
                result.MergeFrom(part)
            result.text = text
        results.append(result)
    return results


def read_glossaries(response: parser_pb2.ListGlossariesResponse) -> list[NamedGlossary]:
    return [NamedGlossary(each.name, _pairs(each.pairs), each.any_pair, each.terms) for each in response.glossaries]


def read_detected(response: parser_pb2.DetectLanguageResponse) -> list[DetectedLanguage]:
    return [DetectedLanguage(each.language, each.confidence) for each in response.languages]


def read_routes(response: parser_pb2.ListLanguagesResponse) -> dict[Pair, list[Pair]]:
    """The route of each pair. An older server lists no routes, since it translates every pair directly."""
    pairs = _pairs(response.pairs)
    routes = [_pairs(route.steps) for route in response.routes] or [[pair] for pair in pairs]
    return dict(zip(pairs, routes, strict=True))


def _pairs(messages: Iterable[common_pb2.Pair]) -> list[Pair]:
    return [Pair(each.source, each.target) for each in messages]
