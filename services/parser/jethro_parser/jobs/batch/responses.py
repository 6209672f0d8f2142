"""Puts a batch's results into responses, in the order of its texts."""

from collections.abc import Iterable, Sequence

from jethro.errors import JethroError, invalid
from jethro.v1 import parser_pb2
from jethro_parser.jobs.batch.job import Outcome
from jethro_parser.jobs.checkpoints import Checkpoints, is_proven
from jethro_parser.jobs.responses import MAX_LISTED_BYTES, MAX_PIECE_CHARACTERS
from jethro_parser.metrics import count_warnings

_RESULT_BYTES = 64  # besides its text


class BatchResponder:
    """A checkpoint counts the texts whose results have been sent."""

    def __init__(self, request: parser_pb2.TranslateRequest, fingerprint: bytes, lengths: Sequence[int]) -> None:
        """Raises `JethroError` unless the request's `resume_from` is 0 or a checkpoint of this very batch."""
        self._checkpoints = Checkpoints(fingerprint, len(lengths), request.glossary_name)
        if request.resume_from and not is_proven(request.resume_from):
            raise invalid("`resume_from` is not a checkpoint of this batch; start again from 0")
        self.sent_texts = self._checkpoints.position_of(request.resume_from)
        self._lengths = lengths
        self._blank = parser_pb2.TranslateResponse(job_id=request.job_id, glossary_name=request.glossary_name)
        self._blank.progress.total_characters = sum(lengths)
        self._done_characters = sum(lengths[: self.sent_texts])
        self._waiting: dict[int, Outcome] = {}  # for earlier texts, which take another route
        self._responses: list[parser_pb2.TranslateResponse] = []
        self._room = 0  # in the last of those, in bytes

    def has(self, index: int) -> bool:
        return index < self.sent_texts or index in self._waiting

    def respond(self, outcomes: Iterable[tuple[int, Outcome]]) -> list[parser_pb2.TranslateResponse]:
        self._waiting.update(outcomes)
        while outcome := self._waiting.pop(self.sent_texts, None):
            self._write(self.sent_texts, outcome)
            self._done_characters += self._lengths[self.sent_texts]
            self.sent_texts += 1
        responses, self._responses, self._room = self._responses, [], 0
        for response in responses:
            response.progress.done_characters = self._done_characters
        if responses:
            responses[-1].checkpoint = self._checkpoints.at(self.sent_texts)
        return responses

    def empty_ending(self) -> parser_pb2.TranslateResponse:
        """A response that adds nothing to a finished batch."""
        response = self._response()
        response.progress.done_characters = self._done_characters
        return response

    def _write(self, index: int, outcome: Outcome) -> None:
        if isinstance(outcome, JethroError):
            self._new_result(index, 4 * len(outcome.message)).failure.CopyFrom(outcome.to_failure())
            return
        output, plan = outcome
        for start in range(0, len(output.text) or 1, MAX_PIECE_CHARACTERS):
            piece = output.text[start : start + MAX_PIECE_CHARACTERS]
            result = self._new_result(index, 4 * len(piece))
            result.text = piece
        result.source = plan.source
        for step in plan.route:
            result.route.add(source=step.source, target=step.target)
        count_warnings(warnings := [*plan.warnings, *output.warnings])
        listed: list[parser_pb2.Warning | parser_pb2.Sentence] = [*warnings, *output.sentences]
        for each in listed:
            if self._room <= 0:
                result = self._new_result(index, 0)
            self._room -= each.ByteSize()
            if isinstance(each, parser_pb2.Warning):
                result.warnings.append(each)
            else:
                result.sentences.append(each)

    def _new_result(self, index: int, size: int) -> parser_pb2.TextResult:
        if self._room <= 0:
            self._responses.append(self._response())
            self._room = MAX_LISTED_BYTES
        self._room -= _RESULT_BYTES + size
        return self._responses[-1].results.add(index=index)

    def _response(self) -> parser_pb2.TranslateResponse:
        response = parser_pb2.TranslateResponse()
        response.CopyFrom(self._blank)
        return response
